package loosejson

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

// parser reads JavaScript, or JSON with mistakes in it. It never goes back by more than a token.
type parser struct {
	src string
	at  int
	// inScript is set for JavaScript, in which a value may be any expression. Otherwise an expression is an error.
	inScript bool
	depth    int
	out      []byte // the JSON of the literal that is being read
	err      error
}

func (p *parser) fail(why string) {
	switch {
	case p.err != nil:
	case p.at >= len(p.src):
		p.err = fmt.Errorf("it is cut short: %s", why)
	default:
		p.err = fmt.Errorf("%s at %.30q", why, p.src[p.at:min(p.at+120, len(p.src))])
	}
}

// enter counts one more level of nesting, and fails past the limit. The caller must call leave.
func (p *parser) enter() bool {
	if p.depth++; p.depth > maxDepth {
		p.err = errTooDeep
	}
	return p.err == nil
}

func (p *parser) leave() { p.depth-- }

// peek returns 0 at the end.
func (p *parser) peek() byte {
	if p.at < len(p.src) {
		return p.src[p.at]
	}
	return 0
}

func (p *parser) has(token string) bool { return strings.HasPrefix(p.src[p.at:], token) }

func (p *parser) accept(token string) bool {
	found := p.has(token)
	if found {
		p.at += len(token)
	}
	return found
}

// skipSpace passes over white space, comments, and the wrappers that hide a script from HTML or XML.
func (p *parser) skipSpace() {
	for p.at < len(p.src) {
		switch c := p.src[p.at]; {
		case c <= ' ':
			p.at++
		case c == '/' && (p.has("//") || p.has("/*")):
			p.skipComment()
		case c == '<' && (p.accept("<!--") || p.accept("<![CDATA[")):
		case c == '-' && p.atLineEnd("-->"), c == ']' && p.atLineEnd("]]>"):
		case c >= utf8.RuneSelf:
			r, size := utf8.DecodeRuneInString(p.src[p.at:])
			if !isWideSpace(r) {
				return
			}
			p.at += size
		default:
			return
		}
	}
}

func isWideSpace(r rune) bool { return unicode.IsSpace(r) || r == '\uFEFF' || r == '\u200B' }

// atLineEnd consumes a wrapper's closing token, which unlike the same bytes in code, as in i-->0, is followed by no operand.
func (p *parser) atLineEnd(token string) bool {
	if !p.has(token) {
		return false
	}
	after := strings.TrimLeft(p.src[p.at+len(token):], " \t")
	return (after == "" || strings.ContainsRune("\r\n/*", rune(after[0]))) && p.accept(token)
}

func (p *parser) skipComment() {
	if p.accept("/*") {
		_, after, _ := strings.Cut(p.src[p.at:], "*/")
		p.at = len(p.src) - len(after)
		return
	}
	for p.at += 2; p.peek() == ' '; {
		p.at++
	}
	// A minifier may have joined the lines, and left the data on the line of its wrapper.
	if p.accept("<![CDATA[") {
		return
	}
	for p.at < len(p.src) && p.src[p.at] != '\n' && p.src[p.at] != '\r' {
		p.at++
	}
}

func isDigit(c byte) bool  { return '0' <= c && c <= '9' }
func isLetter(c byte) bool { return 'a' <= c|0x20 && c|0x20 <= 'z' }
func isQuote(c byte) bool  { return c == '"' || c == '\'' || c == '`' }

// word consumes an identifier, a keyword or a run of digits. It returns "" if there is none.
func (p *parser) word() string {
	start := p.at
	for p.at < len(p.src) {
		if c := p.src[p.at]; isLetter(c) || isDigit(c) || c == '_' || c == '$' {
			p.at++
		} else if r, size := utf8.DecodeRuneInString(p.src[p.at:]); r >= utf8.RuneSelf && unicode.IsLetter(r) {
			p.at += size
		} else {
			break
		}
	}
	return p.src[start:p.at]
}

// string consumes a string in any kind of quotes, and returns its text. The result is not constant if the string is a
// template with code in it, or is not closed.
func (p *parser) string() (text string, constant bool) {
	quote, start := p.src[p.at], p.at+1
	constant = true
	for p.at++; p.at < len(p.src) && p.err == nil; {
		switch c := p.src[p.at]; {
		case c == quote:
			p.at++
			if !constant {
				return "", false
			}
			return p.unescape(p.src[start:p.at-1], quote), true
		case c == '\\':
			p.at = min(p.at+2, len(p.src))
		case quote == '`' && p.accept("${"):
			constant = false
			p.skipCode("}")
			p.accept("}")
		default:
			p.at++
		}
	}
	p.fail("a string is not closed")
	return "", false
}

var escapes = [256]byte{'b': '\b', 'f': '\f', 'n': '\n', 'r': '\r', 't': '\t'}

// unescape reads a string's escapes. A raw line break or tab is invalid in JSON, and becomes a space there.
func (p *parser) unescape(raw string, quote byte) string {
	if !p.inScript && quote != '`' {
		raw = strings.Map(func(r rune) rune {
			if r == '\n' || r == '\r' || r == '\t' {
				return ' '
			}
			return r
		}, raw)
	}
	before, rest, found := strings.Cut(raw, `\`)
	if !found {
		return raw
	}
	text := append(make([]byte, 0, len(raw)), before...)
	for found && rest != "" {
		text, rest = p.appendEscape(text, rest)
		before, rest, found = strings.Cut(rest, `\`)
		text = append(text, before...)
	}
	return string(text)
}

// appendEscape appends what the escape at the start of s, after its backslash, stands for.
func (p *parser) appendEscape(text []byte, s string) (_ []byte, rest string) {
	if r, rest, ok := cutCodePoint(s); ok {
		if next, escaped := strings.CutPrefix(rest, `\`); escaped && utf16.IsSurrogate(r) {
			if low, after, ok := cutCodePoint(next); ok && utf16.DecodeRune(r, low) != utf8.RuneError {
				r, rest = utf16.DecodeRune(r, low), after
			}
		}
		return utf8.AppendRune(text, r), rest
	}
	switch c := s[0]; {
	case escapes[c] != 0:
		return append(text, escapes[c]), s[1:]
	case !p.inScript && (isLetter(c) || isDigit(c)): // the backslash was meant as itself, as in C:\Users
		return append(text, '\\'), s
	case c == 'v':
		return append(text, '\v'), s[1:]
	case c == '\n' || c == '\r': // the string goes on in the next line
		return text, strings.TrimPrefix(strings.TrimPrefix(s, "\r"), "\n")
	}
	for digits := min(3, len(s)); digits > 0; digits-- {
		if octal, err := strconv.ParseUint(s[:digits], 8, 8); err == nil {
			return utf8.AppendRune(text, rune(octal)), s[digits:]
		}
	}
	return append(text, s[0]), s[1:]
}

// cutCodePoint reads xFF, uFFFF or u{FFFFF}.
func cutCodePoint(s string) (r rune, rest string, ok bool) {
	var digits string
	switch {
	case strings.HasPrefix(s, "u{"):
		digits, _, _ = strings.Cut(s[2:min(len(s), 9)], "}")
		rest, ok = strings.CutPrefix(s[2+len(digits):], "}")
	case len(s) >= 5 && s[0] == 'u':
		digits, rest, ok = s[1:5], s[5:], true
	case len(s) >= 3 && s[0] == 'x':
		digits, rest, ok = s[1:3], s[3:], true
	}
	if !ok {
		return 0, "", false
	}
	n, err := strconv.ParseUint(digits, 16, 21)
	return rune(n), rest, err == nil
}

// skipCode passes over code, up to the first byte of stops or closing bracket that is outside all brackets.
func (p *parser) skipCode(stops string) {
	defer p.leave()
	if !p.enter() {
		return
	}
	for depth, afterOperand := 0, true; p.err == nil; {
		p.skipSpace()
		c := p.peek()
		closes := c == ')' || c == ']' || c == '}'
		switch {
		case p.at == len(p.src) || depth == 0 && (closes || strings.IndexByte(stops, c) >= 0):
			return
		case closes:
			depth--
		case c == '(' || c == '[' || c == '{':
			depth++
		}
		afterOperand = p.skipToken(afterOperand)
	}
}

// skipToken passes over one token, and reports whether it ends an operand. That decides whether a slash after it divides or
// starts a regular expression.
func (p *parser) skipToken(afterOperand bool) bool {
	c := p.peek()
	switch {
	case isQuote(c):
		p.string()
		return true
	case c == '/' && !afterOperand:
		p.skipRegexp()
		return true
	case p.accept("++") || p.accept("--"):
		return afterOperand
	}
	if word := p.word(); word != "" {
		return !isKeyword(word)
	}
	p.at++
	return c == ')' || c == ']'
}

// isKeyword reports whether a word is neither a value nor the name of a function.
func isKeyword(word string) bool {
	switch word {
	case "return", "typeof", "case", "in", "of", "else", "do", "void", "throw", "new", "delete", "instanceof", "yield", "await",
		"function", "if", "for", "while", "switch", "catch", "var", "let", "const":
		return true
	}
	return false
}

func (p *parser) skipRegexp() {
	inClass := false
	for p.at++; p.at < len(p.src) && p.src[p.at] != '\n'; {
		c := p.src[p.at]
		p.at++
		switch {
		case c == '\\':
			p.at = min(p.at+1, len(p.src))
		case c == '[' || c == ']':
			inClass = c == '['
		case c == '/' && !inClass:
			return
		}
	}
}
