package css

import (
	"regexp"
	"slices"
	"strings"

	"golang.org/x/net/html"
)

// maxJoined is how many descendants an element may have for its text to be joined on the spot. Larger elements use a
// textIndex, or each level of a deep tree would join the same text again.
const maxJoined = 64

// isEmpty is :empty. As in Selectors Level 4, and unlike in browsers so far, white space does not count as content.
func isEmpty(m *Matcher, n *html.Node) bool {
	for child := n.FirstChild; child != nil && m.spend(1+len(child.Data)/bytesPerStep); child = child.NextSibling {
		if child.Type == html.ElementNode || child.Type == html.TextNode && strings.TrimSpace(child.Data) != "" {
			return false
		}
	}
	return true
}

// contains is :contains() or :containsOwn(), which ignore case.
type contains struct {
	lower string
	own   bool
}

func (t *contains) matches(m *Matcher, n *html.Node) bool {
	if text, ok := m.joinText(n, t.own); ok {
		return strings.Contains(strings.ToLower(text), t.lower)
	}
	if m.lowerText == nil {
		m.lowerText = m.indexText(strings.ToLower)
	}
	return m.lowerText.contains(m, n, t.lower)
}

// matchesPattern is :matches() or :matchesOwn().
type matchesPattern struct {
	pattern *regexp.Regexp
	own     bool
}

func (t *matchesPattern) matches(m *Matcher, n *html.Node) bool {
	text, ok := m.joinText(n, t.own)
	if !ok {
		if m.text == nil {
			m.text = m.indexText(func(s string) string { return s })
		}
		span := m.text.spans[n]
		text = m.text.all[span.start:span.end]
	}
	return m.spend(len(text)) && t.pattern.MatchString(text) // a regular expression takes about a step for each byte
}

// joinText returns the text of n's descendants, unless there are too many. With own, it returns that of n's children.
func (m *Matcher) joinText(n *html.Node, own bool) (text string, ok bool) {
	parts := make([]string, 0, maxJoined)
	for at, count := n.FirstChild, 0; at != nil && m.spend(1+len(at.Data)/bytesPerStep); count++ {
		if at.Type == html.TextNode {
			parts = append(parts, at.Data)
		}
		switch {
		case own:
			at = at.NextSibling
		case count == maxJoined:
			return "", false
		default:
			at = following(at, n)
		}
	}
	return strings.Join(parts, ""), true
}

// textIndex is the text of a whole tree, in which each element's text is one span.
type textIndex struct {
	all   string
	spans map[*html.Node]span
	// offsets has, for each string that was looked for, where it occurs.
	offsets map[string][]int
}

type span struct{ start, end int }

func (m *Matcher) indexText(convert func(string) string) *textIndex {
	index := &textIndex{spans: map[*html.Node]span{}, offsets: map[string][]int{}}
	var all strings.Builder
	var starts []int // of the ancestors of n
	for n := m.treeTop(); n != nil && m.spend(1); {
		if n.FirstChild != nil {
			n, starts = n.FirstChild, append(starts, all.Len())
			continue
		}
		if n.Type == html.TextNode {
			all.WriteString(convert(n.Data))
		}
		for n.NextSibling == nil && len(starts) > 0 {
			n = n.Parent
			index.spans[n], starts = span{starts[len(starts)-1], all.Len()}, starts[:len(starts)-1]
		}
		n = n.NextSibling
	}
	index.all = all.String()
	return index
}

// contains reports whether the text of n has s in it.
func (x *textIndex) contains(m *Matcher, n *html.Node, s string) bool {
	if s == "" {
		return true
	}
	offsets, ok := x.offsets[s]
	if !ok {
		for from := 0; m.spend(1); from++ {
			i := strings.Index(x.all[from:], s)
			if i < 0 {
				break
			}
			from += i
			offsets = append(offsets, from)
		}
		x.offsets[s] = offsets
	}
	span := x.spans[n]
	first, _ := slices.BinarySearch(offsets, span.start)
	return first < len(offsets) && offsets[first]+len(s) <= span.end
}
