package css

import (
	"maps"
	"slices"
	"strings"

	"github.com/dogged-crawler/dogged/internal/text/suggest"
)

// functions are the pseudo-classes that take an argument.
var functions = []string{
	"is", "where", "not", "has", "lang", "nth-child", "nth-last-child", "nth-of-type", "nth-last-of-type",
	"haschild", "contains", "containsown", "matches", "matchesown", // extensions
}

// pseudoClass parses what follows a colon, and adds the test to c.
func (p *parser) pseudoClass(c *compound) {
	name := lowerASCII(p.identifier("the name of a pseudo-class"))
	var t test
	switch {
	case slices.Contains(functions, name):
		if !p.accept("(") {
			p.expected("the argument of :" + name + " in brackets")
		}
		p.skipSpace()
		t = p.argument(name)
		p.close(")")
	case definitions[name] != "":
		t = (&parser{scanner: scanner{source: definitions[name]}}).selectorList(false)
	case slices.Contains(neverMatching, name):
		t = anyOf{}
	case name == "scope":
		t, c.isScope = testFunc(isScope), true
		p.scopes++
	case name == "root":
		t = testFunc(isRoot)
	case name == "empty":
		t = testFunc(isEmpty)
	case name == "checked":
		t = &checked{}
	default:
		p.refusePseudoClass(name)
	}
	c.tests = append(c.tests, t)
}

// argument parses the argument of one of the functions.
func (p *parser) argument(function string) test {
	switch function {
	case "is", "where":
		return p.selectorList(false)
	case "not":
		return not{p.selectorList(false)}
	case "has":
		return p.selectorList(true)
	case "haschild":
		scopes := p.scopes
		list := p.selectorList(false)
		return newRelation(children, &compound{tests: []test{list}, usesScope: p.scopes != scopes})
	case "contains", "containsown":
		return &contains{lower: strings.ToLower(p.value()), own: function == "containsown"}
	case "matches", "matchesown":
		return &matchesPattern{pattern: p.pattern(), own: function == "matchesown"}
	case "lang":
		return p.languages()
	}
	t := &nth{fromEnd: strings.Contains(function, "last"), ofType: strings.HasSuffix(function, "type")}
	if t.a, t.b = p.anPlusB(); p.skipSpace() && !t.ofType && !isNameByte(p.peek(len("of"))) && p.accept("of") {
		scopes := p.scopes
		t.of = p.selectorList(false)
		t.scoped = p.scopes != scopes
	}
	return t
}

func (p *parser) languages() test {
	var tags []string
	for more := true; more; more = p.accept(",") {
		p.skipSpace()
		tag := strings.ToLower(p.value())
		if tag == "" || strings.Contains(tag, "*") {
			p.fail(":lang() with a wildcard or an empty language is not supported; name the languages")
		}
		tags = append(tags, tag)
		p.skipSpace()
	}
	return inLanguage(tags)
}

func (p *parser) refusePseudoClass(name string) {
	if name == "text" || name == "attr" {
		p.fail(":%s is not supported; Scrapy's ::text and ::attr(name) have two colons", name)
	}
	known := slices.Concat(functions, slices.Collect(maps.Keys(definitions)), []string{"scope", "root", "empty", "checked"})
	p.fail(`:%.40s is not supported (a colon that is part of a name is written \:); %s`, name, suggest.Hint(name, known))
}

// pseudoElement parses ::text or ::attr(name), if one comes next, and the white space after it.
func (p *parser) pseudoElement() (r result, attribute name) {
	if !p.accept("::") {
		return elementResult, attribute
	}
	switch name := lowerASCII(p.identifier("the name of a pseudo-element")); name {
	case "text":
		r = textResult
	case "attr":
		if !p.accept("(") {
			p.expected("the name of an attribute in brackets")
		}
		p.skipSpace()
		written := p.value()
		if p.accept(":") {
			written += ":" + p.identifier("a name")
		}
		r, attribute = attributeResult, newName(written)
		attribute.splitPrefix()
		p.close(")")
	default:
		p.fail("::%.40s is not supported; the pseudo-elements are ::text and ::attr(name)", name)
	}
	if p.skipSpace(); !p.done() && p.peek(0) != ',' && p.peek(0) != ')' {
		p.fail("%.20q cannot follow ::text or ::attr(); put them at the end of the selector", p.rest())
	}
	return r, attribute
}
