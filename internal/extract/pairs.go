package extract

import (
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// maxLabel is the most bytes in a label. Anything longer is a sentence.
const maxLabel = 100

// Pairs returns the values in an element by their labels. It recognises four layouts:
//
//   - a dt with its dd
//   - a table row in which cells of labels and values alternate
//   - an element with just two children, the label and the value
//   - a text such as "Weight: 2 kg"
func (n Node) Pairs() Row {
	var p pairReader
	if root := n.DOM(); root != nil {
		p.doc = n.doc
		p.read(root)
	}
	return Row{p.names.all, p.values}
}

type pairReader struct {
	doc    *Document
	names  uniqueNames
	values []Node
}

func (p *pairReader) add(label string, value Node) bool {
	label = strings.Join(strings.Fields(strings.TrimRight(label, ":： \u00a0")), " ")
	if label == "" || len(label) > maxLabel {
		return false
	}
	p.names.add(label)
	p.values = append(p.values, value)
	return true
}

func (p *pairReader) read(parent *html.Node) {
	children, hasText := childElements(parent)
	text := func(n *html.Node) string { return p.doc.elementNode(n).Text() }
	switch {
	case parent.DataAtom == atom.Script || parent.DataAtom == atom.Style || parent.DataAtom == atom.Thead:
		return
	case parent.DataAtom == atom.Tr && len(children)%2 == 0:
		for i := 0; i < len(children); i += 2 {
			p.add(text(children[i]), p.doc.elementNode(children[i+1]))
		}
		return
	case slices.ContainsFunc(children, func(n *html.Node) bool { return n.DataAtom == atom.Dt }):
		label := ""
		for _, child := range children {
			switch child.DataAtom {
			case atom.Dt:
				label = text(child)
			case atom.Dd:
				p.add(label, p.doc.elementNode(child))
			default:
			}
		}
		return
	case !hasText && len(children) == 2 && isLabel(children[0], children[1]):
		if p.add(text(children[0]), p.doc.elementNode(children[1])) {
			return
		}
	case !slices.ContainsFunc(children, isBlockElement) &&
		(hasText || len(children) > 2 && strings.HasSuffix(text(children[0]), ":")):
		p.readLines(parent)
		return
	}
	for _, child := range children {
		p.read(child)
	}
}

// labelEnd is a colon that is not in a time or a URL.
var labelEnd = regexp.MustCompile(`：|\D(:)(?:$|[^/])|\d(:)(?:$|\D)`)

// readLines reads texts such as "Weight: 2 kg". A <br> ends one, and so does the next element that is a label with its colon.
func (p *pairReader) readLines(parent *html.Node) {
	var line strings.Builder
	boldLabel := 0 // the length of the element that starts the line, if it is bold
	end := func() {
		text := line.String()
		if at := labelEnd.FindStringSubmatchIndex(text); at != nil {
			colon := max(at[0], at[2], at[4])
			_, size := utf8.DecodeRuneInString(text[colon:])
			p.add(text[:colon], Plain(Collapse(text[colon+size:])))
		} else if boldLabel > 0 && strings.TrimSpace(text[boldLabel:]) != "" {
			p.add(text[:boldLabel], Plain(Collapse(text[boldLabel:])))
		}
		line.Reset()
		boldLabel = 0
	}
	for child := range parent.ChildNodes() {
		switch {
		case child.Type == html.TextNode:
			line.WriteString(child.Data)
		case child.DataAtom == atom.Br:
			end()
		case child.Type == html.ElementNode && !isScript(child):
			text := p.doc.elementNode(child).Text()
			if strings.HasSuffix(text, ":") || strings.HasSuffix(text, "：") {
				end()
			}
			isFirst := strings.TrimSpace(line.String()) == ""
			line.WriteString(text)
			if isFirst && (child.DataAtom == atom.B || child.DataAtom == atom.Strong) {
				boldLabel = line.Len()
			}
		}
	}
	end()
}

// isLabel reports whether first is the label of second, and the two are not entries of a list or labelled values themselves.
func isLabel(first, second *html.Node) bool {
	if first.DataAtom == atom.Li || first.DataAtom == atom.Tr || first.DataAtom == atom.Thead || second.DataAtom == atom.Dl ||
		second.DataAtom == atom.Table || second.DataAtom == atom.Body {
		return false
	}
	inner, hasText := childElements(first)
	if len(inner) > 1 || len(inner) == 1 && (hasText || isBlockElement(inner[0])) {
		return false
	}
	return len(inner) == 1 || hasText && !strings.Contains(strings.TrimRight(first.FirstChild.Data, ": \n\t"), ":")
}

func childElements(parent *html.Node) (children []*html.Node, hasText bool) {
	for n := range parent.ChildNodes() {
		if n.Type == html.ElementNode {
			children = append(children, n)
		}
		hasText = hasText || n.Type == html.TextNode && strings.TrimSpace(n.Data) != ""
	}
	return children, hasText
}

func isBlockElement(n *html.Node) bool { return n.DataAtom != atom.Br && blockNames[n.Data] }
