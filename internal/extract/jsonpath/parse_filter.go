package jsonpath

import (
	"math"
	"regexp"
	"strconv"
	"strings"
)

// term is a literal, a query or the call of a function. Which of its fields are set says where it may be used.
type term struct {
	source  string
	test    test
	operand operand
	query   *query
	literal string // as JSON
}

var (
	comparisonOperator = regexp.MustCompile(`^(?:[=!<>]=|[<>])`)
	functionCall       = regexp.MustCompile(`^[a-z]\w*\(`)
	plainLiteral       = regexp.MustCompile(`^(?:true|false|null|-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][-+]?\d+)?)`)
)

func (p *parser) or() test {
	left := p.and()
	if !p.acceptSpaced("||") {
		return left
	}
	right := p.or()
	return func(e *evaluation, v value) bool { return left(e, v) || right(e, v) }
}

func (p *parser) and() test {
	left := p.basic()
	if !p.acceptSpaced("&&") {
		return left
	}
	right := p.and()
	return func(e *evaluation, v value) bool { return left(e, v) && right(e, v) }
}

func (p *parser) basic() test {
	negated := p.acceptSpaced("!")
	var result test
	if p.accept("(") {
		result = p.or()
		p.expect(")")
	} else {
		result = p.comparisonOrTest(negated)
	}
	if negated {
		return func(e *evaluation, v value) bool { return !result(e, v) }
	}
	return result
}

func (p *parser) comparisonOrTest(negated bool) test {
	left := p.term()
	operator := p.take(comparisonOperator)
	switch {
	case operator != "" && negated:
		p.fail("put the comparison after ! in parentheses")
	case operator != "":
		return comparison(p.asOperand(left), operator, p.asOperand(p.term()))
	case strings.HasPrefix(p.rest, "=~"):
		p.fail("=~ is not supported; use match() or search()")
	case left.test == nil:
		p.fail("%s must be compared with something", left.source)
	}
	return left.test
}

func (p *parser) asOperand(t term) operand {
	if t.operand == nil {
		p.fail("%s is not a single value", t.source)
	}
	return t.operand
}

// term also consumes the white space around the term.
func (p *parser) term() (t term) {
	p.skipSpace()
	start := p.rest
	if relative := p.accept("@"); relative || p.accept("$") {
		q := &query{segments: p.segments(), relative: relative}
		t = term{query: q, test: func(e *evaluation, v value) bool { return e.run(q, v, 1).count > 0 }}
		if q.IsSingular() {
			t.operand = valueOf(q)
		}
	} else if call := p.take(functionCall); call != "" {
		t = p.function(strings.TrimSuffix(call, "("))
	} else {
		_, literal, isString := p.string()
		if !isString {
			literal = p.take(plainLiteral)
		}
		if literal == "" {
			p.expected("@, $, a function or a literal")
		}
		t = term{literal: literal, operand: func(*evaluation, value) string { return literal }}
	}
	t.source = start[:len(start)-len(p.rest)]
	p.skipSpace()
	return t
}

func (p *parser) function(name string) (t term) {
	switch name {
	case "length":
		t.operand = lengthOf(p.asOperand(p.term()))
	case "count":
		q := p.queryArgument(name)
		t.operand = func(e *evaluation, v value) string { return strconv.Itoa(e.run(q, v, math.MaxInt).count) }
	case "value":
		t.operand = valueOf(p.queryArgument(name))
	case "match", "search":
		text := p.asOperand(p.term())
		p.expect(",")
		pattern := p.term()
		p.asOperand(pattern)
		var err error
		if t.test, err = matches(text, pattern, name == "match"); err != nil {
			p.fail("%s(): %w", name, err)
		}
	default:
		p.fail("there is no function %s(); there are length, count, match, search and value", name)
	}
	p.expect(")")
	return t
}

func (p *parser) queryArgument(function string) *query {
	argument := p.term()
	if argument.query == nil {
		p.fail("%s() takes a path, not %s", function, argument.source)
	}
	return argument.query
}
