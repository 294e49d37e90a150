package markup

import (
	"strings"
	"unicode"
)

// scanText finds the http and https URLs in plain text that starts on the given line.
func (d *Document) scanText(text string, line int) {
	for counted, at := 0, 0; ; {
		i := strings.Index(text[at:], "://")
		if i < 0 {
			return
		}
		colon := at + i
		start := colon - len("http")
		if start > 0 && text[colon-1]|0x20 == 's' {
			start--
		}
		at = colon + len("://")
		if start < 0 || !strings.EqualFold(text[start:start+len("http")], "http") ||
			start > 0 && text[start-1] == '+' { // as in git+https
			continue
		}
		rest := urlPrefix(text[at:])
		at += len(rest)
		if rest != "" {
			line, counted = line+strings.Count(text[counted:start], "\n"), start
			d.add(text[start:at], line, false)
		}
	}
}

// urlPrefix returns the start of s that a reader would take to be part of a URL. It ends at white space, a quotation mark
// or an unmatched closing bracket, and leaves out trailing punctuation.
func urlPrefix(s string) string {
	depth := 0
	if end := strings.IndexFunc(s, func(r rune) bool {
		switch r {
		case '(', '[':
			depth++
		case ')', ']':
			depth--
		}
		return depth < 0 || unicode.IsSpace(r) || unicode.IsControl(r) || strings.ContainsRune("<>\"`“”‘’«»，。、；！？（）「」…", r)
	}); end >= 0 {
		s = s[:end]
	}
	return strings.TrimRight(s, ".,:;!?'*([|")
}
