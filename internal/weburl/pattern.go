package weburl

import (
	"errors"
	"slices"
	"strings"
)

// Pattern names a family of URLs more narrowly than a glob can. In http://a.test/cal/*/*?view=list, each * stands for one
// number, identifier with a digit in it, or English name of a month.
//
// A pattern that ends in *&* is for facets. http://a.test/shop?in=toys&*&* matches the URLs with that path whose query has
// in=toys and at least two more filters. For facets in the path, http://a.test/shop/** matches the paths that have at least
// three more segments.
type Pattern string

const anyFilters, anySegments = "*&*", "**"

// ParsePattern checks a pattern that a user typed.
func ParsePattern(text string) (Pattern, error) {
	if !HasScheme(text) {
		return "", errors.New("give a pattern as `status` shows it, such as 'https://example.com/calendar/*/*'")
	}
	return Pattern(text), nil
}

// Match reports whether u belongs to the family.
func (p Pattern) Match(u URL) bool {
	if !strings.HasPrefix(string(p), u.Origin()) {
		return false
	}
	if folder, ok := strings.CutSuffix(string(p), "/"+anySegments); ok {
		folder += "/"
		return strings.HasPrefix(string(u), folder) && len(segmentsOf(u)) >= len(segmentsOf(URL(folder)))+3
	}
	fixed, isFacets := strings.CutSuffix(string(p), anyFilters)
	if !isFacets {
		return patternOf(u) == p
	}
	path, query, _ := strings.Cut(fixed, "?")
	wanted, filters := splitFilters(query), filtersOf(u)
	return len(filters) >= len(wanted)+2 && string(patternOf(withoutQuery(u))) == path &&
		!slices.ContainsFunc(wanted, func(filter string) bool { return !slices.Contains(filters, filter) })
}

func segmentsOf(u URL) []string {
	return strings.FieldsFunc(u.Path(), func(c rune) bool { return c == '/' })
}

func withoutQuery(u URL) URL {
	before, _, _ := strings.Cut(string(u), "?")
	return URL(before)
}

// patternOf returns u with a * for each word that varies. A word such as page12 keeps its letters.
func patternOf(u URL) Pattern {
	rest := u.PathAndQuery()
	out := append(make([]byte, 0, len(u)), u.Origin()...)
	for rest != "" {
		letters := lengthWhile(rest, isLetter)
		digits := lengthWhile(rest[letters:], isDigit)
		n := lengthWhile(rest, func(c byte) bool { return isLetter(c) || isDigit(c) })
		switch {
		case rest[0] == '%': // the digits of an escape are no number
			n = min(len("%2F"), len(rest))
			out = append(out, rest[:n]...)
		case n == 0:
			n = 1
			out = append(out, rest[0])
		case n == letters && !isMonth(rest[:n]):
			out = append(out, rest[:n]...)
		case digits > 0 && n == letters+digits:
			out = append(append(out, rest[:letters]...), '*')
		default:
			out = append(out, '*')
		}
		rest = rest[n:]
	}
	return Pattern(out)
}

func isLetter(c byte) bool { return 'a' <= c|0x20 && c|0x20 <= 'z' }
func isDigit(c byte) bool  { return '0' <= c && c <= '9' }

func lengthWhile(s string, is func(byte) bool) (n int) {
	for n < len(s) && is(s[n]) {
		n++
	}
	return n
}

var months = strings.Fields("january february march april may june july august september october november december")

func isMonth(word string) bool {
	return slices.ContainsFunc(months, func(month string) bool {
		return strings.EqualFold(word, month) || strings.EqualFold(word, month[:3])
	})
}

func filtersOf(u URL) []string {
	_, query, _ := strings.Cut(string(u), "?")
	return splitFilters(query)
}

var listSeparators = strings.NewReplacer("%2C", ",", "%2c", ",", "%7C", ",", "%7c", ",", "|", ",")

// splitFilters returns the parameters of a query, with one for each value of a list: a=1,2 gives a=1 and a=2.
func splitFilters(query string) (filters []string) {
	for pair := range strings.SplitSeq(query, "&") {
		name, values, _ := strings.Cut(pair, "=")
		for value := range strings.SplitSeq(listSeparators.Replace(values), ",") {
			if pair != "" {
				filters = append(filters, name+"="+value)
			}
		}
	}
	return filters
}
