package markup

import (
	"strconv"
	"strings"
	"unicode"
)

// GitHubSlug is the anchor that GitHub gives a heading.
func GitHubSlug(title string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r == ' ':
			return '-'
		case r == '-' || unicode.In(r, unicode.L, unicode.M, unicode.Nd, unicode.Nl, unicode.Pc):
			return unicode.ToLower(r)
		}
		return -1
	}, title)
}

// Slugs numbers the anchors of headings that repeat: with the separator "-", the second "usage" becomes "usage-1".
type Slugs struct {
	Separator string
	repeats   map[string]int
}

// Unique returns the slug, with a number if it has been returned before.
func (s *Slugs) Unique(slug string) string {
	if s.repeats == nil {
		s.repeats = map[string]int{}
	}
	name := slug
	for _, taken := s.repeats[name]; taken; _, taken = s.repeats[name] {
		s.repeats[slug]++
		name = slug + s.Separator + strconv.Itoa(s.repeats[slug])
	}
	s.repeats[name] = 0
	return name
}
