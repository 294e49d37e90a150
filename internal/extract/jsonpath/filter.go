package jsonpath

import (
	"cmp"
	"regexp"
	"regexp/syntax"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/tidwall/gjson"
)

type (
	// test is a compiled logical expression.
	test func(e *evaluation, current value) bool
	// operand is a compiled literal, singular query or function. It returns JSON, or "" for what the RFC calls Nothing.
	operand func(e *evaluation, current value) string
)

// nodes is all that a filter needs to know of a query's matches.
type nodes struct {
	first string
	count int
}

// run counts a query's matches, and stops at enough of them.
func (e *evaluation) run(q *query, current value, enough int) nodes {
	found, cached := e.absolute[q]
	if cached {
		return found
	}
	if !q.relative {
		current = root
	}
	e.walk(q.segments, current, func(v value) bool {
		found.first = cmp.Or(found.first, e.text(v))
		found.count++
		return found.count < enough
	})
	if !q.relative {
		if e.absolute == nil {
			e.absolute = map[*query]nodes{}
		}
		e.absolute[q] = found
	}
	return found
}

// valueOf returns the operand for a query's match, which is Nothing unless there is exactly one.
func valueOf(q *query) operand {
	return func(e *evaluation, current value) string {
		if found := e.run(q, current, 2); found.count == 1 {
			return found.first
		}
		return ""
	}
}

func lengthOf(argument operand) operand {
	return func(e *evaluation, current value) string {
		json := argument(e, current)
		if !e.spend(len(json)) || json == "" {
			return ""
		}
		switch json[0] {
		case '"':
			return strconv.Itoa(utf8.RuneCountInString(gjson.Parse(json).Str))
		case '[', '{':
			return strconv.Itoa(newEvaluation(e.ctx, json).length(root))
		}
		return ""
	}
}

func comparison(left operand, operator string, right operand) test {
	return func(e *evaluation, current value) bool {
		a, b := left(e, current), right(e, current)
		switch operator {
		case "==":
			return e.equal(a, b)
		case "!=":
			return !e.equal(a, b)
		case ">", ">=":
			a, b = b, a
		}
		order, ordered := e.compare(a, b)
		return ordered && order < 0 || len(operator) == 2 && e.equal(a, b)
	}
}

func isNumber(json string) bool {
	return json != "" && (json[0] == '-' || '0' <= json[0] && json[0] <= '9')
}

// compare orders two numbers or two strings.
func (e *evaluation) compare(a, b string) (order int, ordered bool) {
	switch {
	case isNumber(a) && isNumber(b):
		return compareNumbers(a, b), e.spend(len(a) + len(b))
	case strings.HasPrefix(a, `"`) && strings.HasPrefix(b, `"`):
		return strings.Compare(gjson.Parse(a).Str, gjson.Parse(b).Str), e.spend(len(a) + len(b))
	}
	return 0, false
}

// compareNumbers tells integers apart by their digits, since two long ids may be the same float64.
func compareNumbers(a, b string) int {
	x, _ := strconv.ParseFloat(a, 64)
	y, _ := strconv.ParseFloat(b, 64)
	if x != y || x == 0 || strings.ContainsAny(a, ".eE") || strings.ContainsAny(b, ".eE") {
		return cmp.Compare(x, y)
	}
	if x < 0 {
		a, b = b, a
	}
	return cmp.Or(len(a)-len(b), strings.Compare(a, b))
}

func (e *evaluation) equal(a, b string) bool {
	if order, ordered := e.compare(a, b); ordered {
		return order == 0
	}
	if a == "" || b == "" || a[0] != b[0] || a[0] != '[' && a[0] != '{' || !e.spend(copyCost*(len(a)+len(b))) {
		return a == b
	}
	x, y := membersOf(a), membersOf(b)
	for name, member := range x {
		if !e.equal(member, y[name]) {
			return false
		}
	}
	return len(x) == len(y)
}

// membersOf returns the members of an object by name, or those of an array by index.
func membersOf(json string) map[string]string {
	members := map[string]string{}
	gjson.Parse(json).ForEach(func(key, member gjson.Result) bool {
		members[key.String()] = member.Raw
		return true
	})
	return members
}

// matches returns the test for match(), which takes the whole text, or for search().
func matches(text operand, pattern term, whole bool) (test, error) {
	var fixed *regexp.Regexp
	if strings.HasPrefix(pattern.literal, `"`) {
		var err error
		if fixed, err = compileRegexp(gjson.Parse(pattern.literal).Str, whole); err != nil {
			return nil, err
		}
	}
	return func(e *evaluation, current value) bool {
		subject, re := gjson.Parse(text(e, current)), fixed
		cost := len(subject.Raw)
		if re == nil {
			source := gjson.Parse(pattern.operand(e, current))
			if source.Type != gjson.String || !e.spend(matchCost*len(source.Raw)) {
				return false
			}
			re, _ = compileRegexp(source.Str, whole) // the RFC says that a bad pattern matches nothing
			cost *= len(source.Raw)
		}
		return re != nil && subject.Type == gjson.String && e.spend(cost) && re.MatchString(subject.Str)
	}, nil
}

// compileRegexp compiles an I-Regexp (RFC 9485). That is a subset of Go's syntax, except that a dot does not match CR.
func compileRegexp(source string, whole bool) (*regexp.Regexp, error) {
	tree, err := syntax.Parse(source, syntax.Perl)
	if err != nil {
		return nil, err
	}
	narrowDots(tree)
	if whole {
		return regexp.Compile(`\A(?:` + tree.String() + `)\z`)
	}
	return regexp.Compile(tree.String())
}

func narrowDots(tree *syntax.Regexp) {
	if tree.Op == syntax.OpAnyCharNotNL {
		tree.Op, tree.Rune = syntax.OpCharClass, []rune{0, '\n' - 1, '\n' + 1, '\r' - 1, '\r' + 1, utf8.MaxRune}
	}
	for _, sub := range tree.Sub {
		narrowDots(sub)
	}
}
