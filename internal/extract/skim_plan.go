package extract

import (
	"regexp"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/andybalholm/cascadia"
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// Plan lists in advance the selectors that will be used on a kind of page, so that the page can be skimmed. Any other
// selector still works, on the whole DOM. A Plan is safe for concurrent use.
type Plan struct {
	heads       []head
	tags, whole []*Selector
	// failures goes up when a skim gives up, and down when one succeeds. While it is high, few pages are skimmed.
	failures atomic.Int64
	skims    atomic.Int64
	model    atomic.Pointer[model]
}

// head is the first compound of a selector: the head of .card > a is .card. Every match of the selector is in, or is, a
// match of its head.
type head struct {
	cascadia.Matcher
	atom     atom.Atom
	needle   []byte // a class or id, without which a tag cannot match
	whole    bool
	notInSVG bool
}

var (
	// A head looks at one tag, and what follows it only inside that element.
	headed = regexp.MustCompile(`^\s*(([a-zA-Z][\w-]*)?((?:[.#][\w-]+|\[[^\]\\]*\])*))(\s*>[^()]*|\s+[^\s+~()][^()]*|\s*)$`)
	needle = regexp.MustCompile(`^[.#]([\w-]+)`)
	// This much of a pseudo-class is about an element's siblings and no more.
	position = regexp.MustCompile(`:nth-(?:last-)?(?:child|of-type)\([\dn+\- ]*\)|:(?:first|last|only)-(?:child|of-type)`)
	outwards = regexp.MustCompile(`[:\\]|["'][^"']*[,\]][^"']*["']\s*\]`)
)

// byPosition replaces such a pseudo-class, in the form of an attribute selector so that headed accepts it.
const byPosition = "[\x00]"

// NewPlan makes a plan from three lists of selectors. Tags and whole are used on the page: only attributes are read from
// the matches of tags, and anything from the matches of whole. Inner are used inside those matches. NewPlan returns nil if
// a selector could depend on more of the page than a skim keeps.
func NewPlan(tags, whole, inner []*Selector) *Plan {
	p := &Plan{}
	for i, s := range slices.Concat(tags, whole, inner) {
		isTag, isInner := i < len(tags), i >= len(tags)+len(whole)
		heads, single, ok := headsOf(s, isInner)
		if !ok {
			return nil
		}
		for _, h := range heads {
			h.whole = !isTag || !single
			p.heads = append(p.heads, h)
		}
		if isTag && single && !slices.Contains(whole, s) {
			p.tags = append(p.tags, s)
		} else if !isInner {
			p.whole = append(p.whole, s)
		}
	}
	return p
}

// headsOf returns the head of each part of a selector list. Single reports whether each part is only a head.
func headsOf(s *Selector, inner bool) (heads []head, single, ok bool) {
	if s == Title {
		return []head{{Matcher: cascadia.MustCompile("title"), atom: atom.Title, notInSVG: true}}, false, true
	}
	if s.css == nil {
		return nil, false, inner && s.json && !s.jsonLD
	}
	single = true
	for part := range strings.SplitSeq(s.source, ",") {
		plain := position.ReplaceAllString(part, byPosition)
		m := headed.FindStringSubmatch(plain)
		if m == nil || outwards.MatchString(plain) {
			return nil, false, false
		}
		alone := strings.TrimSpace(m[4]) == ""
		if inner && alone { // the match and its siblings are all inside the cut
			continue
		}
		matcher, err := cascadia.Parse(m[1])
		if err != nil || strings.Contains(m[1], byPosition) {
			return nil, false, false
		}
		// The parser adds these elements itself, so they can match although the page has no such tag.
		for _, implied := range []string{"html", "head", "body", "tbody", "tr", "colgroup"} {
			if matcher.Match(&html.Node{Type: html.ElementNode, Data: implied, DataAtom: atom.Lookup([]byte(implied))}) {
				return nil, false, false
			}
		}
		h := head{Matcher: matcher, atom: atom.Lookup([]byte(strings.ToLower(m[2])))}
		if found := needle.FindStringSubmatch(m[3]); found != nil {
			h.needle = []byte(found[1])
		}
		heads = append(heads, h)
		single = single && alone
	}
	return heads, single, true
}

// wantsBare reports whether an element with no attributes would match a head.
func (p *Plan) wantsBare(a atom.Atom) bool {
	return slices.ContainsFunc(p.heads, func(h head) bool {
		return h.needle == nil && (h.atom == 0 || h.atom == a) &&
			h.Match(&html.Node{Type: html.ElementNode, Data: a.String(), DataAtom: a})
	})
}

// Expect makes the document skim its page for the selectors of plan. A nil plan changes nothing.
func (d *Document) Expect(plan *Plan) { d.plan = plan }

// skimmed returns nil if the page has to be parsed whole.
func (d *Document) skimmed() *skimmed {
	const maxFailures, retryEvery = 8, 64
	if p := d.plan; p != nil && !d.skimTried && d.root == nil {
		d.skimTried = true
		if n := p.failures.Load(); n < maxFailures || n%retryEvery == 0 {
			d.skim = skim(d.Text(), p)
		}
		if d.skim == nil {
			p.failures.Add(1)
		} else if n := p.failures.Load(); n > 0 {
			p.failures.Store(min(n, maxFailures) - 1)
		}
	}
	return d.skim
}

// queryPage finds a selector's matches in the whole page, by the cheapest way.
func (d *Document) queryPage(s *Selector, limit int) []*html.Node {
	isTag, isWhole := d.plan != nil && slices.Contains(d.plan.tags, s), d.plan != nil && slices.Contains(d.plan.whole, s)
	switch {
	case !isTag && !isWhole || d.skimmed() == nil:
		return queryBelow(d.tree(), s, limit)
	case isWhole:
		return queryBelow(d.skim.tree, s, limit)
	}
	var matches []*html.Node
	for _, tag := range d.skim.tags {
		if len(matches) != limit && s.css.Match(tag) {
			matches = append(matches, tag)
		}
	}
	return matches
}
