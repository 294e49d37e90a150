package css

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// buildTree returns a document with a body that has count elements, each with a text. They are nested, or else siblings.
func buildTree(count int, nested bool, name func(i int) string) *html.Node {
	document, parent := &html.Node{Type: html.DocumentNode}, &html.Node{Type: html.ElementNode, Data: "body", DataAtom: atom.Body}
	document.AppendChild(parent)
	for i := range count {
		n := &html.Node{Type: html.ElementNode, Data: name(i), DataAtom: atom.Lookup([]byte(name(i)))}
		n.AppendChild(&html.Node{Type: html.TextNode, Data: "Text"})
		if parent.AppendChild(n); nested {
			parent = n
		}
	}
	return document
}

func divs(int) string { return "div" }

// Work is counted in the matcher's steps, so the test does not depend on the machine's speed.
func TestWorkGrowsNoFasterThanTheTree(t *testing.T) {
	const size = 10_000
	wide, deep := buildTree(size, false, divs), buildTree(size, true, divs)
	varied := buildTree(size, false, func(i int) string { return fmt.Sprint("x-", i) })
	for _, c := range []struct {
		tree     *html.Node
		selector string
		fromEach bool // whether to look for the first match from each element, as an item's field does
		want     int
	}{
		{wide, "div:nth-child(odd)", false, size / 2},
		{wide, "div:nth-last-child(9000)", false, 1},
		{wide, "div:nth-child(2n of :nth-last-child(2n of div))", false, size / 4},
		{varied, "body > :last-of-type", false, size},
		{wide, "p ~ div ~ div ~ div", false, 0},
		{wide, ":first-child ~ div", false, size - 1},
		{wide, "div:has(~ p)", false, 0},
		{wide, "div:has(~ :last-child)", false, size - 1},
		{wide, "body:has(> p) > div", false, 0},
		{wide, "body:has(div:last-child) > div", false, size},
		{wide, "body:containsOwn(x) > div", false, 0},
		{wide, "body:contains(y) div", false, 0},
		{wide, "body:matches(y) div", false, 0},
		{wide, "div:nth-child(odd)::text", true, size / 2},
		{wide, "+ div", true, size - 1},
		{wide, "~ div", true, size - 1},
		{wide, "+ p", true, 0},
		{wide, ":scope:is(:first-child ~ :scope) + div", true, size - 2},
		{wide, "p ~ p::text", true, 0},
		{deep, "p div div div div", false, 0},
		{deep, "body div > div div", false, size - 2},
		{deep, "div:has(p)", false, 0},
		{deep, "div:has(div div p)", false, 0},
		{deep, "div:has(:not(:has(*)))", false, size - 1},
		{deep, "div:has(p) div", false, 0},
		{deep, "div:not(p :not(p :not(p *)))", false, size},
		{deep, "div:contains(textt)", false, size - 1},
		{deep, "div:lang(en)", false, 0},
		{deep, "body ::text", false, size},
		{deep, "body div", true, size - 1},
		{deep, "> p", true, 0},
		{deep, "div div::text", true, size - 1},
		{buildTree(40, true, divs), "p" + strings.Repeat(" div", 20), false, 0},
	} {
		const maxSteps = 2 * freeSteps * size
		// The context ends when the steps are used up, so a failure takes no longer than a success.
		m := NewMatcher(t.Context(), false)
		m.ctx = stepLimit{t.Context(), m, maxSteps}
		s, got := mustCompile(t, c.selector), 0
		count := func(Match) bool { got++; return !c.fromEach }
		var err error
		if c.fromEach {
			for n := c.tree.FirstChild.FirstChild; n != nil && err == nil; n = following(n, c.tree) {
				if n.Type == html.ElementNode {
					err = m.Find(s, n, count)
				}
			}
		} else {
			err = m.Find(s, c.tree, count)
		}
		if err != nil || got != c.want {
			t.Errorf("%s: got %d matches in %d steps, and %v; want %d", c.selector, got, m.steps, err, c.want)
		}
	}
}

// stepLimit is a context that ends once a matcher has taken some steps.
type stepLimit struct {
	context.Context
	matcher *Matcher
	steps   int
}

func (l stepLimit) Err() error {
	if l.matcher.steps > l.steps {
		return context.DeadlineExceeded
	}
	return nil
}

func TestAnswersThatDependOnTheScopeAreNotKept(t *testing.T) {
	const size = 4 * freeSteps
	tree, m := buildTree(size, true, divs), NewMatcher(t.Context(), false)
	body := tree.FirstChild
	for _, source := range []string{"body:scope div", "body:is(:scope) div", "body:has(> :is(:scope > *)) div", "body div::text"} {
		s := mustCompile(t, source)
		if fromBody, fromChild := findAll(t, m, s, body), findAll(t, m, s, body.LastChild); len(fromBody) != size || fromChild != nil {
			t.Errorf("%s: got %d matches from the body, and %d from its child", source, len(fromBody), len(fromChild))
		}
	}
}

func TestLongWorkStopsWithTheContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	tree := buildTree(10_000, true, divs)
	for _, source := range []string{"div:matches(y)", "div:not(:has(div))", "body:not(:contains(text))", "p div"} {
		m := NewMatcher(ctx, false)
		err := m.Find(mustCompile(t, source), tree, func(Match) bool {
			t.Errorf("%s: a search that was cut short gave a match", source)
			return false
		})
		if !errors.Is(err, context.Canceled) || m.steps > 4*stepsPerCheck {
			t.Errorf("%s: got %v after %d steps", source, err, m.steps)
		}
	}
}

func TestSearchesThatFindNothingStopWithTheContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	tree, s, m := buildTree(1000, true, divs), mustCompile(t, "video"), NewMatcher(ctx, false)
	for range 100 {
		if m.Find(s, tree, func(Match) bool { return true }) != nil {
			return
		}
	}
	t.Error("no search was stopped")
}

var pageFields = []string{"title", "h1", `meta[name="description"]`, "h2", "a[href]"}

func TestAnOrdinaryQueryAllocatesNothing(t *testing.T) {
	document, m := parseHTML(t, readFile(t, "testdata/page.html")), NewMatcher(t.Context(), false)
	for _, source := range append([]string{"#main .card > p b", "li:nth-child(odd)", "p:has(> img)", "h1 ::text"}, pageFields...) {
		s := mustCompile(t, source)
		if n := testing.AllocsPerRun(5, func() { _ = m.Find(s, document, func(Match) bool { return true }) }); n != 0 {
			t.Errorf("%s: %v allocations", source, n)
		}
	}
}
