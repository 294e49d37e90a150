package extract

import (
	"flag"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/net/html"

	"github.com/dogged-crawler/dogged/internal/testkit/need"
)

// rules are selectors, as a page's rules would use them.
type rules struct {
	tags, whole, inner []*Selector
	plan               *Plan // with the model that earlier pages have left
}

func rulesOf(tags, whole, inner string) (r rules) {
	compile := func(list string) (all []*Selector) {
		for source := range strings.SplitSeq(list, ";") {
			if s, _ := Compile(source); source == "TITLE" {
				all = append(all, Title)
			} else if source != "" {
				all = append(all, s)
			}
		}
		return all
	}
	r = rules{tags: compile(tags), whole: compile(whole), inner: compile(inner)}
	r.plan = NewPlan(r.tags, r.whole, r.inner)
	return r
}

// describe lists everything that the rules can extract from a page.
func (r rules) describe(d *Document) string {
	var seen []string
	for _, s := range r.tags {
		var tags []string
		for _, n := range s.All(d.Root()) { // the parser repeats a link that is left open, to no effect
			tag := fmt.Sprint(n.node.Data, slices.SortedFunc(slices.Values(n.node.Attr), func(a, b html.Attribute) int {
				return strings.Compare(a.Key, b.Key)
			}))
			if !slices.Contains(tags, tag) {
				tags = append(tags, tag)
			}
		}
		seen = append(seen, tags...)
	}
	for _, s := range r.whole {
		for _, n := range s.All(d.Root()) {
			seen = append(seen, n.HTML())
			for _, inner := range r.inner {
				seen = append(seen, fmt.Sprint(len(inner.All(n))))
			}
		}
	}
	return fmt.Sprint(strings.Join(seen, "\n"), d.Err())
}

// agrees reports whether the page could be skimmed, and fails the test if that changed anything.
func (r rules) agrees(t *testing.T, name, page string) bool {
	t.Helper()
	r.plan.failures.Store(0)
	quick := New(response("text/html; charset=utf-8", page))
	quick.Expect(r.plan)
	if quick.skimmed() == nil {
		return false
	}
	if got, want := r.describe(quick), r.describe(New(quick.response)); got != want {
		t.Fatalf("%v in %s:\nskimmed %.2000q\n parsed %.2000q", r, name, got, want)
	}
	return true
}

func TestASkimAgreesWithTheDOMOnRealPages(t *testing.T) {
	manual := need.PythonManual(t)
	all := []rules{
		rulesOf(`a[href], area[href];meta[name="viewport" i]`, "TITLE", ""),
		rulesOf("div.related a", "h1;dl.function;table.docutils", "dt;tr:nth-child(2);dd > p"),
		rulesOf("img;link[rel]", "div.admonition p;.highlight;#searchbox", "span"),
	}
	pages, skimmed := 0, 0
	err := filepath.WalkDir(manual, func(path string, _ fs.DirEntry, err error) error {
		if page, _ := os.ReadFile(path); strings.HasSuffix(path, ".html") && len(page) < 400_000 {
			pages++
			if all[pages%len(all)].agrees(t, path, string(page)) {
				skimmed++
			}
		}
		return err
	})
	t.Logf("%d of %d pages were skimmed", skimmed, pages)
	if err != nil || skimmed < pages/2 {
		t.Errorf("too few, or %v", err)
	}
}

var soupRules = []rules{
	rulesOf("a[href];.x", "TITLE", ""), rulesOf("", ".x", "b;li:first-child"),
	rulesOf("div > a", "p;h1", "span b"), rulesOf("br", "li;a;table", ""),
	rulesOf(".x :last-child", "span", "div :first-child"),
}

var soupTags = strings.Fields(`a a a b i nobr p p div div span ul li dl dd h1 h2 table tbody tr td caption col colgroup form button select option
	svg math mi foreignObject title script style textarea noscript template object br img input meta hr pre my-tag head body html frameset ruby rt image iframe xmp`)

// soup writes random markup that is mostly, but not always, well nested.
func soup(random *rand.Rand, out *strings.Builder, depth int) {
	for range random.IntN(5) {
		name := soupTags[random.IntN(len(soupTags))]
		switch random.IntN(16) {
		case 0:
			out.WriteString("</" + name + ">")
		case 1, 2, 3:
			out.WriteString([]string{
				"text", "\n", "<!-- <a href=c> -->", "<![CDATA[><a href=d>]]>", "&amp;\x00", "<table><tr><td>",
			}[random.IntN(6)])
		default:
			fmt.Fprintf(out, "<%s%s>", name, []string{
				"", "", " class=x", fmt.Sprint(" href=", out.Len()), " CLASS='y &#120;' xlink:href=l", " /",
			}[random.IntN(6)])
			if depth < 3 {
				soup(random, out, depth+1)
			}
			if random.IntN(8) > 0 {
				out.WriteString("</" + name + ">")
			}
		}
	}
}

func agreesOnSoup(t *testing.T, seed uint64) (skimmed int) {
	var page strings.Builder
	random := rand.New(rand.NewPCG(seed, 0))
	soup(random, &page, 0)
	if seed%4 == 0 { // a part that pages share, wherever the soup may have left it
		page.WriteString("</i>" + strings.Repeat(`<div class=x><a href=1>shared</a></div><p>text</p>`, 12+random.IntN(3)))
		soup(random, &page, 2)
	}
	for _, r := range soupRules {
		if r.agrees(t, fmt.Sprintf("%q", &page), page.String()) {
			skimmed++
		}
	}
	return skimmed
}

var soups = flag.Uint64("soups", 20_000, "how many random pages to skim")

func TestASkimAgreesWithTheDOMOnTagSoup(t *testing.T) {
	skimmed := uint64(0)
	for seed := range *soups {
		skimmed += uint64(agreesOnSoup(t, seed))
	}
	if skimmed < *soups {
		t.Errorf("only %d were skimmed", skimmed)
	}
}

func TestWhatRepeatsTheModelIsSkipped(t *testing.T) {
	r, shared := rulesOf("a", "h1", ""), strings.Repeat("<li><a href=1>a</a></li><h1>b</h1>", 50)
	r.agrees(t, "the model", "<title>one</title>"+shared)
	s := &skimmer{}
	n := r.plan.model.Load().skip(s, []byte(shared+"<p>"))
	if n < len(shared)-100 || len(s.tags) < 47 || !r.agrees(t, "another", "<title>other</title>"+shared+"<h1>c</h1>") {
		t.Errorf("%d of %d bytes were skipped, with %d tags", n, len(shared), len(s.tags))
	}
}

func TestARepeatIsNotSkippedWhereItWouldParseOtherwise(t *testing.T) {
	r, shared := rulesOf("", "h1", ""), "<div></div><h1>a</h1>"+strings.Repeat("<span>filler</span>", 50)
	if !r.agrees(t, "the model", "<div>"+shared) || r.plan.model.Load() == nil {
		t.Fatal("the first page left no model")
	}
	r.agrees(t, "a page with a <b> left open", "<p><b></p>"+shared) // to give up on the skim is right too
}

func FuzzSkim(f *testing.F) {
	f.Add(`<title>t</title><div class=x><ul><li><a href=1><b>x</b></a></li></ul></div><table><tr><td><p>y</p></td></tr></table><svg><path/></svg>`)
	f.Add(`<table><font size=2><tr><td>x</font></td></tr></table><div class=x>y</div>`)
	f.Add(`<svg><foreignObject><template></template></foreignObject></svg><a href=1></a>`)
	f.Add(`<div class=x><a href=1></a><span><b></b></span></div>`)
	f.Fuzz(func(t *testing.T, page string) {
		for _, r := range soupRules {
			r.agrees(t, fmt.Sprintf("%q", page), page)
		}
	})
}

func TestWhatCouldSeeOutOfACutHasNoPlan(t *testing.T) {
	for _, source := range []string{
		"h2 + p", "h2 ~ p", "li:first-child", "li:first-child a", "a:not(.x)", "div :has(a)",
		"body p", "*", "tr", "//a", "jsonld:Product", `a[title="x,y"]`, `.a\:b`,
	} {
		if rulesOf("", source, "").plan != nil {
			t.Errorf("%s has a plan", source)
		}
	}
	for _, source := range []string{"..", "h2 + div p", ":first-child > a", ":nth-child(3) a"} {
		if rulesOf("", "div", source).plan != nil {
			t.Errorf("%s inside a match has a plan", source)
		}
	}
}
