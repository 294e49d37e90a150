package xpath

import (
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"
)

// maxNesting bounds the brackets and calls within each other.
const maxNesting = 200

// parser has a method for each rule of the standard's grammar. After the first error, it sees only the end of the source.
type parser struct {
	source string
	token  token
	depth  int
	err    error
}

func parse(source string) (*expr, error) {
	p := &parser{source: source, token: scan(source, 0)}
	x := p.expression()
	if p.token.kind != endToken {
		p.unexpected("an operator or the end")
	}
	return x, p.err
}

// fail returns a stand-in for what could not be parsed.
func (p *parser) fail(err error) *expr {
	if p.err == nil {
		p.err = err
	}
	p.token = token{offset: len(p.source)}
	return contextNode
}

func (p *parser) unexpected(wanted string) *expr {
	switch at := utf8.RuneCountInString(p.source[:p.token.offset]) + 1; {
	case p.token.kind == endToken:
		return p.fail(fmt.Errorf("it ends where %s should be", wanted))
	case p.token.text == `"` || p.token.text == "'":
		return p.fail(fmt.Errorf("the quote at character %d is never closed", at))
	case p.token.text == "::":
		return p.fail(fmt.Errorf("the :: at character %d does not follow an axis; for ::text write /text(), and for "+
			"::attr(href) write /@href", at))
	default:
		return p.fail(fmt.Errorf("it has %q at character %d, where %s should be", p.token.text, at, wanted))
	}
}

func (p *parser) peek() token { return scan(p.source, p.token.offset+len(p.token.text)) }

func (p *parser) take() string {
	text := p.token.text
	p.token = p.peek()
	return text
}

func (p *parser) accept(symbol string) bool {
	if p.token.text != symbol {
		return false
	}
	p.take()
	return true
}

func (p *parser) expect(symbol string) {
	if !p.accept(symbol) {
		p.unexpected(fmt.Sprintf("%q", symbol))
	}
}

// nodes checks that x, which something needs to be a set of nodes, is one.
func (p *parser) nodes(x *expr, neededBy string) *expr {
	if x.kind != nodeSet {
		return p.fail(fmt.Errorf("%s needs a set of nodes, not %s", neededBy, x.kind))
	}
	return x
}

func (p *parser) expression() *expr {
	defer func() { p.depth-- }()
	if p.depth++; p.depth > maxNesting {
		return p.fail(fmt.Errorf("it is nested more than %d deep", maxNesting))
	}
	return p.operation(1)
}

// operation parses operands and the operators between them that have at least a precedence.
func (p *parser) operation(least int) *expr {
	x := p.unary()
	for precedence[p.token.text] >= least {
		operator := p.take()
		x = binary(operator, x, p.operation(precedence[operator]+1))
	}
	return x
}

func (p *parser) unary() *expr {
	sign, signed := 1.0, false
	for p.accept("-") {
		sign, signed = -sign, true
	}
	x := p.pathExpression()
	for p.accept("|") {
		x = union(p.nodes(x, "|"), p.nodes(p.pathExpression(), "|"))
	}
	if signed {
		return binary("*", x, numberLiteral(sign))
	}
	return x
}

func (p *parser) pathExpression() *expr {
	switch {
	case p.token.text == "//":
		return p.steps(rootNode, nil)
	case p.token.text == "/":
		if startsStep(p.peek()) {
			return p.steps(rootNode, nil)
		}
		p.take()
		return rootNode
	case startsStep(p.token) && !p.atCall():
		return p.steps(contextNode, []*step{p.step()})
	}
	x := p.primary()
	if predicates := p.predicates(); len(predicates) > 0 {
		x = filtered(p.nodes(x, "a predicate"), predicates)
	}
	if p.token.text == "/" || p.token.text == "//" {
		return p.steps(p.nodes(x, p.token.text), nil)
	}
	return x
}

func startsStep(t token) bool {
	return t.kind == nameToken || t.text == "." || t.text == ".." || t.text == "@"
}

func (p *parser) atCall() bool {
	_, isNodeType := nodeTypes[p.token.text]
	return p.token.kind == nameToken && !isNodeType && p.peek().text == "("
}

// steps parses the steps that follow a slash, and returns the whole path.
func (p *parser) steps(input *expr, steps []*step) *expr {
	for p.token.text == "/" || p.token.text == "//" {
		if p.take() == "//" {
			steps = append(steps, newStep(descendantOrSelf, nodeTest{kind: anyNode}, nil))
		}
		if !p.accept("(") {
			steps = append(steps, p.step())
			continue
		}
		// As in XPath 2.0, a step can be a choice: //tr/(th, td).
		choice := p.nodes(p.expression(), "a step")
		for p.accept(",") {
			choice = union(choice, p.nodes(p.expression(), "a step"))
		}
		p.expect(")")
		if choice.uses&(usesPosition|usesSize) != 0 {
			return p.fail(errors.New("position() and last() are supported in a step only inside [ ]"))
		}
		input, steps = forEach(path(input, steps), choice), nil
	}
	return path(input, steps)
}

func (p *parser) step() *step {
	a := child
	switch {
	case p.accept("."):
		return newStep(self, nodeTest{kind: anyNode}, p.predicates())
	case p.accept(".."):
		return newStep(parent, nodeTest{kind: anyNode}, p.predicates())
	case p.accept("@"):
		a = attribute
	case p.token.kind == nameToken && p.peek().text == "::":
		var known bool
		if a, known = axes[p.token.text]; known {
			p.take()
			p.take()
		} else if p.token.text == "namespace" {
			p.fail(errors.New("the namespace axis is not supported; use namespace-uri()"))
		} else {
			p.fail(fmt.Errorf("%s:: is not an axis; for ::text write /text(), and for ::attr(href) write /@href", p.token.text))
		}
	}
	test := p.nodeTest()
	return newStep(a, test, p.predicates())
}

func (p *parser) nodeTest() (test nodeTest) {
	if p.token.kind != nameToken {
		p.unexpected("a name")
		return test
	}
	if p.atCall() {
		p.fail(fmt.Errorf("%s() cannot be a step; put the path inside the call", p.token.text))
		return test
	}
	name := p.take()
	if !p.accept("(") {
		return nameTest(name)
	}
	if test.kind = nodeTypes[name]; test.kind == anInstruction && p.token.kind == stringToken {
		test.name = unquote(p.take())
	}
	p.expect(")")
	return test
}

func (p *parser) predicates() (all []*expr) {
	for p.accept("[") {
		all = append(all, p.expression())
		p.expect("]")
	}
	return all
}

func (p *parser) primary() *expr {
	switch {
	case p.token.kind == stringToken:
		return textLiteral(unquote(p.take()))
	case p.token.kind == numberToken:
		return numberLiteral(parseNumber(p.take()))
	case p.atCall():
		return p.call()
	case p.accept("$"):
		return p.fail(fmt.Errorf("variables such as $%s are not supported; write the value itself", p.token.text))
	case p.accept("("):
		x := p.expression()
		p.expect(")")
		return x
	}
	return p.unexpected("a path or a value")
}

func unquote(s string) string { return s[1 : len(s)-1] }

func (p *parser) call() *expr {
	name := strings.TrimPrefix(p.take(), "fn:")
	fn, known := functions[name]
	if !known {
		return p.fail(fmt.Errorf("the function %s() is not supported", name))
	}
	p.expect("(")
	var args []*expr
	for more := p.token.text != ")"; more; more = p.accept(",") {
		args = append(args, p.expression())
	}
	p.expect(")")
	if len(args) < fn.least || len(args) > fn.most {
		return p.fail(fmt.Errorf("%s() takes %s, not %d", name, fn.arity(), len(args)))
	}
	bare := len(args) == 0
	if bare && fn.most > 0 {
		args = append(args, contextNode)
	}
	for i := 0; fn.needsNodes && i < len(args); i++ {
		args[i] = p.nodes(args[i], name+"()")
	}
	x, err := fn.build(args)
	if err != nil {
		return p.fail(fmt.Errorf("%s(): %w", name, err))
	}
	if bare {
		x.call = name
	}
	return x.using(args...)
}
