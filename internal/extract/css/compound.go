package css

import (
	"slices"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// test is a condition on an element, such as a simple selector.
type test interface {
	matches(m *Matcher, n *html.Node) bool
}

// testFunc is a test that needs no type of its own.
type testFunc func(m *Matcher, n *html.Node) bool

func (f testFunc) matches(m *Matcher, n *html.Node) bool { return f(m, n) }

// compound is a compound selector: an optional type selector, and tests that must all pass.
type compound struct {
	name *name
	// atom stands for name in an HTML tree, unless it is 0.
	atom  atom.Atom
	tests []test
	// isScope means that one of the tests is :scope, and usesScope that some test depends on the scope in any way.
	isScope, usesScope bool
	// mayBeImplied marks a plain html or body at the start of a selector. See standsForDocument.
	mayBeImplied bool
}

func (c *compound) matches(m *Matcher, n *html.Node) bool {
	if c.atom != 0 && !m.xml {
		if n.DataAtom != c.atom {
			return false
		}
	} else if c.name != nil && !c.name.isElement(m, n) {
		return false
	}
	for _, t := range c.tests {
		if !t.matches(m, n) {
			return false
		}
	}
	return true
}

// standsForDocument reports whether c is an html or a body that an XML document lacks. The document itself then matches it,
// so that "body item" finds what it would if the XML were read as HTML.
func (c *compound) standsForDocument(m *Matcher) bool {
	return c.mayBeImplied && m.xml && !m.hasSpelling(spelling{name: c.name.lower, anyCase: true})
}

// isOnly reports whether c is the type selector for a, and nothing more.
func (c *compound) isOnly(a atom.Atom) bool { return c.atom == a && len(c.tests) == 0 }

func (c *compound) isUniversal() bool { return c.name == nil && len(c.tests) == 0 }

// with returns a copy of c that has one more test.
func (c *compound) with(t test, usesScope bool) *compound {
	extended := *c
	extended.usesScope = c.usesScope || usesScope
	extended.tests = slices.Concat(c.tests, []test{t})
	return &extended
}

// anyOf is a selector list, as in :is().
type anyOf []test

func (list anyOf) matches(m *Matcher, n *html.Node) bool {
	for _, t := range list {
		if m.spend(1) && t.matches(m, n) {
			return true
		}
	}
	return false
}

// not is :not().
type not struct{ test }

func (t not) matches(m *Matcher, n *html.Node) bool { return !t.test.matches(m, n) }

func isRoot(_ *Matcher, n *html.Node) bool {
	return n.Parent != nil && n.Parent.Type == html.DocumentNode
}

// isScope is :scope. In a query on a document, that is the root element.
func isScope(m *Matcher, n *html.Node) bool {
	return n == m.root || n.Parent == m.root && m.root.Type == html.DocumentNode
}

func scopeCompound() *compound {
	return &compound{tests: []test{testFunc(isScope)}, isScope: true, usesScope: true}
}
