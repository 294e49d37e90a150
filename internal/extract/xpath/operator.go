package xpath

import (
	"cmp"
	"math"
)

// precedence is higher for the binary operators that bind more tightly.
var precedence = map[string]int{
	"or": 1, "and": 2, "=": 3, "!=": 3, "<": 4, "<=": 4, ">": 4, ">=": 4, "+": 5, "-": 5, "*": 6, "div": 6, "mod": 6,
}

var arithmetic = map[string]func(a, b float64) float64{
	"+":   func(a, b float64) float64 { return a + b },
	"-":   func(a, b float64) float64 { return a - b },
	"*":   func(a, b float64) float64 { return a * b },
	"div": func(a, b float64) float64 { return a / b },
	"mod": math.Mod,
}

var comparisons = map[string]func(a, b float64) bool{
	"=":  func(a, b float64) bool { return a == b },
	"!=": func(a, b float64) bool { return a != b },
	"<":  func(a, b float64) bool { return a < b },
	"<=": func(a, b float64) bool { return a <= b },
	">":  func(a, b float64) bool { return a > b },
	">=": func(a, b float64) bool { return a >= b },
}

// mirrored has the comparison that means the same when its operands change places.
var mirrored = map[string]string{"=": "=", "!=": "!=", "<": ">", "<=": ">=", ">": "<", ">=": "<="}

func binary(operator string, left, right *expr) *expr {
	if apply := arithmetic[operator]; apply != nil {
		a, b := left.asNumber(), right.asNumber()
		return numberExpr(func(f focus) float64 { return apply(a(f), b(f)) }).using(left, right)
	}
	if comparisons[operator] != nil {
		return comparison(operator, left, right).using(left, right)
	}
	a, b := left.asBoolean(), right.asBoolean()
	if operator == "or" {
		x := booleanExpr(func(f focus) bool { return a(f) || b(f) })
		if left.maxPosition > 0 && right.maxPosition > 0 {
			x.maxPosition = max(left.maxPosition, right.maxPosition)
		}
		return x.using(left, right)
	}
	x := booleanExpr(func(f focus) bool { return a(f) && b(f) })
	x.maxPosition = cmp.Or(left.maxPosition, right.maxPosition)
	return x.using(left, right)
}

// comparison follows section 3.4 of the standard.
func comparison(operator string, left, right *expr) *expr {
	// A literal goes on the right, and a set of nodes on the left. Of two sets, one that is the same for every node goes on the
	// right, where it is cached.
	if left.literal || right.kind == nodeSet && (left.kind != nodeSet || left.uses == usesRoot) {
		operator, left, right = mirrored[operator], right, left
	}
	isEquality, wantEqual, holds := operator == "=" || operator == "!=", operator == "=", comparisons[operator]
	switch {
	case left.kind == nodeSet && right.kind != boolean:
		return booleanExpr(compareNodes(operator, left, right))
	case left.kind == nodeSet || isEquality && (left.kind == boolean || right.kind == boolean):
		left, right = booleanExpr(left.asBoolean()), booleanExpr(right.asBoolean())
	case isEquality && (left.call == "name" || left.call == "local-name") && right.literal && right.kind == text:
		return booleanExpr(compareName(left.text, right.text(focus{}), wantEqual))
	case isEquality && left.kind == text && right.kind == text:
		a, b := left.asString(), right.asString()
		return booleanExpr(func(f focus) bool { return (a(f) == b(f)) == wantEqual })
	}
	a, b := left.asNumber(), right.asNumber()
	x := booleanExpr(func(f focus) bool { return holds(a(f), b(f)) })
	if left.call == "position" && right.literal && right.kind == number {
		switch n := right.number(focus{}); operator {
		case "=", "<=":
			x.maxPosition = positionUpTo(n)
		case "<":
			x.maxPosition = positionUpTo(math.Ceil(n) - 1)
		}
	}
	return x
}

// compareName lets name()="pubdate" and local-name()="dc:creator" find in XML what the steps pubdate and dc:creator find, as
// they would if the XML were read as HTML.
func compareName(nameOf func(focus) string, name string, wantEqual bool) func(focus) bool {
	test := nameTest(name)
	return func(f focus) bool {
		equal := nameOf(f) == name ||
			f.tree.XML && test.kind == named && test.spells(f.evaluation, f.node.Node, f.nameOf(f.node), f.node.attr != 0)
		return equal == wantEqual
	}
}

// compareNodes is true if the comparison holds for any node on the left, and any on the right.
func compareNodes(operator string, left, right *expr) func(focus) bool {
	isEquality, wantEqual, holds := operator == "=" || operator == "!=", operator == "=", comparisons[operator]
	switch {
	case isEquality && right.kind == text:
		return some(left, right.asString(), func(a, b string) bool { return (a == b) == wantEqual })
	case isEquality && right.kind == nodeSet:
		return some(left, once(right, right.stringValues), func(a string, all map[string]bool) bool {
			if wantEqual {
				return all[a]
			}
			return len(all) > 1 || len(all) == 1 && !all[a]
		})
	}
	bound := right.asNumber()
	if right.kind == nodeSet { // it is enough to try the largest number for <, and the smallest for >
		bound = once(right, func(f focus) float64 {
			best := math.NaN()
			right.each(f, false, func(n node) bool {
				if value := parseNumber(f.stringValue(n)); math.IsNaN(best) || holds(best, value) {
					best = value
				}
				return true
			})
			return best
		})
	}
	return some(left, bound, func(a string, b float64) bool { return holds(parseNumber(a), b) })
}

// some is true if the text of any of the nodes stands in a relation to the operand.
func some[T any](nodes *expr, operand func(focus) T, holds func(string, T) bool) func(focus) bool {
	if nodes.single {
		return func(f focus) bool {
			n, found := nodes.first(f)
			return found && holds(f.stringValue(n), operand(f))
		}
	}
	return func(f focus) bool {
		value := operand(f)
		return !nodes.each(f, false, func(n node) bool { return !holds(f.stringValue(n), value) })
	}
}

// stringValues returns the distinct texts of a set of nodes.
func (x *expr) stringValues(f focus) map[string]bool {
	all, size := map[string]bool{}, 0
	x.each(f, false, func(n node) bool {
		if value := f.stringValue(n); !all[value] {
			all[value] = true
			size += len(value)
		}
		return f.fits(size)
	})
	return all
}
