package css

import (
	"strings"

	"golang.org/x/net/html"
)

// name is the name of an element or an attribute in a selector.
//
// A selector cannot declare namespaces, so a prefix is compared with the one that the document writes: dc|creator and
// dc\:creator both find <dc:creator>. A name without a prefix does not, or "link" would find a feed's <atom:link> too.
type name struct {
	// written is the name with its prefix and a colon, if it has one. For dc|* it is "dc:".
	written, lower      string
	anyPrefix, anyLocal bool
	// namespace and local are the parts of lower. They find the names to which the HTML parser gives a namespace: the
	// elements of SVG and MathML, and their attributes such as xlink:href.
	namespace, local string
}

func newName(written string) name { return name{written: written, lower: lowerASCII(written)} }

// splitPrefix lets the name's prefix stand for a namespace in an HTML tree.
func (s *name) splitPrefix() {
	if prefix, local, ok := strings.Cut(s.lower, ":"); ok {
		s.namespace, s.local = prefix, local
	}
}

func (s *name) isElement(m *Matcher, n *html.Node) bool {
	switch {
	case s.anyLocal:
		return len(n.Data) > len(s.lower) && equalsLower(n.Data[:len(s.lower)], s.lower) || n.Namespace == s.namespace
	case m.xml:
		return s.isInXML(m, n.Data, false)
	}
	return s.isInHTML(n.Namespace, n.Data)
}

func (s *name) isAttribute(m *Matcher, n *html.Node, a *html.Attribute) bool {
	switch {
	case m.xml:
		return s.isInXML(m, a.Key, true)
	case n.Namespace == "":
		return a.Key == s.lower
	}
	return s.isInHTML(a.Namespace, a.Key)
}

// isExactly is like isAttribute, except that href does not stand for the xlink:href of an SVG element too.
func (s *name) isExactly(m *Matcher, n *html.Node, a *html.Attribute) bool {
	return s.isAttribute(m, n, a) && (m.xml || a.Namespace == s.namespace || a.Namespace == "")
}

// isInHTML ignores case, since the parser gives SVG names such as viewBox their capitals whatever the page wrote.
func (s *name) isInHTML(namespace, actual string) bool {
	return equalsLower(actual, s.lower) || namespace != "" && namespace == s.namespace && equalsLower(actual, s.local)
}

// isInXML ignores case only if the document never spells the name as the selector does. So pubdate finds <pubDate>, and
// yet name does not find <Name> in a document that also has <name>.
func (s *name) isInXML(m *Matcher, actual string, attribute bool) bool {
	if s.anyPrefix {
		actual = localPart(actual)
	}
	return actual == s.written ||
		equalsLower(actual, s.lower) && !m.hasSpelling(spelling{name: s.written, attribute: attribute, local: s.anyPrefix})
}

func localPart(qualified string) string { return qualified[strings.IndexByte(qualified, ':')+1:] }

// spelling is a name that an XML document uses.
type spelling struct {
	name             string
	attribute, local bool
	anyCase          bool // name is in lower case, whatever the document wrote
}

func (m *Matcher) hasSpelling(s spelling) bool {
	if m.spellings == nil {
		m.spellings = map[spelling]bool{}
		add := func(name string, attribute bool) {
			if exact := (spelling{name: name, attribute: attribute}); !m.spellings[exact] {
				m.spellings[exact] = true
				m.spellings[spelling{name: localPart(name), attribute: attribute, local: true}] = true
				m.spellings[spelling{name: lowerASCII(name), attribute: attribute, anyCase: true}] = true
			}
		}
		top := m.treeTop()
		for n := top; n != nil && m.spend(1); n = following(n, top) {
			if n.Type == html.ElementNode {
				add(n.Data, false)
			}
			for _, a := range n.Attr {
				add(a.Key, true)
			}
		}
	}
	return m.spellings[s]
}

// equalsLower reports whether s equals lower once its ASCII letters are in lower case.
func equalsLower(s, lower string) bool {
	if len(s) != len(lower) {
		return false
	}
	for i := range len(s) {
		if lowerByte(s[i]) != lower[i] {
			return false
		}
	}
	return true
}

func lowerASCII(s string) string {
	lower := []byte(s)
	for i, c := range lower {
		lower[i] = lowerByte(c)
	}
	return string(lower)
}

func lowerByte(c byte) byte {
	if 'A' <= c && c <= 'Z' {
		return c + 'a' - 'A'
	}
	return c
}
