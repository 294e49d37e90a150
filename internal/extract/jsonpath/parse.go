package jsonpath

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// maxLength bounds the parser's recursion, since a handler may build a path from a page.
const maxLength = 10_000

// parser reads the grammar of RFC 9535. At the first error it drops the rest of the source, which ends every loop.
type parser struct {
	rest     string
	inFilter int
	err      error
}

// Parse compiles a path that starts with $.
func Parse(source string) (*Path, error) {
	if len(source) > maxLength {
		return nil, fmt.Errorf("it is longer than %d bytes", maxLength)
	}
	p := &parser{rest: source}
	p.expect("$")
	path := &Path{query{segments: p.segments()}}
	if p.rest != "" {
		p.expected(". or [")
	}
	if p.err != nil {
		return nil, p.err
	}
	return path, nil
}

func (p *parser) fail(format string, args ...any) {
	if p.err == nil {
		p.err, p.rest = fmt.Errorf(format, args...), ""
	}
}

func (p *parser) expected(what string) {
	if p.rest == "" {
		p.fail("expected %s at the end", what)
	}
	p.fail("expected %s at %.20q", what, p.rest)
}

func (p *parser) accept(token string) (ok bool) {
	p.rest, ok = strings.CutPrefix(p.rest, token)
	return ok
}

// acceptSpaced is accept for a token that may have white space around it.
func (p *parser) acceptSpaced(token string) bool {
	p.skipSpace()
	defer p.skipSpace()
	return p.accept(token)
}

func (p *parser) expect(token string) {
	if !p.accept(token) {
		p.expected(token)
	}
}

func (p *parser) skipSpace() { p.rest = strings.TrimLeft(p.rest, " \t\r\n") }

// take consumes what an anchored pattern matches.
func (p *parser) take(pattern *regexp.Regexp) string {
	token := pattern.FindString(p.rest)
	p.rest = p.rest[len(token):]
	return token
}

var (
	shorthandName = regexp.MustCompile(`^[-@$:\w\x{80}-\x{10FFFF}]+`)
	integer       = regexp.MustCompile(`^(?:0|-?[1-9]\d*)`)
	quoted        = regexp.MustCompile(`^(?:"(?:[^"\\]|\\[^'])*"|'(?:[^'\\]|\\[^"])*')`)
	toJSONString  = strings.NewReplacer(`\\`, `\\`, `\'`, `'`, `\"`, `\"`, `"`, `\"`)
)

func (p *parser) segments() (all []segment) {
	for {
		before := p.rest
		p.skipSpace()
		s := segment{descendant: p.accept("..")}
		switch {
		case p.accept("["):
			s.selectors = p.bracketed()
		case s.descendant || p.accept("."):
			s.selectors = []selector{p.shorthand()}
		default:
			p.rest = before
			return all
		}
		if m, ok := s.only().(member); ok && p.inFilter == 0 {
			s.selectors[0] = byNameAndIndex(m)
		}
		all = append(all, s)
	}
}

// byNameAndIndex makes a number select both by name and by index, as it does in GJSON.
func byNameAndIndex(m member) member {
	if m.byIndex {
		m.name = strconv.FormatInt(m.index, 10)
	}
	if index, err := strconv.ParseUint(m.name, 10, 53); err == nil {
		return member{name: m.name, index: int64(index), byName: true, byIndex: true}
	}
	return m
}

func (p *parser) shorthand() selector {
	if p.accept("*") {
		return wildcard{}
	}
	name := p.take(shorthandName)
	if name == "" {
		p.expected("a name or *")
	}
	return byNameAndIndex(member{name: name, byName: true})
}

func (p *parser) bracketed() (all []selector) {
	p.skipSpace()
	for more := true; more; more = p.acceptSpaced(",") {
		all = append(all, p.selector())
	}
	p.expect("]")
	return all
}

func (p *parser) selector() selector {
	if p.accept("*") {
		return wildcard{bracketed: true}
	}
	if p.accept("?") {
		p.inFilter++
		defer func() { p.inFilter-- }()
		return &filter{p.or()}
	}
	if name, _, ok := p.string(); ok {
		return member{name: name, byName: true}
	}
	start := p.integer()
	if !p.acceptSpaced(":") {
		if start == nil {
			p.expected("a quoted name, an index, a slice, * or a filter")
			return nil
		}
		return member{index: *start, byIndex: true}
	}
	s := slice{start: start, end: p.integer(), step: 1}
	if p.acceptSpaced(":") {
		if step := p.integer(); step != nil {
			s.step = *step
		}
	}
	return s
}

// integer returns nil if there is none.
func (p *parser) integer() *int64 {
	digits := p.take(integer)
	if digits == "" {
		return nil
	}
	n, err := strconv.ParseInt(digits, 10, 54)
	if err != nil || n == -1<<53 {
		p.fail("%s is too large for an index; put a name in quotes", digits)
	}
	return &n
}

// string reads a string in either kind of quotes, and returns it also as JSON.
func (p *parser) string() (text, asJSON string, ok bool) {
	token := p.take(quoted)
	if token == "" {
		return "", "", false
	}
	asJSON = `"` + toJSONString.Replace(token[1:len(token)-1]) + `"`
	err := json.Unmarshal([]byte(asJSON), &text) // it turns half a surrogate pair into U+FFFD
	written := strings.Count(token, "\uFFFD") + strings.Count(strings.ToLower(token), `\ufffd`)
	if err != nil || strings.Count(text, "\uFFFD") > written {
		p.fail("the string %s has a bad escape or a control character", token)
	}
	return text, asJSON, true
}
