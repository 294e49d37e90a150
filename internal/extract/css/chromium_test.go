package css

import (
	"context"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/net/html"

	"github.com/dogged-crawler/dogged/internal/testkit/chromium"
	"github.com/dogged-crawler/dogged/internal/testkit/need"
	"github.com/dogged-crawler/dogged/internal/testkit/realpages"
)

var realPageCount = flag.Int("pages", 2, "how many real pages of each collection to read")

// standardSelectors returns selectors that mean the same here as in a browser.
func standardSelectors(t testing.TB) []string {
	return strings.Split(strings.TrimSpace(readFile(t, "testdata/selectors.txt")), "\n")
}

func readFile(t testing.TB, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

type namedPage struct{ name, markup string }

// manualPages returns pages from all over Python's manual.
func manualPages(t testing.TB) (pages []namedPage) {
	paths, _ := filepath.Glob(need.PythonManual(t) + "/*/*.html")
	count := min(*realPageCount, len(paths))
	for i := range count {
		path := paths[i*len(paths)/count]
		pages = append(pages, namedPage{path, readFile(t, path)})
	}
	return pages
}

// realPages returns the first pages of the collection in DOGGED_TEST_DATA.
func realPages(t testing.TB) (pages []namedPage) {
	for name, body := range realpages.Web(t) {
		pages = append(pages, namedPage{name, strings.TrimPrefix(strings.ToValidUTF8(string(body), "?"), "\uFEFF")})
		if len(pages) == *realPageCount {
			break
		}
	}
	return pages
}

// queryScript runs selectors on a page, from the document (-1) and from some elements, all of which are known by their
// number in document order. DOMParser loads nothing and runs no script. Two deliberate differences are taken out of the page
// first: the content of a template becomes its children, and an attribute such as xlink:href also counts as href.
const queryScript = `(markup, selectors, roots) => {
	const page = new DOMParser().parseFromString(markup, "text/html"), all = [], outline = [];
	const visit = (e, parent) => {
		const number = all.push(e) - 1;
		outline.push(parent + " " + e.localName);
		if (e instanceof HTMLTemplateElement) e.append(e.content);
		for (const a of [...Reflect.get(Element.prototype, "attributes", e)]) {
			if (a.prefix && !e.hasAttribute(a.localName)) e.setAttribute(a.localName, a.value);
		}
		for (const child of Reflect.get(Element.prototype, "children", e)) visit(child, number);
	};
	visit(page.documentElement, -1);
	const numbers = new Map(all.map((e, i) => [e, i]));
	const matches = roots.map(root => selectors.map(s => Array.from((all[root] ?? page).querySelectorAll(s), e => numbers.get(e)).join(" ")));
	return {outline, matches};
}`

// compareWithChromium compares each selector's matches, from the document and from up to maxRoots elements. It returns the
// number of queries and of matches, which are 0 if the two parsers build different trees.
func compareWithChromium(tab context.Context, t *testing.T, page namedPage, sources []string, maxRoots int) (queries, matches int) {
	document := parseHTML(t, page.markup)
	numbers := map[*html.Node]int{document: -1}
	var elements []*html.Node
	var outline []string
	for n := range document.Descendants() {
		if n.Type == html.ElementNode {
			numbers[n], elements = len(elements), append(elements, n)
			outline = append(outline, fmt.Sprint(numbers[n.Parent], " ", n.Data))
		}
	}
	roots, rootNumbers := []*html.Node{document}, []int{-1}
	for i := 0; i < len(elements); i += 1 + len(elements)/maxRoots {
		root := elements[i]
		if len(elements) > maxRoots && root.Parent != document {
			root = root.Parent // most elements are leaves
		}
		roots, rootNumbers = append(roots, root), append(rootNumbers, numbers[root])
	}
	theirs := chromium.Call[struct {
		Outline []string   `json:"outline"`
		Matches [][]string `json:"matches"`
	}](tab, t, queryScript, page.markup, sources, rootNumbers)
	if !slices.Equal(outline, theirs.Outline) {
		t.Logf("%s is left out, because Chromium parses it differently", page.name)
		return 0, 0
	}
	m := NewMatcher(t.Context(), false)
	for i, source := range sources {
		selector := mustCompile(t, source)
		for r, root := range roots {
			var found []int
			for _, match := range findAll(t, m, selector, root) {
				found = append(found, numbers[match.Element])
			}
			queries, matches = queries+1, matches+len(found)
			if got, want := strings.Trim(fmt.Sprint(found), "[]"), theirs.Matches[r][i]; got != want {
				t.Errorf("%s: %s from element %d:\n  dogged: %.200s\nChromium: %.200s", page.name, source, rootNumbers[r], got, want)
				break
			}
		}
	}
	return queries, matches
}

func TestSelectorsMatchAsInChromium(t *testing.T) {
	tab, selectors := chromium.Tab(t), standardSelectors(t)
	compare := func(t *testing.T, pages []namedPage, selectors []string, maxRoots int) {
		var compared, queries, matches int
		for _, page := range pages {
			q, m := compareWithChromium(tab, t, page, selectors, maxRoots)
			compared, queries, matches = compared+min(q, 1), queries+q, matches+m
		}
		if compared <= len(pages)/2 {
			t.Errorf("only %d of %d pages were compared", compared, len(pages))
		}
		t.Logf("%d selectors on %d of %d pages: %d queries, %d matches", len(selectors), compared, len(pages), queries, matches)
	}
	t.Run("written", func(t *testing.T) {
		compare(t, []namedPage{{"page.html", readFile(t, "testdata/page.html")}}, selectors, 1000)
	})
	t.Run("random", func(t *testing.T) {
		g := newGenerator()
		selectors := make([]string, 150)
		for i := range selectors {
			selectors[i] = g.selector(2, true)
		}
		compare(t, []namedPage{{"deep", g.page(0.55)}, {"wide", g.page(0.05)}, {"mixed", g.page(0.4)}}, selectors, 6)
	})
	t.Run("manual", func(t *testing.T) { compare(t, manualPages(t), selectors, 8) })
	t.Run("real", func(t *testing.T) { compare(t, realPages(t), selectors, 8) })
}
