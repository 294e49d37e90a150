package css

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"
)

// scanner reads the tokens of a selector, as "Tokenization" in CSS Syntax Level 3 describes them. After the first error
// it stands at the end of the source, so that every loop of the parser ends.
type scanner struct {
	source string
	at     int
	err    error
}

func (s *scanner) fail(format string, args ...any) {
	if s.err == nil {
		s.err = fmt.Errorf(format, args...)
	}
	s.at = len(s.source)
}

// expected fails with a syntax error at the current position.
func (s *scanner) expected(what string) {
	where := "at the end"
	if !s.done() {
		where = fmt.Sprintf("before %.20q", s.rest())
	}
	s.fail("expected %s %s; check its brackets, quotes and commas", what, where)
}

func (s *scanner) done() bool   { return s.at == len(s.source) }
func (s *scanner) rest() string { return s.source[s.at:] }

// peek returns the byte at an offset from the current position, or 0 past the end.
func (s *scanner) peek(offset int) byte {
	if s.at+offset >= len(s.source) {
		return 0
	}
	return s.source[s.at+offset]
}

// accept consumes text, in any case, if it comes next.
func (s *scanner) accept(text string) bool {
	ok := len(s.rest()) >= len(text) && equalsLower(s.rest()[:len(text)], text)
	if ok {
		s.at += len(text)
	}
	return ok
}

// close consumes a closing bracket, and the white space before it.
func (s *scanner) close(bracket string) {
	if s.skipSpace(); !s.accept(bracket) {
		s.expected(bracket)
	}
}

// skipSpace consumes white space and comments, and reports whether there were any.
func (s *scanner) skipSpace() bool {
	for start := s.at; ; {
		switch {
		case isSpace(s.peek(0)):
			s.at++
		case s.accept("/*"):
			length := strings.Index(s.rest(), "*/")
			if length < 0 {
				s.fail("a comment is not closed; end it with */")
				return false
			}
			s.at += length + len("*/")
		default:
			return s.at > start
		}
	}
}

func isSpace(c byte) bool   { return c == ' ' || c == '\t' || isNewline(c) }
func isNewline(c byte) bool { return c == '\n' || c == '\r' || c == '\f' }
func isDigit(c byte) bool   { return '0' <= c && c <= '9' }
func isHex(c byte) bool     { return isDigit(c) || 'a' <= lowerByte(c) && lowerByte(c) <= 'f' }

func isNameStart(c byte) bool {
	return 'a' <= lowerByte(c) && lowerByte(c) <= 'z' || c == '_' || c == '\\' || c >= utf8.RuneSelf
}

func isNameByte(c byte) bool { return isNameStart(c) || isDigit(c) || c == '-' }

func (s *scanner) atIdentifier() bool {
	return isNameStart(s.peek(0)) || s.peek(0) == '-' && (isNameStart(s.peek(1)) || s.peek(1) == '-')
}

// identifier consumes an identifier. what describes it in an error.
func (s *scanner) identifier(what string) string {
	if !s.atIdentifier() {
		s.expected(what)
	}
	return s.word()
}

// word consumes an "ident sequence", which unlike an identifier may start with a digit, or be empty.
func (s *scanner) word() string {
	var text []byte
	for isNameByte(s.peek(0)) {
		text = s.appendCharacter(text)
	}
	return string(text)
}

// appendCharacter consumes a byte or an escape, and appends what it stands for.
func (s *scanner) appendCharacter(text []byte) []byte {
	if s.accept(`\`) {
		if s.done() || isNewline(s.peek(0)) {
			s.expected("a character after the backslash")
			return text
		}
		if isHex(s.peek(0)) {
			return utf8.AppendRune(text, s.codePoint())
		}
	}
	s.at++
	return append(text, s.source[s.at-1])
}

// codePoint consumes the digits of an escape, and the one white space character that may end them.
func (s *scanner) codePoint() rune {
	start := s.at
	for s.at < start+6 && isHex(s.peek(0)) {
		s.at++
	}
	code, _ := strconv.ParseInt(s.source[start:s.at], 16, 32) // six hexadecimal digits always fit
	if !s.accept("\r\n") && isSpace(s.peek(0)) {
		s.at++
	}
	if code == 0 {
		return utf8.RuneError
	}
	return rune(code)
}

// value consumes a string or an identifier.
func (s *scanner) value() string {
	quote := s.peek(0)
	if quote != '"' && quote != '\'' {
		return s.identifier("a word, or a value in quotes,")
	}
	var text []byte
	for s.at++; !s.accept(string(quote)); {
		switch {
		case s.done() || isNewline(s.peek(0)):
			s.expected("a closing quote")
			return ""
		case s.accept("\\\r\n"): // a backslash continues a string on the next line
		case s.peek(0) == '\\' && isNewline(s.peek(1)):
			s.at += 2
		default:
			text = s.appendCharacter(text)
		}
	}
	return string(text)
}

// pattern consumes a regular expression. It has no quotes, and ends before the first bracket that it did not open.
func (s *scanner) pattern() *regexp.Regexp {
	start := s.at
	for open := 0; !s.done(); s.at++ {
		if c := s.peek(0); c == '(' || c == '[' {
			open++
		} else if c == ')' || c == ']' {
			if open--; open < 0 {
				break
			}
		}
	}
	pattern, err := regexp.Compile(s.source[start:s.at])
	if err != nil {
		s.fail("%w", err)
	}
	return pattern
}

// sign consumes a sign, and returns 1 or -1, or 0 if there is none.
func (s *scanner) sign() int64 {
	switch {
	case s.accept("+"):
		return 1
	case s.accept("-"):
		return -1
	}
	return 0
}

// number consumes digits. A number that is larger than any position is reduced, so that sums cannot overflow.
func (s *scanner) number() (n int64) {
	if !isDigit(s.peek(0)) {
		s.expected("a position such as 2, odd or 3n+1")
	}
	for ; isDigit(s.peek(0)); s.at++ {
		n = min(n*10+int64(s.peek(0)-'0'), math.MaxInt32)
	}
	return n
}

// anPlusB consumes "The An+B microsyntax".
func (s *scanner) anPlusB() (a, b int64) {
	switch {
	case s.accept("odd"):
		return 2, 1
	case s.accept("even"):
		return 2, 0
	}
	if a = s.sign(); a == 0 {
		a = 1
	}
	if !s.accept("n") {
		if a *= s.number(); !s.accept("n") {
			return 0, a
		}
	}
	end := s.at
	s.skipSpace()
	if b = s.sign(); b != 0 {
		s.skipSpace()
		return a, b * s.number()
	}
	if s.err == nil {
		s.at = end // the space may be the one before "of"
	}
	return a, 0
}
