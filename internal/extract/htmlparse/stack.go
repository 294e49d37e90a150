package htmlparse

import (
	"slices"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// tagOf returns the tag of an HTML element. It is zero for an unknown tag, and for SVG and MathML.
func tagOf(n *html.Node) atom.Atom {
	if n.Namespace != "" {
		return 0
	}
	return n.DataAtom
}

// stack is the stack of open elements, 13.2.4.3. The html element is at index 0.
type stack struct {
	elements []*html.Node
	meter    *meter
	// paragraphs counts the open p elements. Most start tags look for one, and mostly there is none.
	paragraphs int
}

func (s *stack) current() *html.Node { return s.elements[len(s.elements)-1] }

func (s *stack) currentTag() atom.Atom { return tagOf(s.current()) }

func (s *stack) push(n *html.Node) {
	if len(s.elements) == MaxDepth {
		panic(abort{&LimitError{Depth, MaxDepth}})
	}
	if tagOf(n) == atom.P {
		s.paragraphs++
	}
	s.elements = append(s.elements, n)
}

func (s *stack) pop() {
	if s.currentTag() == atom.P {
		s.paragraphs--
	}
	s.elements = s.elements[:len(s.elements)-1]
}

// popFrom pops the element at index i, and all that were opened after it.
func (s *stack) popFrom(i int) {
	for len(s.elements) > i {
		s.pop()
	}
}

// popUntil pops elements until the current one has one of the tags, or is a template or the html element. The standard
// calls this clearing the stack back to a context.
func (s *stack) popUntil(tags ...atom.Atom) {
	for tag := s.currentTag(); tag != atom.Html && tag != atom.Template && !slices.Contains(tags, tag); tag = s.currentTag() {
		s.pop()
	}
}

// remove takes an element other than a p out of the stack, if it is there, and leaves the others open.
func (s *stack) remove(n *html.Node) {
	if i := s.indexOf(n); i >= 0 {
		s.elements = slices.Delete(s.elements, i, i+1)
	}
}

// search returns the index of the innermost element that stops it, or -1.
func (s *stack) search(stops func(*html.Node) bool) int {
	i := len(s.elements) - 1
	for i >= 0 && !stops(s.elements[i]) {
		i--
	}
	s.meter.step(len(s.elements) - i)
	return i
}

func (s *stack) indexOf(n *html.Node) int {
	return s.search(func(open *html.Node) bool { return open == n })
}

func (s *stack) last(tag atom.Atom) int {
	return s.search(func(n *html.Node) bool { return tagOf(n) == tag })
}

// scope says which elements hide those that were opened before them. The html element is the last to do so in each.
type scope func(*html.Node) bool

func defaultScope(n *html.Node) bool {
	switch tagOf(n) {
	case atom.Applet, atom.Caption, atom.Html, atom.Table, atom.Td, atom.Th, atom.Marquee, atom.Object, atom.Select,
		atom.Template:
		return true
	}
	return isSpecialForeign(n)
}

func listItemScope(n *html.Node) bool {
	return tagOf(n) == atom.Ol || tagOf(n) == atom.Ul || defaultScope(n)
}

func buttonScope(n *html.Node) bool { return tagOf(n) == atom.Button || defaultScope(n) }

func tableScope(n *html.Node) bool {
	return tagOf(n) == atom.Html || tagOf(n) == atom.Table || tagOf(n) == atom.Template
}

// inScope returns the index of the innermost element in scope that has one of the tags, or -1.
func (s *stack) inScope(hides scope, tags ...atom.Atom) int {
	i := s.search(func(n *html.Node) bool { return slices.Contains(tags, tagOf(n)) || hides(n) })
	if !slices.Contains(tags, tagOf(s.elements[i])) {
		return -1
	}
	return i
}

func (s *stack) has(hides scope, tags ...atom.Atom) bool { return s.inScope(hides, tags...) >= 0 }

// hasElement reports whether that very element is in the default scope.
func (s *stack) hasElement(n *html.Node) bool {
	return s.elements[s.search(func(open *html.Node) bool { return open == n || defaultScope(open) })] == n
}

// close pops up to and including the innermost element in scope that has one of the tags, and reports whether there was
// one. The standard first generates implied end tags, which only decides whether this is a parse error.
func (s *stack) close(hides scope, tags ...atom.Atom) bool {
	if s.currentTag() == tags[0] { // as it is in well-nested markup
		s.pop()
		return true
	}
	i := s.inScope(hides, tags...)
	if i >= 0 {
		s.popFrom(i)
	}
	return i >= 0
}

func (s *stack) closeParagraph() bool { return s.paragraphs > 0 && s.close(buttonScope, atom.P) }

// generateImpliedEndTags is 13.2.6.3. except may be zero.
func (s *stack) generateImpliedEndTags(except atom.Atom) {
	for {
		switch s.currentTag() {
		case except:
			return
		case atom.Dd, atom.Dt, atom.Li, atom.Optgroup, atom.Option, atom.P, atom.Rb, atom.Rp, atom.Rt, atom.Rtc:
			s.pop()
		default:
			return
		}
	}
}

// isSpecial reports whether an element is in the standard's "special" category. Void elements and those that hold only
// text are left out, since they are never on the stack when a tag is read. So is <search>, as in Chromium and x/net.
func isSpecial(n *html.Node) bool {
	switch tagOf(n) {
	case atom.Address, atom.Applet, atom.Article, atom.Aside, atom.Blockquote, atom.Body, atom.Button, atom.Caption,
		atom.Center, atom.Colgroup, atom.Dd, atom.Details, atom.Dir, atom.Div, atom.Dl, atom.Dt, atom.Fieldset,
		atom.Figcaption, atom.Figure, atom.Footer, atom.Form, atom.Frameset, atom.H1, atom.H2, atom.H3, atom.H4, atom.H5,
		atom.H6, atom.Head, atom.Header, atom.Hgroup, atom.Html, atom.Li, atom.Listing, atom.Main, atom.Marquee, atom.Menu,
		atom.Nav, atom.Noscript, atom.Object, atom.Ol, atom.P, atom.Pre, atom.Section, atom.Select,
		atom.Summary, atom.Table, atom.Tbody, atom.Td, atom.Template, atom.Tfoot, atom.Th, atom.Thead, atom.Tr, atom.Ul:
		return true
	}
	return isSpecialForeign(n)
}
