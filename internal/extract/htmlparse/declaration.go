package htmlparse

import "strings"

// declaration reads markup that is not a tag: a comment, a doctype or a CDATA section. Anything else is a bogus comment.
func (z *tokenizer) declaration(t *token, allowsCDATA bool) {
	t.kind = commentToken
	switch rest := z.page[z.at:]; {
	case strings.HasPrefix(rest, "<!--"):
		text, length := readComment(rest[len("<!--"):])
		t.data = z.clean(text)
		z.at += len("<!--") + length
	case hasPrefixFold(rest, "<!doctype"):
		t.kind, t.data = doctypeToken, z.clean(z.between("<!doctype", ">"))
	case allowsCDATA && strings.HasPrefix(rest, "<![CDATA["):
		t.kind, t.data = textToken, z.normalizeNewlines(z.between("<![CDATA[", "]]>"))
	case rest[1] == '?':
		t.data = z.clean(z.between("<", ">"))
	default:
		t.data = z.clean(z.between(rest[:2], ">"))
	}
}

// between skips the opener, and reads up to and over the closer, or else to the end of the page.
func (z *tokenizer) between(opener, closer string) string {
	text, after, _ := strings.Cut(z.page[z.at+len(opener):], closer)
	z.at = len(z.page) - len(after)
	return text
}

// readComment returns the text of the comment whose <!-- comes just before s, and its length with its end.
func readComment(s string) (text string, length int) {
	for _, abrupt := range []string{">", "->"} {
		if strings.HasPrefix(s, abrupt) {
			return "", len(abrupt)
		}
	}
	for at := 0; ; at++ {
		i := strings.IndexByte(s[at:], '>')
		if i < 0 {
			break
		}
		at += i
		for _, end := range []string{"--", "--!"} {
			if text, ends := strings.CutSuffix(s[:at], end); ends {
				return text, at + 1
			}
		}
	}
	for _, unfinished := range []string{"--!", "--", "-"} {
		if text, ends := strings.CutSuffix(s, unfinished); ends {
			return text, len(s)
		}
	}
	return s, len(s)
}

// doctype is what a doctype token says.
type doctype struct {
	name, public, system string
	hasPublic, hasSystem bool
	forceQuirks          bool
}

// parseDoctype runs the DOCTYPE states over the text between "<!DOCTYPE" and ">".
func parseDoctype(s string) (d doctype) {
	s = strings.TrimLeft(s, whitespace)
	end := strings.IndexAny(s+" ", whitespace)
	d.name, s = lowerASCII(s[:end]), strings.TrimLeft(s[end:], whitespace)
	// identifier reads a quoted string. One that is missing or is not closed forces quirks mode.
	identifier := func() (id string, found bool) {
		if s = strings.TrimLeft(s, whitespace); s == "" || s[0] != '"' && s[0] != '\'' {
			s, d.forceQuirks = "", true
			return "", false
		}
		id, s, found = strings.Cut(s[1:], s[:1])
		d.forceQuirks = !found
		return id, true
	}
	switch {
	case hasPrefixFold(s, "public"):
		s = s[len("public"):]
		if d.public, d.hasPublic = identifier(); strings.TrimLeft(s, whitespace) != "" {
			d.system, d.hasSystem = identifier()
		}
	case hasPrefixFold(s, "system"):
		s = s[len("system"):]
		d.system, d.hasSystem = identifier()
	default:
		d.forceQuirks = d.name == "" || s != ""
	}
	return d
}
