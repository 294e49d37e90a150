package content

import (
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// outline lists a page's elements in document order, with measures of their text. The descendants of element i are those
// from i+1 up to its end.
type outline struct {
	elements []element
	hints    []hintedElement // in document order
	part     Part
	head     head
	// title is the h1 that names the page, or 0.
	title int32
}

type element struct {
	node        *html.Node
	parent, end int32
	ownText     int32 // the length of its own text nodes
	landmark    landmark
	// These hold for the element or an ancestor.
	inLink, inData, inLandmark, dropped bool
	measures
}

// measures describe an element's content, leaving out what is dropped. Lengths are in bytes and leave out white space, which
// gives a Chinese or Japanese character about the weight of its meaning.
type measures struct {
	text, linkText int32
	// hasData says that there is a code block or a table with headings.
	hasCode, hasData, hasMain bool
}

type hintedElement struct {
	index int32
	hint  hint
}

func newOutline(root *html.Node, part Part) *outline {
	o := &outline{elements: make([]element, 0, 1024), part: part, head: readHead(root)}
	o.add(element{node: root, parent: -1})
	o.measure()
	o.findTitle()
	return o
}

func (o *outline) add(e element) {
	i, n := int32(len(o.elements)), e.node
	e.inLink = e.inLink || n.DataAtom == atom.A && attr(n, "href") != ""
	e.landmark = landmarkOf(n)
	e.inLandmark = e.inLandmark || e.landmark != noLandmark
	if e.landmark != mainLandmark && e.parent >= 0 {
		eachHint(n, func(h hint) {
			if !e.inData || h == hiddenHint { // code has classes such as "comment", and a table's cells such as "author"
				o.hints = append(o.hints, hintedElement{i, h})
			}
		})
	}
	e.inData = e.inData || isPreformatted(n) || n.DataAtom == atom.Code || hasHeaderRow(n)
	o.elements = append(o.elements, e)
	for child := n.FirstChild; child != nil; child = child.NextSibling {
		if child.Type == html.TextNode {
			o.elements[i].ownText += visibleLength(child.Data)
		} else if child.Type == html.ElementNode && !o.part.omits(child) {
			o.add(element{node: child, parent: i, inLink: e.inLink, inData: e.inData, inLandmark: e.inLandmark})
		}
	}
	o.elements[i].end = int32(len(o.elements))
}

func visibleLength(text string) (n int32) {
	for i := range len(text) {
		if text[i] > ' ' {
			n++
		}
	}
	return n
}

// measure sets the measures of every element, children first.
func (o *outline) measure() {
	for i := range o.elements {
		o.elements[i].measures = measures{}
	}
	for i := len(o.elements) - 1; i >= 0; i-- {
		e := &o.elements[i]
		if e.dropped {
			continue
		}
		e.text += e.ownText
		if e.inLink {
			e.linkText += e.ownText
		}
		e.hasCode = e.hasCode || isPreformatted(e.node)
		e.hasData = e.hasData || e.hasCode || e.node.DataAtom == atom.Th
		e.hasMain = e.hasMain || e.landmark == mainLandmark
		if e.parent >= 0 {
			p := &o.elements[e.parent]
			p.text, p.linkText = p.text+e.text, p.linkText+e.linkText
			p.hasCode, p.hasData, p.hasMain = p.hasCode || e.hasCode, p.hasData || e.hasData, p.hasMain || e.hasMain
		}
	}
}

// prose is positive for running text, and negative for a list of links.
func (m *measures) prose() float32 { return float32(m.text) - 1.5*float32(m.linkText) }

// mass is the amount of content in an element. Link text counts for less, but not for nothing, since a listing has little else.
func (m *measures) mass() float32 { return float32(m.text) - 0.75*float32(m.linkText) }

// findTitle chooses the h1 that is much of the page's <title>, or else the first, preferring those in a main or an article.
// Any other h1 that is a link is taken for the site's name.
func (o *outline) findTitle() {
	best := 0
	for i := range o.elements {
		e, rank := &o.elements[i], 1
		if e.node.DataAtom != atom.H1 || e.text == 0 {
			continue
		}
		switch text := strings.Join(strings.Fields(textStart(e.node)), " "); {
		case len(text) > len(o.head.title)/3 && strings.Contains(o.head.title, text):
			rank = 3
		case e.text == e.linkText && !e.inLandmark:
			continue
		}
		if e.inLandmark {
			rank++
		}
		if rank > best {
			o.title, best = int32(i), rank
		}
	}
}

// holds reports whether element j is element i or lies inside it.
func (o *outline) holds(i, j int32) bool { return i <= j && j < o.elements[i].end }

func (o *outline) drop(i int32) {
	for j := i; j < o.elements[i].end; j++ {
		o.elements[j].dropped = true
	}
}
