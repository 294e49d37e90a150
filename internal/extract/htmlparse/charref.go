package htmlparse

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/net/html"
	"golang.org/x/text/encoding/charmap"
)

// decodeReferences replaces character references, as the states from 13.2.5.72 on do. It copies s only if there is one.
func decodeReferences(s string, inAttribute bool) string {
	var out strings.Builder
	copied := 0
	for at := 0; ; {
		i := strings.IndexByte(s[at:], '&')
		if i < 0 {
			break
		}
		at += i
		text, length := reference(s[at:], inAttribute)
		if length == 0 {
			at++
			continue
		}
		if copied == 0 {
			out.Grow(len(s))
		}
		out.WriteString(s[copied:at])
		out.WriteString(text)
		at += length
		copied = at
	}
	if copied == 0 {
		return s
	}
	out.WriteString(s[copied:])
	return out.String()
}

// reference decodes the reference at the start of s. Its length is zero if the & stands for itself.
func reference(s string, inAttribute bool) (text string, length int) {
	if strings.HasPrefix(s, "&#") {
		return numericReference(s)
	}
	const longestName = len("&CounterClockwiseContourIntegral")
	length = 1
	for length < min(len(s), longestName) && (classes[s[length]]&letter != 0 || '0' <= s[length] && s[length] <= '9') {
		length++
	}
	closed := strings.HasPrefix(s[length:], ";")
	if closed {
		length++
	} else if length < len("&lt") || inAttribute && strings.HasPrefix(s[length:], "=") {
		return "", 0
	}
	switch s[:length] { // nearly all references are these, and the table's lookup allocates
	case "&amp;":
		return "&", length
	case "&quot;":
		return `"`, length
	case "&lt;":
		return "<", length
	case "&gt;":
		return ">", length
	case "&nbsp;":
		return "\u00a0", length
	}
	// Some old names need no semicolon, and in text they count as the start of a longer word too: &notit; is ¬it;. In an
	// attribute only a whole name counts, so that ?a&copyright stays as it is. A name stands for at most two characters.
	text = html.UnescapeString(s[:length])
	characters := utf8.RuneCountInString(text)
	if isWhole := characters == 1 || closed && characters == 2; text == s[:length] || inAttribute && !isWhole {
		return "", 0
	}
	return text, length
}

func numericReference(s string) (text string, length int) {
	base, digits, start := rune(10), "0123456789", len("&#")
	if hasPrefixFold(s, "&#x") {
		base, digits, start = 16, "0123456789abcdefABCDEF", len("&#x")
	}
	var code rune
	for length = start; length < len(s); length++ {
		digit := rune(strings.IndexByte(digits, s[length]))
		if digit < 0 {
			break
		}
		if digit >= 16 {
			digit -= 6
		}
		code = min(code*base+digit, unicode.MaxRune+1)
	}
	if length == start {
		return "", 0
	}
	if strings.HasPrefix(s[length:], ";") {
		length++
	}
	if code == 0 {
		code = utf8.RuneError
	} else if 0x80 <= code && code <= 0x9f { // pages mean these as Windows-1252, which leaves five of them undefined
		if meant := charmap.Windows1252.DecodeByte(byte(code)); meant != utf8.RuneError {
			code = meant
		}
	}
	return string(code), length // a surrogate, or a number past the last code point, converts to U+FFFD
}
