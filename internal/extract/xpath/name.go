package xpath

import (
	"strings"

	"golang.org/x/net/html"
)

// nodeTest is the part of a step that picks nodes by type or by name.
type nodeTest struct {
	kind  testKind
	name  string // with its prefix. For anyInPrefix, the prefix and its colon; for anInstruction, the target or ""
	lower string // name in lower case
}

type testKind uint8

const (
	named       testKind = iota
	anyName              // *
	anyInPrefix          // dc:*
	anyNode
	aText
	aComment
	anInstruction
)

var nodeTypes = map[string]testKind{"node": anyNode, "text": aText, "comment": aComment, "processing-instruction": anInstruction}

// foreignNamespaces has the URIs for the short names that an HTML tree has in their place.
var foreignNamespaces = map[string]string{
	"svg": "http://www.w3.org/2000/svg", "math": "http://www.w3.org/1998/Math/MathML", "xlink": "http://www.w3.org/1999/xlink",
	"xml": "http://www.w3.org/XML/1998/namespace", "xmlns": "http://www.w3.org/2000/xmlns/",
}

func nameTest(name string) nodeTest {
	if name == "*" {
		return nodeTest{kind: anyName}
	}
	if prefix, ok := strings.CutSuffix(name, "*"); ok {
		return nodeTest{kind: anyInPrefix, name: prefix}
	}
	return nodeTest{name: name, lower: strings.ToLower(name)}
}

// matches tests a node that is not an attribute.
func (t *nodeTest) matches(e *evaluation, n *html.Node) bool {
	switch t.kind {
	case named:
		return n.Type == html.ElementNode && t.spells(e, n, n.Data, false)
	case anyName:
		return n.Type == html.ElementNode
	case anyInPrefix:
		return n.Type == html.ElementNode && strings.HasPrefix(n.Data, t.name)
	case anyNode:
		return n.Type != html.DoctypeNode
	case aText:
		return n.Type == html.TextNode
	case aComment:
		return n.Type == html.CommentNode
	default:
		if n.Type != html.RawNode {
			return false
		}
		target, _ := instruction(n)
		return t.name == "" || t.name == target
	}
}

// spells reports whether the test's name stands for the name of an element, or of one of its attributes. HTML ignores case. XML
// does not, except that a name in lower case which the document does not have finds the other spellings, so that //pubdate finds
// <pubDate>.
func (t *nodeTest) spells(e *evaluation, element *html.Node, name string, isAttribute bool) bool {
	if !e.tree.XML { // only SVG and MathML have names with capitals, such as viewBox
		return name == t.lower || name == t.name || element.Namespace != "" && strings.EqualFold(name, t.name)
	}
	return name == t.name ||
		t.name == t.lower && strings.EqualFold(name, t.name) && !e.has(spelling{name: t.name, isAttribute: isAttribute})
}

// attributeOf returns the attribute of n that a test of the kind named picks.
func (t *nodeTest) attributeOf(e *evaluation, n node) (match node, found bool) {
	if n.attr != 0 || n.Type != html.ElementNode {
		return node{}, false
	}
	e.work += len(n.Attr)
	for i := range n.Attr {
		switch a := &n.Attr[i]; {
		case a.Namespace == "" || e.tree.XML:
			if t.spells(e, n.Node, a.Key, true) {
				return node{n.Node, i + 1}, true
			}
		case a.Key == t.name || e.nameOf(node{n.Node, i + 1}) == t.name:
			// In an SVG image, @href stands for xlink:href if there is no plain href.
			match, found = node{n.Node, i + 1}, true
		}
	}
	return match, found
}

// matchesAttribute tests an attribute, for any kind of test but named. In XML, a namespace declaration is not an attribute.
func (t *nodeTest) matchesAttribute(e *evaluation, n node) bool {
	if key := n.attribute().Key; e.tree.XML && (key == "xmlns" || strings.HasPrefix(key, "xmlns:")) {
		return false
	}
	return t.kind == anyName || t.kind == anyNode || t.kind == anyInPrefix && strings.HasPrefix(e.nameOf(n), t.name)
}

// nameOf returns a node's name as it was written, with its prefix.
func (e *evaluation) nameOf(n node) string {
	switch {
	case n.attr != 0 && !e.tree.XML && n.attribute().Namespace != "":
		return n.attribute().Namespace + ":" + n.attribute().Key
	case n.attr != 0:
		return n.attribute().Key
	case n.Type == html.ElementNode:
		return n.Data
	case n.Type == html.RawNode:
		target, _ := instruction(n.Node)
		return target
	}
	return ""
}

// localNameOf leaves out the prefix. In HTML, a colon is a part of the name like any other.
func (e *evaluation) localNameOf(n node) string {
	if n.attr != 0 && !e.tree.XML {
		return n.attribute().Key
	}
	name := e.nameOf(n)
	if e.tree.XML {
		return name[strings.IndexByte(name, ':')+1:]
	}
	return name
}

func (e *evaluation) namespaceOf(n node) string {
	namespace := n.Namespace
	if n.attr != 0 {
		namespace = n.attribute().Namespace
	}
	switch {
	case e.tree.XML:
		return namespace
	case namespace == "" && n.attr == 0 && n.Type == html.ElementNode:
		return "http://www.w3.org/1999/xhtml"
	}
	return foreignNamespaces[namespace]
}

// instruction takes apart a processing instruction, which an XML tree holds as a raw node.
func instruction(n *html.Node) (target, data string) {
	inside := strings.TrimSuffix(strings.TrimPrefix(n.Data, "<?"), "?>")
	if i := strings.IndexAny(inside, whitespace); i >= 0 {
		return inside[:i], strings.TrimLeft(inside[i:], whitespace)
	}
	return inside, ""
}
