package css

import (
	"math/rand/v2"
	"strings"
)

// generator makes seeded random pages and selectors. They use few names, so that selectors often match, and the pages are
// deep or wide enough for the matcher to use its memos.
type generator struct{ *rand.Rand }

func newGenerator() generator { return generator{rand.New(rand.NewPCG(1, 2))} }

func (g generator) oneOf(choices ...string) string { return choices[g.IntN(len(choices))] }

// page returns 500 elements, each of which is the parent of the next with the probability nesting.
func (g generator) page(nesting float64) string {
	var page strings.Builder
	var open []string
	page.WriteString("<!doctype html>")
	for range 500 {
		tag := g.oneOf("div", "div", "span", "x-y")
		page.WriteString("<" + tag + g.oneOf("", "", " class=a", " class='b a'") + ">" + g.oneOf("", "t", "<!---->", "Uv"))
		if g.IntN(100) == 0 {
			page.WriteString("<hr>")
		}
		open = append(open, tag)
		for closing := g.Float64() > nesting; closing && len(open) > 0; closing = g.Float64() < 0.2 {
			page.WriteString("</" + open[len(open)-1] + ">")
			open = open[:len(open)-1]
		}
	}
	return page.String()
}

// selector returns a complex selector with brackets up to a depth. Browsers do not allow one :has() inside another.
func (g generator) selector(depth int, mayHave bool) string {
	s := g.compound(depth, mayHave)
	for range g.IntN(3) {
		s += g.oneOf(" ", " ", " > ", " + ", " ~ ") + g.compound(depth, mayHave)
	}
	return s
}

func (g generator) compound(depth int, mayHave bool) string {
	s := g.oneOf("*", "*", "div", "div", "span", "x-y", "hr")
	switch choice := g.IntN(10); {
	case choice < 3:
		return s + g.oneOf(".a", ".b", ":last-child", ":first-of-type", ":nth-child(3n+1)", ":nth-last-of-type(even)")
	case choice < 5 && depth > 0:
		return s + g.oneOf(":is(", ":not(", ":not(:scope > *, ", ":nth-child(odd of ") + g.selector(depth-1, mayHave) + ")"
	case choice < 7 && depth > 0 && mayHave:
		return s + ":has(" + g.oneOf("", "> ", "+ ", "~ ") + g.selector(depth-1, false) + ")"
	}
	return s
}
