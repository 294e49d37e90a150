package htmlparse

import (
	"slices"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// formattingList is the list of active formatting elements, 13.2.4.4.
type formattingList struct {
	entries []formattingEntry
	meter   *meter
}

// formattingEntry is an element, or a marker if the element is nil.
type formattingEntry struct {
	element *html.Node
	// depth is the element's index when it was put on the stack. It is nearly always still there, which saves a search.
	depth int
}

func (l *formattingList) addMarker() { l.entries = append(l.entries, formattingEntry{}) }

func (l *formattingList) clearToMarker() {
	l.entries = l.entries[:max(0, l.search(func(n *html.Node) bool { return n == nil }))]
}

// search returns the index of the last entry that stops it, or -1.
func (l *formattingList) search(stops func(*html.Node) bool) int {
	i := len(l.entries) - 1
	for i >= 0 && !stops(l.entries[i].element) {
		i--
	}
	l.meter.step(len(l.entries) - i)
	return i
}

func (l *formattingList) indexOf(n *html.Node) int {
	return l.search(func(listed *html.Node) bool { return listed == n })
}

// last returns the last element with the tag, or nil if there is none after the last marker.
func (l *formattingList) last(tag atom.Atom) *html.Node {
	if i := l.search(func(n *html.Node) bool { return n == nil || n.DataAtom == tag }); i >= 0 {
		return l.entries[i].element
	}
	return nil
}

func (l *formattingList) remove(n *html.Node) {
	if i := l.indexOf(n); i >= 0 {
		l.entries = slices.Delete(l.entries, i, i+1)
	}
}

// push adds an element. By the "Noah's Ark clause", the list keeps only the last three that are alike.
func (l *formattingList) push(n *html.Node, depth int) {
	alike := 0
	i := l.search(func(listed *html.Node) bool {
		if listed != nil && listed.DataAtom == n.DataAtom && l.sameAttributes(listed.Attr, n.Attr) {
			alike++
		}
		return listed == nil || alike == 3
	})
	if alike == 3 {
		l.entries = slices.Delete(l.entries, i, i+1)
	}
	l.entries = append(l.entries, formattingEntry{n, depth})
}

func (l *formattingList) sameAttributes(these, those []html.Attribute) bool {
	if len(these) != len(those) {
		return false
	}
	for _, attribute := range these {
		l.meter.step(len(those) * (1 + (len(attribute.Key)+len(attribute.Val))/bytesPerStep))
		if !slices.Contains(those, attribute) {
			return false
		}
	}
	return true
}

// isOpen reports whether an entry's element is on the stack. A marker counts as open.
func (e *formattingEntry) isOpen(open *stack) bool {
	if e.element == nil || uint(e.depth) < uint(len(open.elements)) && open.elements[e.depth] == e.element {
		return true
	}
	e.depth = open.indexOf(e.element)
	return e.depth >= 0
}

// reconstructFormatting opens copies of the formatting elements that were closed by some other element's end. In
// <p><b>1<p>2, it makes the 2 bold too.
func (b *builder) reconstructFormatting() {
	if len(b.formatting.entries) > 0 { // this much is inlined
		b.reopenFormatting(b.formatting.entries)
	}
}

func (b *builder) reopenFormatting(entries []formattingEntry) {
	first := len(entries)
	for first > 0 && !entries[first-1].isOpen(&b.open) {
		first--
	}
	for i := first; i < len(entries); i++ {
		entries[i] = formattingEntry{b.clone(entries[i].element), len(b.open.elements)}
		b.place(entries[i].element)
		b.open.push(entries[i].element)
	}
}
