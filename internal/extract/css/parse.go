package css

import (
	"slices"
	"strings"

	"golang.org/x/net/html/atom"
)

// maxDepth limits the compounds that are chained by combinators or nested in brackets. Parsing and matching recurse that deep.
const maxDepth = 1024

// parser follows "Grammar" in Selectors Level 4, with a method for each production.
type parser struct {
	scanner
	depth int
	// scopes counts the uses of :scope so far. A part of the selector depends on the scope if parsing it changes the count.
	scopes int
}

// Compile compiles a selector list.
func Compile(source string) (*Selector, error) {
	p, s := &parser{scanner: scanner{source: source}}, &Selector{}
	for more := true; more; more = p.accept(",") {
		parts := p.complexSelector(true)
		result, attribute := p.pseudoElement()
		s.add(parts, result, attribute)
	}
	if !p.done() {
		p.expected("a combinator or a comma")
	}
	if p.err != nil {
		return nil, p.err
	}
	return s, nil
}

// selectorList parses the argument of a pseudo-class. That is a list of relative selectors for :has(), and otherwise of
// complex ones. A browser ignores a member of :is() that it does not know. Here that is an error, like any other.
func (p *parser) selectorList(relative bool) (list anyOf) {
	for more := true; more; more = p.accept(",") {
		parts := p.complexSelector(relative)
		if p.peek(0) == ':' {
			p.pseudoElement()
			p.fail("::text and ::attr() cannot stand inside brackets; put them at the end of the selector")
		}
		if relative {
			list = append(list, linkForward(parts))
		} else {
			list = append(list, linkBackward(parts, false))
		}
	}
	return list
}

// complexSelector parses compounds and combinators, up to a pseudo-element, a comma or a closing bracket. It returns at least
// one part.
func (p *parser) complexSelector(relative bool) (parts []part) {
	defer func(depth int) { p.depth = depth }(p.depth)
	var next combinator
	if p.skipSpace(); relative {
		next = p.combinator()
	}
	for {
		if p.depth++; p.depth > maxDepth {
			p.fail("it is nested or chained more than %d deep; write a simpler selector", maxDepth)
		}
		parts = append(parts, part{next, p.compoundSelector()})
		spaced := p.skipSpace()
		if next = p.combinator(); next != 0 {
			continue
		}
		if !spaced || p.done() || p.peek(0) == ',' || p.peek(0) == ')' {
			return parts
		}
		next = ' '
	}
}

// combinator consumes a combinator other than a space, and the white space after it. It returns 0 if there is none.
func (p *parser) combinator() combinator {
	c := p.peek(0)
	if c != '>' && c != '+' && c != '~' {
		return 0
	}
	p.at++
	p.skipSpace()
	return combinator(c)
}

// compoundSelector parses a compound. It may be empty only before a pseudo-element, where it stands for *.
func (p *parser) compoundSelector() *compound {
	start, scopes := p.at, p.scopes
	c := p.typeSelector()
	for {
		c.usesScope = p.scopes != scopes
		switch {
		case p.accept("#"):
			id := p.word() // browsers refuse an ID that starts with a digit, but its meaning is clear
			if id == "" {
				p.expected("an ID")
			}
			c.tests = append(c.tests, &attribute{name: newName("id"), operator: equals, value: id})
		case p.accept("."):
			if isDigit(p.peek(0)) {
				p.fail(`a class cannot start with a digit; write [class~="%.40s"], or \. for a dot inside a name`, p.word())
			}
			c.tests = append(c.tests, &attribute{name: newName("class"), operator: hasWord, value: p.identifier("a class")})
		case p.accept("["):
			c.tests = append(c.tests, p.attributeSelector())
		case p.peek(0) == ':' && p.peek(1) == ':':
			return c
		case p.accept(":"):
			p.pseudoClass(c)
		default:
			if p.at == start {
				p.expected("a selector")
			}
			return c
		}
	}
}

// typeSelector parses a type selector or *, if there is one, and returns a compound with no tests yet.
func (p *parser) typeSelector() *compound {
	if p.peek(0) != '*' && !p.atIdentifier() {
		return &compound{}
	}
	name := p.qualifiedName()
	if name.written == "" {
		return &compound{}
	}
	c := &compound{name: &name}
	// foreignObject has one atom in SVG, and another in lower case.
	if a := atom.Lookup([]byte(name.lower)); a != atom.Foreignobject {
		c.atom = a
	}
	return c
}

// qualifiedName parses a name and its optional prefix, either of which may be *. If any name will do, written is empty.
func (p *parser) qualifiedName() name {
	identifierOrStar := func() string {
		if p.accept("*") {
			return ""
		}
		return p.identifier("a name")
	}
	first := identifierOrStar()
	if p.peek(0) != '|' || p.peek(1) == '=' {
		return newName(first)
	}
	p.at++
	local := identifierOrStar()
	if first == "" {
		n := newName(local)
		n.anyPrefix = true
		return n
	}
	n := newName(first + ":" + local)
	n.anyLocal = local == ""
	n.splitPrefix()
	return n
}

// attributeSelector parses what follows a "[".
func (p *parser) attributeSelector() test {
	p.skipSpace()
	t := &attribute{name: p.qualifiedName()}
	if t.name.written == "" || t.name.anyLocal {
		p.expected("the name of an attribute, not *,")
	}
	t.name.splitPrefix()
	p.skipSpace()
	switch c := p.peek(0); {
	case c == ':':
		p.fail(`a colon in a name needs a backslash, as in [xml\:lang]`)
	case p.accept("="):
		t.operator = equals
	case p.peek(1) == '=' && strings.IndexByte("~|^$*#!", c) >= 0:
		t.operator = operator(c)
		p.at += 2
	}
	if p.skipSpace(); t.operator == hasPattern {
		t.pattern = p.pattern()
	} else if t.operator != present {
		t.value = p.value()
		t.lower = strings.ToLower(t.value)
		switch p.skipSpace(); {
		case p.accept("i"):
			t.letterCase = caseIgnored
		case !p.accept("s") && slices.Contains(caselessAttributes, t.name.lower):
			t.letterCase = caseIgnoredInHTML
		}
	}
	if p.close("]"); t.operator == differs {
		t.operator = equals
		return not{t}
	}
	return t
}
