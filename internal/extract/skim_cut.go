package extract

import (
	"slices"

	"golang.org/x/net/html/atom"
)

// cut tracks the open elements of a cut. It accepts only nesting that the parser reads the same way alone as in the page.
type cut struct{ open []opened }

type opened struct {
	name   string
	atom   atom.Atom
	traits traits
}

// parents lists the allowed parents of the elements that, anywhere else, would close other elements or be moved.
var parents = map[atom.Atom][]atom.Atom{
	atom.Li: {atom.Ul, atom.Ol}, atom.Dd: {atom.Dl}, atom.Dt: {atom.Dl},
	atom.Caption: {atom.Table}, atom.Thead: {atom.Table}, atom.Tbody: {atom.Table}, atom.Tfoot: {atom.Table},
	atom.Tr: {atom.Table, atom.Thead, atom.Tbody, atom.Tfoot}, atom.Td: {atom.Tr}, atom.Th: {atom.Tr},
	atom.Col: {}, atom.Colgroup: {},
}

func (c *cut) has(a atom.Atom) bool {
	return slices.ContainsFunc(c.open, func(o opened) bool { return o.atom == a })
}

// enter takes the skimmer's start tag, and reports whether the cut can go on.
func (c *cut) enter(s *skimmer, selfClosing bool) bool {
	if s.traits&special != 0 || selfClosing && s.traits&void == 0 {
		return false
	}
	if len(c.open) > 0 {
		root, parent := c.open[0], c.open[len(c.open)-1]
		allowed, restricted := parents[s.atom]
		inTable := slices.Contains(parents[atom.Tr], parent.atom) || parent.atom == atom.Tr
		if restricted && !slices.Contains(allowed, parent.atom) || inTable && s.traits&tablePart == 0 ||
			s.traits&block != 0 && (root.traits&block == 0 || c.has(atom.P)) || s.atom == atom.A && c.has(atom.A) ||
			s.traits&parent.traits&heading != 0 {
			return false
		}
	}
	if s.traits&void == 0 {
		c.open = append(c.open, opened{s.tag(), s.atom, s.traits})
	}
	return true
}

// leave takes an end tag, which must be that of the innermost element.
func (c *cut) leave(name string) bool {
	last := len(c.open) - 1
	ok := c.open[last].name == name
	c.open = c.open[:last]
	return ok
}
