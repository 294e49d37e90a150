package xpath

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

type token struct {
	kind   tokenKind
	text   string // as written
	offset int
}

type tokenKind uint8

const (
	endToken    tokenKind = iota
	nameToken             // a, dc:creator, dc:* or *; after an operand, also the operators and, or, div, mod and *
	stringToken           // with its quotes
	numberToken
	symbolToken // any other character, or one of pairs
)

var pairs = []string{"//", "..", "::", "!=", "<=", ">="}

// scan returns the token that starts at or after an offset. A string with no end is a symbol, which the parser refuses.
func scan(source string, offset int) token {
	rest := strings.TrimLeftFunc(source[offset:], unicode.IsSpace)
	kind, length := measure(rest)
	return token{kind, rest[:length], len(source) - len(rest)}
}

func measure(s string) (kind tokenKind, length int) {
	switch {
	case s == "":
		return endToken, 0
	case s[0] == '*':
		return nameToken, 1
	case s[0] == '"' || s[0] == '\'':
		if end := strings.IndexByte(s[1:], s[0]); end >= 0 {
			return stringToken, end + 2
		}
	case numberLength(s) > 0:
		return numberToken, numberLength(s)
	}
	if length = nameLength(s); length > 0 {
		if local, ok := strings.CutPrefix(s[length:], ":"); ok && strings.HasPrefix(local, "*") {
			length += 2
		} else if ok && nameLength(local) > 0 {
			length += 1 + nameLength(local)
		}
		return nameToken, length
	}
	for _, pair := range pairs {
		if strings.HasPrefix(s, pair) {
			return symbolToken, 2
		}
	}
	_, length = utf8.DecodeRuneInString(s)
	return symbolToken, length
}

// nameLength returns the length of the name without a colon that s starts with, or 0.
func nameLength(s string) int {
	for i, r := range s {
		starts := r == '_' || unicode.In(r, unicode.Letter, unicode.Nl)
		continues := strings.ContainsRune("-.·・", r) || unicode.In(r, unicode.Digit, unicode.Mark)
		if !starts && (i == 0 || !continues) {
			return i
		}
	}
	return len(s)
}
