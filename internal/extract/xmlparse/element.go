package xmlparse

import (
	"slices"
	"strings"

	"golang.org/x/net/html"

	"github.com/dogged-crawler/dogged/internal/crawl"
)

// name is what is known about the elements of one name, in any case.
type name struct {
	open int  // how many are open. This spares a stray end tag a search.
	void bool // they have no content and no end tag
}

type openElement struct {
	name     *name
	shadowed int // the length of parser.shadowed before its start tag
}

// binding is the namespace that a prefix had before an open element declared it again.
type binding struct{ prefix, namespace string }

// IsVoidInHTML reports whether HTML's element of that name has no end tag.
func IsVoidInHTML(name string) bool {
	switch name {
	case "area", "base", "br", "col", "embed", "hr", "img", "input", "link", "meta", "param", "source", "track", "wbr":
		return true
	}
	return false
}

func startsName(s string) bool {
	return s != "" && ('a' <= s[0]|0x20 && s[0]|0x20 <= 'z' || s[0] == '_' || s[0] >= 0x80)
}

func nameLength(s string) int {
	for i := range len(s) {
		if c := s[i]; c <= ' ' || c == '>' || c == '/' || c == '=' || c == '<' {
			return i
		}
	}
	return len(s)
}

func (p *parser) nameOf(spelling string) *name {
	n := p.names[spelling]
	if n == nil {
		lower := strings.ToLower(spelling)
		if n = p.names[lower]; n == nil {
			n = &name{void: IsVoidInHTML(lower) && !hasEndTag(p.source, lower)}
		}
		p.names[spelling], p.names[lower] = n, n
	}
	return n
}

func hasEndTag(s, name string) bool {
	for found := true; found; {
		_, s, found = strings.Cut(s, "</")
		if strings.EqualFold(s[:nameLength(s)], name) {
			return true
		}
	}
	return false
}

// startTag reads a tag from after its <.
func (p *parser) startTag(s string) (rest string) {
	spelling := s[:nameLength(s)]
	rest, selfClosing := p.readAttributes(s[len(spelling):])
	if p.cut {
		return ""
	}
	if len(p.open) == maxDepth {
		p.fail(crawl.Limitf("its elements are nested more than %d deep", maxDepth))
	}
	element, name := p.add(html.ElementNode, spelling), p.nameOf(spelling)
	if len(p.attributeSlab) < len(p.pending) {
		p.attributeSlab = make([]html.Attribute, max(len(p.pending), min(p.attributes, 1024)))
	}
	count := copy(p.attributeSlab, p.pending)
	element.Attr, p.attributeSlab = slices.Clip(p.attributeSlab[:count]), p.attributeSlab[count:]

	name.open++
	p.open, p.current = append(p.open, openElement{name, len(p.shadowed)}), element
	p.resolveNamespaces(element)
	if selfClosing || name.void {
		p.pop()
	}
	return rest
}

// readAttributes reads the rest of a start tag into p.pending.
func (p *parser) readAttributes(s string) (rest string, selfClosing bool) {
	p.pending = p.pending[:0]
	for p.step() {
		s = trimSpace(s)
		p.cut = s == ""
		length := nameLength(s)
		switch {
		case p.cut || s[0] == '<': // the tag lacks its >
			return s, false
		case s[0] == '>':
			return s[1:], false
		case strings.HasPrefix(s, "/>"):
			return s[2:], true
		case length == 0:
			s = s[1:]
			continue
		}
		attribute := html.Attribute{Key: s[:length]}
		if s = trimSpace(s[length:]); strings.HasPrefix(s, "=") {
			attribute.Val, s = cutValue(trimSpace(s[1:]))
			attribute.Val = p.attributeValue(attribute.Val)
		}
		p.pending = append(p.pending, attribute)
		p.attributes++
		p.checkSize()
	}
	return "", false
}

func trimSpace(s string) string {
	for s != "" && s[0] <= ' ' {
		s = s[1:]
	}
	return s
}

// cutValue splits s after the value, with or without quotes, that it starts with.
func cutValue(s string) (value, rest string) {
	if s != "" && (s[0] == '"' || s[0] == '\'') {
		value, rest, _ = strings.Cut(s[1:], s[:1])
		return value, rest
	}
	end := strings.IndexAny(s, whitespace+">")
	if end < 0 {
		return s, ""
	}
	if end > 0 && s[end-1:end+1] == "/>" {
		end--
	}
	return s[:end], s[end:]
}

func (p *parser) resolveNamespaces(element *html.Node) {
	for _, a := range element.Attr {
		if prefix, ok := strings.CutPrefix(a.Key, "xmlns"); ok && (prefix == "" || prefix[0] == ':') {
			prefix = strings.TrimPrefix(prefix, ":")
			p.shadowed = append(p.shadowed, binding{prefix, p.namespaces[prefix]})
			p.namespaces[prefix] = a.Val
		}
	}
	element.Namespace = p.namespaces[prefixOf(element.Data)]
	for i := range element.Attr {
		if prefix := prefixOf(element.Attr[i].Key); prefix != "" { // the default namespace is not for attributes
			element.Attr[i].Namespace = p.namespaces[prefix]
		}
	}
}

func prefixOf(name string) string { return name[:max(0, strings.IndexByte(name, ':'))] }

func (p *parser) endTag(spelling string) {
	if len(p.open) > 0 && p.current.Data == spelling {
		p.pop()
		return
	}
	if name := p.names[strings.ToLower(spelling)]; name != nil && name.open > 0 {
		for before := name.open; name.open == before; {
			p.pop()
		}
	}
}

// pop closes the current element.
func (p *parser) pop() {
	p.flushText()
	last := p.open[len(p.open)-1]
	for _, b := range slices.Backward(p.shadowed[last.shadowed:]) {
		p.namespaces[b.prefix] = b.namespace
	}
	last.name.open--
	p.shadowed, p.open, p.current = p.shadowed[:last.shadowed], p.open[:len(p.open)-1], p.current.Parent
}
