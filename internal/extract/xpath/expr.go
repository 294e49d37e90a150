package xpath

import (
	"math"
	"strconv"
	"strings"
)

// expr is a compiled part of an expression. Of each, text, number and boolean, it has the one that its kind names.
type expr struct {
	kind    kind
	uses    uses
	each    nodesFunc
	text    func(focus) string
	number  func(focus) float64
	boolean func(focus) bool

	// These are for sets of nodes.
	first        func(focus) (node, bool) // in document order
	last         func(focus) (node, bool) // nil unless it is quicker than a visit to every node
	count        func(focus) int
	single       bool // it has at most one node
	flat         bool // none of its nodes is inside another
	noAttributes bool
	ownOrder     bool // its order is not the document's, as after reverse()

	// These let the expression around this one take a shortcut.
	literal     bool
	call        string // the function's name, if it is a call with no arguments
	maxPosition int    // if not zero, it is a boolean that is false at every later position
}

// nodesFunc yields each node of a set once, and returns false if it was stopped. Unless ordered is set, any order will do.
type nodesFunc func(f focus, ordered bool, yield func(node) bool) bool

type kind uint8

const (
	nodeSet kind = iota
	text
	number
	boolean
)

func (k kind) String() string {
	return [...]string{"a set of nodes", "a string", "a number", "a boolean"}[k]
}

// uses says which parts of its focus an expression depends on.
type uses uint8

const (
	usesNode uses = 1 << iota
	usesPosition
	usesSize
	usesRoot
)

const whitespace = " \t\r\n"

var (
	contextNode = singleNode(usesNode, func(f focus) (node, bool) { return f.node, true })
	rootNode    = singleNode(usesRoot, func(f focus) (node, bool) { return node{Node: f.root}, true })
)

func singleNode(u uses, get func(focus) (node, bool)) *expr {
	x := nodesExpr(u, func(f focus, _ bool, yield func(node) bool) bool {
		n, found := get(f)
		return !found || yield(n)
	})
	x.first, x.single, x.flat = get, true, true
	return x
}

func nodesExpr(u uses, each nodesFunc) *expr {
	return &expr{
		kind: nodeSet, uses: u, each: each,
		first: func(f focus) (first node, found bool) {
			each(f, true, func(n node) bool { first, found = n, true; return false })
			return first, found
		},
		count: func(f focus) (count int) {
			each(f, false, func(node) bool { count++; return true })
			return count
		},
	}
}

func listExpr(u uses, list func(focus) []node) *expr {
	return nodesExpr(u, func(f focus, _ bool, yield func(node) bool) bool { return yieldAll(list(f), yield) })
}

func textExpr(get func(focus) string) *expr    { return &expr{kind: text, text: get} }
func numberExpr(get func(focus) float64) *expr { return &expr{kind: number, number: get} }
func booleanExpr(get func(focus) bool) *expr   { return &expr{kind: boolean, boolean: get} }

func textLiteral(s string) *expr {
	return &expr{kind: text, literal: true, text: func(focus) string { return s }}
}

func numberLiteral(n float64) *expr {
	return &expr{kind: number, literal: true, number: func(focus) float64 { return n }}
}

// using adds what the operands depend on to x.
func (x *expr) using(operands ...*expr) *expr {
	for _, operand := range operands {
		x.uses |= operand.uses
	}
	return x
}

// once makes get, which computes something from x, do so only once in an evaluation if x is the same for every node. That keeps
// a predicate such as [@href = //link/@href] from searching the page again for each candidate.
func once[T any](x *expr, get func(focus) T) func(focus) T {
	if x.uses != usesRoot {
		return get
	}
	key := new(byte)
	return func(f focus) T {
		if text, ok := f.cached[key].(string); ok {
			f.spend(len(text) / bytesPerVisit) // the caller is about to read it again
		}
		value, ok := f.cached[key].(T)
		if !ok {
			if value = get(f); f.cached == nil {
				f.cached = map[any]any{}
			}
			f.cached[key] = value
		}
		return value
	}
}

// head returns the first node in the order that each gives.
func (x *expr) head(f focus) (first node, found bool) {
	if x.ownOrder {
		x.each(f, true, func(n node) bool { first, found = n, true; return false })
		return first, found
	}
	return x.first(f)
}

// upTo returns the first nodes, at most limit of them.
func (x *expr) upTo(f focus, limit int) (nodes []node) {
	if limit > 1 {
		x.each(f, true, func(n node) bool { nodes = append(nodes, n); return len(nodes) < limit })
	} else if n, ok := x.head(f); ok {
		nodes = []node{n}
	}
	return nodes
}

func (x *expr) asString() func(focus) string {
	switch x.kind {
	case nodeSet:
		return once(x, func(f focus) string {
			if n, ok := x.first(f); ok {
				return f.stringValue(n)
			}
			return ""
		})
	case number:
		return once(x, func(f focus) string { return formatNumber(x.number(f)) })
	case boolean:
		return once(x, func(f focus) string { return strconv.FormatBool(x.boolean(f)) })
	default:
		return once(x, x.text)
	}
}

func (x *expr) asNumber() func(focus) float64 {
	switch x.kind {
	case number:
		return once(x, x.number)
	case boolean:
		return once(x, func(f focus) float64 {
			if x.boolean(f) {
				return 1
			}
			return 0
		})
	default:
		get := x.asString()
		return once(x, func(f focus) float64 { return parseNumber(get(f)) })
	}
}

func (x *expr) asBoolean() func(focus) bool {
	switch {
	case x.kind == boolean:
		return once(x, x.boolean)
	case x.kind == text:
		return once(x, func(f focus) bool { return x.text(f) != "" })
	case x.kind == number:
		return once(x, func(f focus) bool { n := x.number(f); return n != 0 && !math.IsNaN(n) })
	case x.single:
		return once(x, func(f focus) bool { _, found := x.first(f); return found })
	default:
		return once(x, func(f focus) bool { return !x.each(f, false, func(node) bool { return false }) })
	}
}

// asPredicate is like asBoolean, except that a number is compared with the position.
func (x *expr) asPredicate() func(focus) bool {
	if x.kind != number {
		return x.asBoolean()
	}
	get := x.asNumber()
	return func(f focus) bool { return get(f) == float64(f.position) }
}

// lastAccepted returns a position after which x, as a predicate, is sure to be false, and needs to see no more nodes.
func (x *expr) lastAccepted() int {
	switch {
	case x.kind == number && x.literal:
		return positionUpTo(x.number(focus{}))
	case x.maxPosition > 0 && x.uses&usesSize == 0:
		return x.maxPosition
	}
	return math.MaxInt
}

func positionUpTo(n float64) int { return int(max(1, min(n, math.MaxInt32))) }

// parseNumber reads digits with an optional point and minus sign. Anything else is NaN, even 1e3 or +1.
func parseNumber(s string) float64 {
	s = strings.Trim(s, whitespace)
	if unsigned := strings.TrimPrefix(s, "-"); unsigned == "" || numberLength(unsigned) != len(unsigned) {
		return math.NaN()
	}
	n, _ := strconv.ParseFloat(s, 64) // a number that is too large becomes infinity
	return n
}

// numberLength returns the length of the number that s starts with, or 0.
func numberLength(s string) int {
	const digits = "0123456789"
	rest := strings.TrimLeft(strings.TrimPrefix(strings.TrimLeft(s, digits), "."), digits)
	if length := len(s) - len(rest); s[:length] != "." {
		return length
	}
	return 0
}

func formatNumber(n float64) string {
	switch {
	case n == 0: // also for negative zero
		return "0"
	case math.IsInf(n, 1):
		return "Infinity"
	case math.IsInf(n, -1):
		return "-Infinity"
	}
	return strconv.FormatFloat(n, 'f', -1, 64)
}
