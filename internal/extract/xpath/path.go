package xpath

import (
	"math"
	"slices"

	"golang.org/x/net/html"
)

// step is one step of a path, such as following-sibling::tr[td][1].
type step struct {
	axis axis
	test nodeTest
	// filters are the predicates before the first that needs a position. They can judge each node by itself.
	filters []func(focus) bool
	// positional are the other predicates. The first of them accepts no node past position limit.
	positional []func(focus) bool
	limit      int
	fromEnd    bool // the first positional predicate was [last()], and has become [1] on the reversed axis
	uses       uses
	// mayBeImplied marks a step through html or body. On XML that has no such element, it stays at the document, so that
	// /html/body/rss and //body//item work as they would if the XML were read as HTML.
	mayBeImplied bool
}

func newStep(a axis, test nodeTest, predicates []*expr) *step {
	s := &step{axis: a, test: test}
	for _, p := range predicates {
		s.uses |= p.uses & usesRoot
		switch {
		case len(s.positional) > 0:
			s.positional = append(s.positional, p.asPredicate())
		case p.call == "last":
			s.positional, s.limit, s.fromEnd = append(s.positional, numberLiteral(1).asPredicate()), 1, true
		case p.kind == number || p.uses&(usesPosition|usesSize) != 0:
			s.positional, s.limit = append(s.positional, p.asPredicate()), p.lastAccepted()
		default:
			s.filters = append(s.filters, p.asBoolean())
		}
	}
	return s
}

func (s *step) hasPredicates() bool { return len(s.filters)+len(s.positional) > 0 }

// from yields the nodes that the step selects from one node.
func (s *step) from(e *evaluation, n node, ordered bool, yield func(node) bool) bool {
	if s.mayBeImplied && e.tree.XML && n.Type == html.DocumentNode && !e.has(spelling{name: s.test.name, anyCase: true}) {
		return yield(n)
	}
	if len(s.positional) == 0 {
		return s.walk(e, n, !ordered && s.axis.isReverse(), yield)
	}
	nodes := make([]node, 0, 4)
	backward := s.axis.isReverse() != s.fromEnd
	s.walk(e, n, backward, func(n node) bool {
		nodes = append(nodes, n)
		return len(nodes) < s.limit
	})
	if nodes = keep(e, nodes, s.positional); backward {
		slices.Reverse(nodes)
	}
	return e.err == nil && yieldAll(nodes, yield)
}

// keep applies predicates to nodes, in place.
func keep(e *evaluation, nodes []node, predicates []func(focus) bool) []node {
	for _, holds := range predicates {
		kept := nodes[:0]
		for i, n := range nodes {
			if e.spend(1) && holds(focus{e, n, i + 1, len(nodes)}) {
				kept = append(kept, n)
			}
		}
		nodes = kept
	}
	return nodes
}

// path returns the expression that takes steps from the nodes of input.
func path(input *expr, steps []*step) *expr {
	if input.ownOrder && len(steps) > 0 {
		return forEach(input, path(contextNode, steps))
	}
	for i := 0; i < len(steps); i++ {
		s := steps[i]
		if s.test.kind == anyNode && !s.hasPredicates() {
			if s.axis == self {
				continue
			}
			// //a[@href] needs one walk, as descendant::a[@href]. That would change the meaning of //a[1].
			if s.axis == descendantOrSelf && i+1 < len(steps) && steps[i+1].axis == child && len(steps[i+1].positional) == 0 {
				i++
				s = steps[i]
				s.axis = descendant
			}
		}
		input = s.after(input)
		s.mayBeImplied = (s.test.name == "html" || s.test.name == "body") && (s.axis == child || s.axis == descendant) &&
			!s.hasPredicates() && i+1 < len(steps)
	}
	return input
}

// after returns the expression that takes the step from each node of input. Whenever the axis allows it, the nodes come out
// in order and without repeats by themselves, and so need not be collected.
func (s *step) after(input *expr) *expr {
	var each nodesFunc
	plain := len(s.positional) == 0
	switch {
	case input.single:
		each = func(f focus, ordered bool, yield func(node) bool) bool {
			n, ok := input.first(f)
			return !ok || s.from(f.evaluation, n, ordered, yield)
		}
	case s.axis <= child:
		each = func(f focus, ordered bool, yield func(node) bool) bool {
			if s.axis == child && ordered && !input.flat {
				return s.bySubtree(f, input, yield)
			}
			return input.each(f, ordered, func(n node) bool { return s.from(f.evaluation, n, ordered, yield) })
		}
	case plain && (s.axis == descendant || s.axis == descendantOrSelf && input.noAttributes):
		each = func(f focus, _ bool, yield func(node) bool) bool { return s.fromOutermost(f, input, yield) }
	case s.axis.isDownward():
		each = func(f focus, _ bool, yield func(node) bool) bool { return s.bySubtree(f, input, yield) }
	case plain && s.axis == preceding: // what precedes any of the nodes precedes the last
		each = func(f focus, ordered bool, yield func(node) bool) bool {
			var last node
			input.each(f, true, func(n node) bool { last = n; return true })
			return last.Node == nil || s.from(f.evaluation, last, ordered, yield)
		}
	default:
		each = sorted(func(f focus, yield func(node) bool) bool { return s.withoutRepeats(f, input, yield) })
	}
	x := nodesExpr(input.uses|s.uses, each)
	x.single = input.single && (s.axis == self || s.axis == parent || s.axis == attribute && s.test.kind == named || s.limit == 1)
	x.flat = x.single || s.axis == attribute || input.flat && (s.axis == self || s.axis == child)
	x.noAttributes = s.axis != attribute && (!s.axis.includesSelf() || s.test.kind != anyNode || input.noAttributes)
	if input.single {
		s.addShortcuts(x, input)
	}
	return x
}

// addShortcuts gives x, which is the step from a single node, quick ways to its first and last nodes and its count.
func (s *step) addShortcuts(x, input *expr) {
	x.first = func(f focus) (first node, found bool) {
		if n, ok := input.first(f); ok {
			s.from(f.evaluation, n, true, func(n node) bool { first, found = n, true; return false })
		}
		return first, found
	}
	if input == contextNode && s.axis == attribute && s.test.kind == named && !s.hasPredicates() {
		x.first = func(f focus) (node, bool) { return s.test.attributeOf(f.evaluation, f.node) }
	}
	if len(s.positional) == 0 {
		x.last = func(f focus) (last node, found bool) {
			if n, ok := input.first(f); ok {
				s.walk(f.evaluation, n, true, func(n node) bool { last, found = n, true; return false })
			}
			return last, found
		}
		x.count = func(f focus) int {
			if n, ok := input.first(f); ok {
				return s.count(f.evaluation, n)
			}
			return 0
		}
	}
}

// fromOutermost skips the nodes of input that are inside another, since their descendants have been yielded.
func (s *step) fromOutermost(f focus, input *expr, yield func(node) bool) bool {
	var outer *html.Node
	return input.each(f, true, func(n node) bool {
		if n.attr != 0 || outer != nil && !input.flat && f.contains(outer, n.Node) {
			return true
		}
		outer = n.Node
		return s.from(f.evaluation, n, true, yield)
	})
}

// bySubtree takes a downward step from nodes that may be inside each other. It holds back what it finds inside one node until
// the input has left that node, and sorts only if several nodes there had results.
func (s *step) bySubtree(f focus, input *expr, yield func(node) bool) bool {
	var (
		outer       *html.Node
		held, found []node
		sorted      int // how many of held are known to be in order
	)
	release := func() bool {
		if sorted < len(held) {
			held = f.sort(held)
		}
		return yieldAll(held, yield)
	}
	return input.each(f, true, func(n node) bool {
		found = found[:0]
		if !s.from(f.evaluation, n, true, func(n node) bool { found = append(found, n); return true }) {
			return false
		}
		switch {
		case len(found) == 0:
		case outer != nil && f.contains(outer, n.Node):
			if held = append(held, found...); s.axis != child && len(held) > 2*sorted { // repeats must not pile up
				held = f.sort(held)
				sorted = len(held)
			}
		case !release():
			return false
		default:
			outer, held, found, sorted = n.Node, found, held, len(found)
		}
		return true
	}) && release()
}

// withoutRepeats takes a step that leads up or sideways, in no particular order. Unless positions matter, a walk can end at
// a node that an earlier walk found, since that one went on from there.
func (s *step) withoutRepeats(f focus, input *expr, yield func(node) bool) bool {
	seen, goOn := map[node]bool{}, true
	return input.each(f, false, func(n node) bool {
		s.from(f.evaluation, n, false, func(n node) bool {
			if seen[n] {
				return len(s.positional) > 0
			}
			seen[n] = true
			goOn = yield(n)
			return goOn
		})
		return goOn
	})
}

// sorted puts the nodes of a source that has no repeats in document order, if that is asked for.
func sorted(unordered func(focus, func(node) bool) bool) nodesFunc {
	return func(f focus, ordered bool, yield func(node) bool) bool {
		if !ordered {
			return unordered(f, yield)
		}
		var nodes []node
		return unordered(f, func(n node) bool { nodes = append(nodes, n); return true }) && yieldAll(f.sort(nodes), yield)
	}
}

// forEach evaluates inner on each node of input, and yields the nodes that are new. They keep input's own order, if it has one.
func forEach(input, inner *expr) *expr {
	each := func(f focus, yield func(node) bool) bool {
		seen := map[node]bool{}
		return input.each(f, true, func(n node) bool {
			return inner.each(focus{f.evaluation, n, 1, 1}, true, func(n node) bool {
				repeated := seen[n]
				seen[n] = true
				return repeated || yield(n)
			})
		})
	}
	uses := input.uses | inner.uses&usesRoot
	if !input.ownOrder {
		return nodesExpr(uses, sorted(each))
	}
	x := nodesExpr(uses, func(f focus, _ bool, yield func(node) bool) bool { return each(f, yield) })
	x.ownOrder = true
	return x
}

// filtered applies predicates to a whole expression, as in (//a)[2].
func filtered(input *expr, predicates []*expr) *expr {
	if predicates[0].call == "last" && input.last != nil {
		input = singleNode(input.uses, input.last)
	}
	uses, limit := input.uses, predicates[0].lastAccepted()
	var tests []func(focus) bool
	for _, p := range predicates {
		uses |= p.uses & usesRoot
		tests = append(tests, p.asPredicate())
	}
	x := listExpr(uses, func(f focus) []node { return keep(f.evaluation, input.upTo(f, limit), tests) })
	x.single, x.flat, x.noAttributes = input.single || limit == 1, input.flat, input.noAttributes
	x.ownOrder = input.ownOrder && !x.single
	return x
}

func union(a, b *expr) *expr {
	x := listExpr(a.uses|b.uses, func(f focus) []node {
		return f.sort(append(a.upTo(f, math.MaxInt), b.upTo(f, math.MaxInt)...))
	})
	x.noAttributes = a.noAttributes && b.noAttributes
	if !a.ownOrder && !b.ownOrder {
		x.first = func(f focus) (node, bool) {
			m, inA := a.first(f)
			n, inB := b.first(f)
			if inA && (!inB || f.compare(m, n) < 0) {
				return m, true
			}
			return n, inB
		}
	}
	return x
}

func yieldAll(nodes []node, yield func(node) bool) bool {
	for _, n := range nodes {
		if !yield(n) {
			return false
		}
	}
	return true
}
