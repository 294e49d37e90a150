package content

import (
	"maps"
	"math"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// The shares in this file were chosen on pages of some 300 sites. The result changes little if any is a quarter more or less.

// shortArticle is the length of a text of a few paragraphs.
const shortArticle = 1500

// Main returns the main content of a page. The elements in without are taken out before it is chosen.
func Main(page *html.Node, without Set) Part {
	o := newOutline(page, Part{without: without})
	o.dropHinted(declaredBoilerplate, 0.45, math.MaxFloat32)
	o.dropHinted(boilerplate, 0.45, math.MaxFloat32)
	if !o.head.isThread { // comments are also the content of a page that has little else
		share := max(0.6, 1-shortArticle/o.elements[0].mass())
		o.dropHinted(comments, share, share)
	}
	o.dropHinted(likelyBoilerplate, 0.2, 0.25)
	container := o.narrow(o.mainElement())
	o.dropLinkBars(container)

	part := Part{without: Set{}}
	maps.Copy(part.without, without)
	for i := container; i < o.elements[container].end; i++ {
		if e := &o.elements[i]; e.dropped {
			part.without[e.node], i = true, e.end-1
		}
	}
	if title := &o.elements[o.title]; o.title > 0 && title.end <= container && !title.dropped {
		part.nodes = append(part.nodes, title.node)
	}
	part.nodes = append(part.nodes, o.elements[container].node)
	return part
}

// dropHinted drops the elements that have a hint of one kind. Sites use any word for anything, so there are two limits. An
// element is kept if it has maxShare of the page's text or more. All elements with one hint are kept if together they have
// maxTotalShare or more.
func (o *outline) dropHinted(kind hintKind, maxShare, maxTotalShare float32) {
	// On a short page, a menu or a banner may well be most of the text.
	page := &o.elements[0]
	total := max(page.mass(), shortArticle)
	if kind == comments {
		total = page.mass()
	}
	mayDrop := func(h hintedElement) bool {
		e := &o.elements[h.index]
		// A tag such as nav is trusted, unless it holds the title, which means that its end tag is missing.
		isCertain := kind == declaredBoilerplate && !o.holds(h.index, o.title) || kind == boilerplate && e.prose() < 0
		isSmall := e.text < page.text && (isCertain || e.mass() < maxShare*total)
		return h.hint.kind() == kind && !e.dropped && isSmall && !o.outweighs(h)
	}
	var tallies [math.MaxUint8]struct {
		mass float32
		end  int32 // of the last element that was counted
	}
	for _, h := range o.hints {
		if e, t := &o.elements[h.index], &tallies[h.hint]; h.index >= t.end && mayDrop(h) {
			t.mass, t.end = t.mass+e.mass(), e.end
		}
	}
	for _, h := range o.hints {
		if mayDrop(h) && tallies[h.hint].mass < maxTotalShare*total {
			o.drop(h.index)
		}
	}
	o.measure()
}

// outweighs reports whether what an element holds, or its place in the text, says more than its hint.
func (o *outline) outweighs(h hintedElement) bool {
	e, kind := &o.elements[h.index], h.hint.kind()
	switch {
	case e.hasMain, h.hint != hiddenHint && o.isInSentence(e):
		return true
	case kind <= boilerplate:
		return e.hasCode
	case o.holds(h.index, o.title), kind == likelyBoilerplate && e.hasData:
		return true
	}
	switch h.hint.word() {
	case "signature": // of a post, and otherwise of a function
		return !o.head.isThread
	case "author", "meta": // who wrote a post
		return o.head.isThread && e.text < 4*fewWords
	case "hidden": // the answer under a question
		before := previousElement(e.node)
		return before != nil && headingLevel(before) > 0 && isBlock(e.node) && e.linkText <= e.text/4
	case "header":
		return headingLevel(e.node) > 0
	case "aside", "sidebar", "comment", "banner":
		return e.inLandmark && e.linkText < e.text/4 && e.text > fewWords &&
			(isRunningText(previousElement(e.node)) || isRunningText(nextElement(e.node)))
	}
	return false
}

// fewWords is the length of two or three words.
const fewWords = 15

func (o *outline) isInSentence(e *element) bool {
	parent := &o.elements[e.parent]
	return !isBlock(e.node) && (parent.ownText > fewWords || parent.ownText > fewWords/2 && parent.node.DataAtom == atom.P)
}

func isRunningText(n *html.Node) bool { return n != nil && (n.DataAtom == atom.P || isPreformatted(n)) }

// mainElement returns the element that the page itself calls main, unless that is all but empty. Otherwise it is the root.
func (o *outline) mainElement() (found int32) {
	least := 0.02 * o.elements[0].mass()
	for i := range o.elements {
		if e := &o.elements[i]; e.landmark == mainLandmark && e.mass() > least {
			found, least = int32(i), e.mass()
		}
	}
	return found
}

// narrow goes down from an element to the innermost one that has nearly all its prose, or is an article with most of it.
func (o *outline) narrow(top int32) int32 {
	found, best := top, o.elements[top].prose()
	for i := o.leadingChild(top); i > 0 && o.elements[i].prose() > 0; i = o.leadingChild(i) {
		e, needed := &o.elements[i], float32(0.95)
		if e.landmark == articleLandmark && !o.head.isThread {
			needed = 0.6
		}
		// The introduction to a listing has all the prose, but little of the text.
		if e.prose() >= needed*best && float32(e.text) >= 0.35*float32(o.elements[top].text) {
			found, best = i, max(best, e.prose())
		}
	}
	return found
}

// leadingChild returns the child with the most prose. It returns 0 if the children belong together, as the sections of a
// manual and the posts of a thread do, however short the others are.
func (o *outline) leadingChild(parent int32) (leader int32) {
	end := o.elements[parent].end
	for i := parent + 1; i < end; i = o.elements[i].end {
		if o.elements[i].text > 0 && (leader == 0 || o.elements[i].prose() > o.elements[leader].prose()) {
			leader = i
		}
	}
	l := &o.elements[leader]
	if l.landmark == articleLandmark && !o.head.isThread && o.holds(leader, o.title) {
		return leader
	}
	if leader == 0 || !isWrapper(l.node) {
		return 0
	}
	class := attr(l.node, "class")
	isPlainDiv := l.node.DataAtom == atom.Div && class == ""
	for i := parent + 1; i < end; i = o.elements[i].end {
		e := &o.elements[i]
		isAlike := e.node.DataAtom == l.node.DataAtom && attr(e.node, "class") == class && !isPlainDiv
		isParagraph := e.node.DataAtom == atom.P && o.elements[parent].node.DataAtom != atom.Body
		if i != leader && e.text > 0 && (e.hasData || isAlike || isParagraph) {
			return 0
		}
	}
	return leader
}

// isWrapper reports whether n may be there only to lay the page out.
func isWrapper(n *html.Node) bool {
	switch n.DataAtom {
	case atom.P, atom.Pre, atom.Ul, atom.Ol, atom.Dl, atom.Blockquote, atom.Code:
		return false
	}
	return headingLevel(n) == 0 && !hasHeaderRow(n)
}

// dropLinkBars drops the rows of links at the start and the end of a page of prose that does not mark its content in any way.
func (o *outline) dropLinkBars(container int32) {
	c := &o.elements[container]
	if c.node.DataAtom != atom.Body || c.linkText > c.text/2 {
		return
	}
	var bars []int32 // since the last child with other text
	atStart := true
	dropBars := func() {
		for _, i := range bars {
			o.drop(i)
		}
	}
	for i := container + 1; i < c.end; i = o.elements[i].end {
		e := &o.elements[i]
		isBar := 4*e.linkText >= 3*e.text && isBlock(e.node) && headingLevel(e.node) == 0 && !e.hasData
		switch {
		case e.text == 0:
		case isBar && (atStart || isWrapper(e.node)): // a list or a paragraph at the end belongs to the text
			bars = append(bars, i)
		case atStart:
			dropBars()
			fallthrough
		default:
			bars, atStart = bars[:0], false
		}
	}
	dropBars()
}
