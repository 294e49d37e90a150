package robots

import (
	"slices"
	"testing"
)

// No input may cause a panic or disallow /robots.txt itself, and the style of line ending must not matter.
func FuzzParse(f *testing.F) {
	f.Add([]byte("\uFEFFUser-agent: *\nDisallow: /a*b$\nAllow: /a%2Fb\nCrawl-delay: 1.5"), "/a/b")
	f.Fuzz(func(t *testing.T, body []byte, path string) {
		rules, other := Parse(body, "dogged"), slices.Clone(body)
		for i, c := range other {
			if c == '\n' {
				other[i] = '\r'
			}
		}
		if rules.Delay < 0 || !rules.Allows("/robots.txt") || rules.Allows("/"+path) != Parse(other, "dogged").Allows("/"+path) {
			t.Errorf("%+v", rules)
		}
	})
}
