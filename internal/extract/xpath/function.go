package xpath

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/html"
)

// function is one that expressions can call. If its only argument is left out, that is the context node.
type function struct {
	least, most int  // arguments
	needsNodes  bool // as each argument
	build       builder
}

// builder returns a new expression for a call.
type builder func(args []*expr) (*expr, error)

const many = math.MaxInt

func (fn function) arity() string {
	switch {
	case fn.most == many:
		return fmt.Sprintf("%d or more arguments", fn.least)
	case fn.least < fn.most:
		return fmt.Sprintf("%d or %d arguments", fn.least, fn.most)
	case fn.most == 1:
		return "1 argument"
	}
	return fmt.Sprintf("%d arguments", fn.most)
}

var functions = map[string]function{
	// XPath 1.0, in the order of its section 4
	"last":             {0, 0, false, ofFocus(usesSize, func(f focus) float64 { return float64(f.size) })},
	"position":         {0, 0, false, ofFocus(usesPosition, func(f focus) float64 { return float64(f.position) })},
	"count":            {1, 1, true, count},
	"id":               {1, 1, false, id},
	"local-name":       {0, 1, true, ofFirstNode((*evaluation).localNameOf)},
	"namespace-uri":    {0, 1, true, ofFirstNode((*evaluation).namespaceOf)},
	"name":             {0, 1, true, ofFirstNode((*evaluation).nameOf)},
	"string":           {0, 1, false, ofString(textExpr, func(s string) string { return s })},
	"concat":           {2, many, false, concat},
	"starts-with":      {2, 2, false, ofStrings(booleanExpr, strings.HasPrefix)},
	"contains":         {2, 2, false, ofStrings(booleanExpr, strings.Contains)},
	"substring-before": {2, 2, false, ofStrings(textExpr, substringBefore)},
	"substring-after":  {2, 2, false, ofStrings(textExpr, substringAfter)},
	"substring":        {2, 3, false, substring},
	"string-length":    {0, 1, false, ofString(numberExpr, func(s string) float64 { return float64(utf8.RuneCountInString(s)) })},
	"normalize-space":  {0, 1, false, ofString(textExpr, normalizeSpace)},
	"translate":        {3, 3, false, translate},
	"boolean":          {1, 1, false, ofBoolean(true)},
	"not":              {1, 1, false, ofBoolean(false)},
	"true":             {0, 0, false, constant(true)},
	"false":            {0, 0, false, constant(false)},
	"lang":             {1, 1, false, lang},
	"number":           {0, 1, false, ofNumber(func(n float64) float64 { return n })},
	"sum":              {1, 1, false, sum},
	"floor":            {1, 1, false, ofNumber(math.Floor)},
	"ceiling":          {1, 1, false, ofNumber(math.Ceil)},
	"round":            {1, 1, false, ofNumber(round)},

	// XPath 2.0
	"ends-with":   {2, 2, false, ofStrings(booleanExpr, strings.HasSuffix)},
	"lower-case":  {1, 1, false, ofString(textExpr, strings.ToLower)},
	"upper-case":  {1, 1, false, ofString(textExpr, strings.ToUpper)},
	"string-join": {2, 2, false, stringJoin},
	"reverse":     {1, 1, true, reverse},
	"matches":     {2, 2, false, matches},
	"replace":     {3, 3, false, replace},

	// Scrapy
	"has-class":         {1, many, false, hasClass},
	"re:test":           {2, 3, false, reTest},
	"re:match":          {2, 3, false, reMatch},
	"re:replace":        {3, 4, false, reReplace},
	"set:difference":    {2, 2, true, byMembership(false)},
	"set:intersection":  {2, 2, true, byMembership(true)},
	"set:has-same-node": {2, 2, true, hasSameNode},
	"set:distinct":      {1, 1, true, distinct},
	"set:leading":       {2, 2, true, beside(func(nodes []node, i int) []node { return nodes[:i] })},
	"set:trailing":      {2, 2, true, beside(func(nodes []node, i int) []node { return nodes[i+1:] })},
}

func ofFocus(u uses, get func(focus) float64) builder {
	return func([]*expr) (*expr, error) { return &expr{kind: number, uses: u, number: get}, nil }
}

func constant(value bool) builder {
	return func([]*expr) (*expr, error) { return booleanExpr(func(focus) bool { return value }), nil }
}

func ofBoolean(want bool) builder {
	return func(args []*expr) (*expr, error) {
		get := args[0].asBoolean()
		return booleanExpr(func(f focus) bool { return get(f) == want }), nil
	}
}

func ofNumber(apply func(float64) float64) builder {
	return func(args []*expr) (*expr, error) {
		get := args[0].asNumber()
		return numberExpr(func(f focus) float64 { return apply(get(f)) }), nil
	}
}

func ofString[T any](wrap func(func(focus) T) *expr, apply func(string) T) builder {
	return func(args []*expr) (*expr, error) {
		get := args[0].asString()
		return wrap(func(f focus) T { return apply(get(f)) }), nil
	}
}

func ofStrings[T any](wrap func(func(focus) T) *expr, apply func(a, b string) T) builder {
	return func(args []*expr) (*expr, error) {
		a, b := args[0].asString(), args[1].asString()
		return wrap(func(f focus) T { return apply(a(f), b(f)) }), nil
	}
}

func ofFirstNode(apply func(*evaluation, node) string) builder {
	return func(args []*expr) (*expr, error) {
		return textExpr(func(f focus) string {
			if n, ok := args[0].first(f); ok {
				return apply(f.evaluation, n)
			}
			return ""
		}), nil
	}
}

func count(args []*expr) (*expr, error) {
	return numberExpr(func(f focus) float64 { return float64(args[0].count(f)) }), nil
}

// eachString yields the text of each node of x, or else x itself as a string.
func (x *expr) eachString() func(f focus, yield func(string) bool) {
	if x.kind == nodeSet {
		return func(f focus, yield func(string) bool) {
			x.each(f, true, func(n node) bool { return yield(f.stringValue(n)) })
		}
	}
	get := x.asString()
	return func(f focus, yield func(string) bool) { yield(get(f)) }
}

func id(args []*expr) (*expr, error) {
	each := args[0].eachString()
	return nodesExpr(0, sorted(func(f focus, yield func(node) bool) bool {
		seen, goOn := map[*html.Node]bool{nil: true}, true
		each(f, func(ids string) bool {
			for id := range strings.FieldsFuncSeq(ids, isSpace) {
				if element := f.elementByID(id); goOn && !seen[element] {
					seen[element], goOn = true, yield(node{Node: element})
				}
			}
			return goOn
		})
		return goOn
	})), nil
}

func sum(args []*expr) (*expr, error) {
	each := args[0].eachString()
	return numberExpr(func(f focus) (total float64) {
		each(f, func(s string) bool { total += parseNumber(s); return true })
		return total
	}), nil
}

// round takes a half upward, and keeps the sign of a zero.
func round(n float64) float64 {
	rounded := math.Floor(n)
	if n-rounded >= 0.5 {
		rounded++
	}
	return math.Copysign(rounded, n)
}

func lang(args []*expr) (*expr, error) {
	get, test := args[0].asString(), nameTest("xml:lang")
	return booleanExpr(func(f focus) bool {
		for n := f.node.Node; n != nil && f.spend(1); n = n.Parent {
			if a, ok := test.attributeOf(f.evaluation, node{Node: n}); ok {
				return strings.HasPrefix(strings.ToLower(a.attribute().Val)+"-", strings.ToLower(get(f))+"-")
			}
		}
		return false
	}).using(contextNode), nil
}

func reverse(args []*expr) (*expr, error) {
	x := listExpr(0, func(f focus) []node {
		nodes := args[0].upTo(f, many)
		slices.Reverse(nodes)
		return nodes
	})
	x.ownOrder, x.first = true, args[0].first
	return x, nil
}
