package css

import "golang.org/x/net/html"

// nth is a child-indexed pseudo-class, such as :nth-child(An+B of S) or :last-of-type. It matches the elements whose position
// is a×n+b for some n ≥ 0.
type nth struct {
	memoKey
	a, b            int64
	fromEnd, ofType bool
	of              anyOf // if not nil, only the siblings that match it are counted
}

func (t *nth) matches(m *Matcher, n *html.Node) bool {
	if t.of != nil && !t.of.matches(m, n) {
		return false
	}
	offset := int64(t.position(m, n)) - t.b
	if t.a == 0 {
		return offset == 0
	}
	return offset%t.a == 0 && offset/t.a >= 0
}

// position returns the position of n, from 1. It may stop counting at a position from which none can match.
func (t *nth) position(m *Matcher, n *html.Node) int32 {
	if position, ok := m.recall(&t.memoKey)[n]; ok {
		return position
	}
	position := int32(1)
	for sibling := t.before(n); sibling != nil && (t.a > 0 || int64(position) <= t.b); sibling = t.before(sibling) {
		if !m.spend(1) || m.costly() {
			t.numberChildren(m, n.Parent)
			return m.recall(&t.memoKey)[n]
		}
		if t.counts(m, sibling) && (!t.ofType || sibling.Data == n.Data) {
			position++
		}
	}
	return position
}

// numberChildren records the positions of all the children of parent, in one pass.
func (t *nth) numberChildren(m *Matcher, parent *html.Node) {
	n := parent.FirstChild
	if t.fromEnd {
		n = parent.LastChild
	}
	counts := map[string]int32{}
	for ; n != nil && m.spend(1); n = t.after(n) {
		if t.counts(m, n) {
			var kind string
			if t.ofType {
				kind = n.Data
			}
			counts[kind]++
			m.record(&t.memoKey, n, counts[kind])
		}
	}
}

func (t *nth) counts(m *Matcher, n *html.Node) bool {
	return n.Type == html.ElementNode && (t.of == nil || t.of.matches(m, n))
}

// before and after return the neighbours of n, in the order in which the siblings are counted.
func (t *nth) before(n *html.Node) *html.Node {
	if t.fromEnd {
		return n.NextSibling
	}
	return n.PrevSibling
}

func (t *nth) after(n *html.Node) *html.Node {
	if t.fromEnd {
		return n.PrevSibling
	}
	return n.NextSibling
}
