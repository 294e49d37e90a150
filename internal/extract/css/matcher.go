package css

import (
	"context"

	"golang.org/x/net/html"
)

const (
	// freeSteps is how much work one candidate may take before its searches are recorded in memos. An ordinary page stays
	// below it, and so allocates nothing. A step is about one node looked at.
	freeSteps = 128
	// bytesPerStep is how much text can be searched for the price of a step.
	bytesPerStep = 64
	// nodesPerStep is how many nodes of the wrong name can be passed for that price.
	nodesPerStep = 4
	// stepsPerCheck is how often the context is checked.
	stepsPerCheck = 1 << 14
	// maxKept is how many entries the memos may keep from one query for the next.
	maxKept = 1 << 21
)

// Matcher runs selectors on one tree, which must not change. It remembers the answers that took long to find, such as the
// position of the 40,000th row of a table, so that neither one query nor a query for each row takes quadratic time. It is
// not safe for concurrent use.
type Matcher struct {
	ctx context.Context
	err error
	xml bool

	root *html.Node // of the current query
	top  *html.Node // nil until treeTop is first called

	steps, freeUntil, nextCheck int

	// memos last from one query to the next. scopedMemos are those that depend on the root, and last for one query.
	memos, scopedMemos map[*memoKey]memo
	kept               int // the number of entries in memos

	spellings       map[spelling]bool
	text, lowerText *textIndex
}

// NewMatcher returns a matcher that stops when ctx ends. In an XML tree, names are qualified, as in "dc:creator", and keep
// their case, and nodes have no atoms.
func NewMatcher(ctx context.Context, xml bool) *Matcher {
	return &Matcher{ctx: ctx, xml: xml, nextCheck: stepsPerCheck}
}

func (m *Matcher) begin(root *html.Node) {
	m.root, m.scopedMemos = root, nil
	if m.kept > maxKept { // a handler can make any number of selectors
		m.memos, m.kept = nil, 0
	}
}

// spend counts work, and reports whether to go on.
func (m *Matcher) spend(steps int) bool {
	if m.steps += steps; m.steps >= m.nextCheck {
		m.check()
	}
	return m.err == nil
}

func (m *Matcher) check() { m.err, m.nextCheck = m.ctx.Err(), m.steps+stepsPerCheck }

// startCandidate gives the next node that may be a match its free steps, and reports whether to go on.
func (m *Matcher) startCandidate() bool {
	m.freeUntil = m.steps + freeSteps
	return m.spend(1)
}

// costly reports whether the current candidate has used up its free steps.
func (m *Matcher) costly() bool { return m.steps > m.freeUntil }

// memo holds one test's answers: a position, or 1 for true and 0 for false.
type memo map[*html.Node]int32

// memoKey is a part of each test that keeps a memo. Its address identifies the test.
type memoKey struct {
	// scoped means that the answers depend on the root of the query.
	scoped bool
}

// recall returns a test's memo for reading. It is nil until something is recorded.
func (m *Matcher) recall(key *memoKey) memo {
	memos := m.memos
	if key.scoped {
		memos = m.scopedMemos
	}
	if memos == nil {
		return nil
	}
	return memos[key]
}

func (m *Matcher) record(key *memoKey, n *html.Node, answer int32) {
	memos := &m.scopedMemos
	if !key.scoped {
		memos = &m.memos
		m.kept++
	}
	if *memos == nil {
		*memos = map[*memoKey]memo{}
	}
	answers := (*memos)[key]
	if answers == nil {
		answers = memo{}
		(*memos)[key] = answers
	}
	answers[n] = answer
}

// following returns the node after n in document order, or nil if that is not below top.
func following(n, top *html.Node) *html.Node {
	if n.FirstChild != nil {
		return n.FirstChild
	}
	for ; n != top; n = n.Parent {
		if n.NextSibling != nil {
			return n.NextSibling
		}
	}
	return nil
}

// treeTop returns the top of the whole tree, which is normally a document.
func (m *Matcher) treeTop() *html.Node {
	if m.top == nil {
		for m.top = m.root; m.top.Parent != nil; {
			m.top = m.top.Parent
		}
	}
	return m.top
}
