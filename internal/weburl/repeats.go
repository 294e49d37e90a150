package weburl

import (
	"regexp"
	"strings"
)

// These say how many parts may repeat an earlier part before a URL may grow no further. Real queries repeat more than real
// paths do, because sign-in and tracking links nest several URLs.
const (
	MaxPathRepeats  = 7
	maxQueryRepeats = 20
)

// Repetition measures how much a URL repeats itself. The parts of a path are its segments, and the parts of a query lie
// between /, ?, & and ;. So /a/b/a/b has two repeats, and so has ?next=/in/now%3Fnext%3D/in.
type Repetition struct{ path, query partCounts }

type partCounts struct{ parts, repeats int }

// RepetitionOf measures u.
func RepetitionOf(u URL) Repetition {
	path, query, _ := strings.Cut(u.PathAndQuery(), "?")
	isSeparator := func(c rune) bool { return c == '/' || c == '?' || c == '&' || c == ';' }
	return Repetition{
		countParts(path[1:], func(text string) []string { return strings.Split(text, "/") }),
		countParts(query, func(text string) []string { return strings.FieldsFunc(text, isSeparator) }),
	}
}

// nestedEscape matches an escape that may have been escaped again, as %2F becomes %252F when its URL is put in a query.
var nestedEscape = regexp.MustCompile(`%(?:25)*[0-9A-Fa-f]{2}`)

func countParts(text string, split func(string) []string) partCounts {
	// Some URLs grow only by being escaped once more on every page, so each further time counts as a repeated part.
	again := 0
	if strings.Contains(text, "%") {
		text = nestedEscape.ReplaceAllStringFunc(text, func(escape string) string {
			again = max(again, (len(escape)-len("%2F"))/2)
			return Unescape("%" + escape[len(escape)-2:])
		})
	}
	parts, distinct := split(text), map[string]bool{}
	for _, part := range parts {
		distinct[part] = true
	}
	return partCounts{len(parts) + again, len(parts) - len(distinct) + again}
}

// GrowsInto reports whether a link takes a page with this repetition further into a trap: the page is at a limit, and the
// link is longer and repeats more. A URL that merely has many equal parts, such as /list/0/0/0/0/0/0/0/0/0, is no trap.
func (r Repetition) GrowsInto(link URL) bool {
	pathFull, queryFull := r.path.repeats >= MaxPathRepeats, r.query.repeats >= maxQueryRepeats
	if !pathFull && !queryFull {
		return false
	}
	next := RepetitionOf(link)
	return pathFull && next.path.exceeds(r.path) || queryFull && next.query.exceeds(r.query)
}

func (c partCounts) exceeds(other partCounts) bool {
	return c.parts > other.parts && c.repeats > other.repeats
}
