package xpath

import (
	"context"
	"errors"
	"strings"
	"testing"

	"golang.org/x/net/html"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/extract/htmlparse"
	"github.com/dogged-crawler/dogged/internal/extract/xmlparse"
	"github.com/dogged-crawler/dogged/internal/testkit/realpages"
)

type page struct {
	root *html.Node
	tree *Tree
}

func parseHTML(t testing.TB, markup string) *page {
	parsed, err := htmlparse.Parse(t.Context(), markup, htmlparse.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return &page{parsed.Root, &Tree{}}
}

func parsePage(t testing.TB, markup string) *page {
	if !strings.HasPrefix(markup, "<?xml") {
		return parseHTML(t, markup)
	}
	parsed, err := xmlparse.Parse(t.Context(), markup, xmlparse.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return &page{parsed.Root, &Tree{XML: true}}
}

func mustCompile(t testing.TB, source string) *Expr {
	t.Helper()
	x, err := Compile(source)
	if err != nil {
		t.Fatalf("%s: %v", source, err)
	}
	return x
}

// values returns the text of each match, joined by bars.
func (p *page) values(ctx context.Context, x *Expr, from *html.Node, onlyFirst bool) (string, error) {
	var all []string
	err := x.Evaluate(ctx, p.tree, from, onlyFirst, func(n *html.Node, value string) {
		if n != nil {
			value = start(context.Background(), p.tree, n).textOf(node{Node: n})
		}
		all = append(all, value)
	})
	return strings.Join(all, "|"), err
}

func (p *page) elements(t testing.TB, source string) (all []*html.Node) {
	if err := mustCompile(t, source).Evaluate(t.Context(), p.tree, p.root, false, func(n *html.Node, _ string) {
		all = append(all, n)
	}); err != nil {
		t.Fatal(err)
	}
	return all
}

func (p *page) check(t *testing.T, from *html.Node, cases map[string]string) {
	t.Helper()
	for source, want := range cases {
		x := mustCompile(t, source)
		if got, err := p.values(t.Context(), x, from, false); got != want || err != nil {
			t.Errorf("%s: got %q, %v; want %q", source, got, err, want)
		}
		first, _, _ := strings.Cut(want, "|")
		if got, err := p.values(t.Context(), x, from, true); got != first || err != nil {
			t.Errorf("%s: the first is %q, %v; want %q", source, got, err, first)
		}
	}
}

func TestBeyondTheStandard(t *testing.T) {
	p := parseHTML(t, shop+`<svg><use xlink:href="#a"/><use xlink:href="#b" href="#c"/><clipPath>c</clipPath></svg><o:p>o</o:p>`)
	p.check(t, p.root, map[string]string{
		`//td[matches(., "^[A-C]")]`:                     "Assam|Chai",
		`replace("a-b", "(\w)-(\w)", "$2x$1$$")`:         "bxa$",
		`replace("ab", "(?P<n>a)", "${n}$10$0")`:         "aa0ab",
		`re:replace("a-b", "-", "+")`:                    "a+b",
		`fn:lower-case("ÉA")`:                            "éa",
		`upper-case("éa")`:                               "ÉA",
		`//a[ends-with(@href, "2")]`:                     "2.5",
		`string-join(//dd, ", ")`:                        "1, 2, 3",
		`string-join(reverse(//dd), "")`:                 "321",
		`string-join("a", ",")`:                          "a",
		`reverse(//dd)`:                                  "3|2|1",
		`reverse(//dd)[1]`:                               "3",
		`reverse(//a)/@href`:                             "/4|/2|/1",
		`reverse(//dt) | //h2`:                           "Prices|A|B",
		`//dl/(dd, dt)`:                                  "A|1|2|B|3",
		`//tr/(th[1] | td[1])/text()`:                    "Name|Assam|日本茶|Chai",
		`//dd/.[. > 1]`:                                  "2|3",
		`//td/..[@class]/td[1]`:                          "Assam|Chai",
		`sum(3)`:                                         "3",
		`1000000 * 1000000 * 1000000 * 1000`:             "1000000000000000000000",
		`1 div 3`:                                        "0.3333333333333333",
		`//svg/use/@href`:                                "#a|#c",
		`//use/@xlink:href`:                              "#a|#b",
		`//clipPath | //o:p`:                             "c|o",
		`concat(name(//h1), namespace-uri(//svg))`:       "h1http://www.w3.org/2000/svg",
		`count(/node()) + count(//h1/preceding::html/*)`: "1",
	})
}

// scrapyCases have the results that parsel 1.11 gives on scrapyPage, except that it writes false as 0.
var scrapyCases = map[string]string{
	`//p[has-class("a")]`:                                         "Größe 42|x\u00a0٣\n",
	`//p[has-class("b", "a")]`:                                    "Größe 42",
	`//p[has-class("a b")]`:                                       "Größe 42",
	`//p[has-class("A")]`:                                         "",
	`//p[re:test(@class, "^AB", "i")]`:                            "$5, $6",
	`//p[re:test(., "^\w+ \d{,2}$")]`:                             "Größe 42",
	`//p[re:test(., "x\s\d$")]`:                                   "x\u00a0٣\n",
	`//p[re:test(., "x[\u00a0]\d\Z")]`:                            "",
	`//p[re:test(@class, //i[1])]`:                                "$5, $6",
	`re:match(//p, "(\w+) (x)?(\d+)")`:                            "Größe 42|Größe||42",
	`re:match(//p[2], "\$\d", "g")`:                               "$5|$6",
	`re:match(//p[2], "(\$)(\d),?", "g")[2]/text()`:               "$6",
	`string(re:match(//p, "none"))`:                               "",
	`re:replace(//p[2], "\$(\d)", "", "\1$")`:                     "5$, $6",
	`re:replace(//p[2], "\$(?P<n>\d)", "g", "\g<n>0")`:            "50, 60",
	`re:replace(//p, "[\W\d]", "g", "")`:                          "Größe",
	`re:replace(//p, "[^\W\dG]", "gi", "\\")`:                     `G\\\\ 42`,
	`set:difference(//i, //i[2])`:                                 "ab|ab",
	`set:intersection(//i, //*[. = "ab"])`:                        "ab|ab",
	`set:distinct(//i)`:                                           "ab|c",
	`set:leading(//i, //i[3])`:                                    "ab|c",
	`set:trailing(//i, //i[1])`:                                   "c|ab",
	`set:trailing(//i, //p)`:                                      "",
	`set:has-same-node(//i, //p) or set:has-same-node(//i, //no)`: "false",
}

const scrapyPage = "<p class=' a\n\tb'>Größe 42</p><p class=ab>$5, $6</p><p class=a>x\u00a0٣\n</p><i>ab</i><i>c</i><i>ab</i>"

func TestScrapyFunctions(t *testing.T) {
	p := parseHTML(t, scrapyPage)
	p.check(t, p.root, scrapyCases)
}

func TestAMatchIsTheRoot(t *testing.T) {
	p := parseHTML(t, shop)
	p.check(t, p.elements(t, "//div[@id='d2']")[0], map[string]string{
		"//a": "2.5|3", "/b": "2", "//div": "3", "../a": "1|x", "following::b": "-4", "//a[. = //b]": "2.5", "count(//a)": "2",
	})
}

func TestRefusalsNameTheCause(t *testing.T) {
	for source, want := range map[string]string{
		"//h2]":                          `"]" at character 5`,
		"//a[":                           "it ends where",
		"//é[@a='b]":                     "quote at character 8",
		"//a[@id=$id]":                   "$id",
		"//a/namespace::*":               "namespace axis",
		"//h1::text":                     "/text()",
		"tokenize(., ',')":               "tokenize()",
		"str:replace(., 'a', 'b')":       "str:replace()",
		"//a/string()":                   "string() cannot be a step",
		"contains(.)":                    "contains() takes 2 arguments, not 1",
		"count('a')":                     "count() needs a set of nodes, not a string",
		"matches(., '(')":                "missing closing )",
		"re:test(., 'a(?=b)')":           "(?=",
		`re:test(., '(a)\1')`:            `\1`,
		"re:test(., 'a', 's')":           `flags "s"`,
		`re:replace(., 'a', 'g')`:        "replacement is missing",
		`re:replace(., 'a', '', '\1')`:   `\1 in the replacement`,
		strings.Repeat("(", 1000) + "/a": "more than 200 deep",
	} {
		if _, err := Compile(source); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.50s: got %v, want %q", source, err, want)
		}
	}
	p := parseHTML(t, "<p>(")
	if _, err := p.values(t.Context(), mustCompile(t, "//p[matches(., .)]"), p.root, false); err == nil {
		t.Error("a bad pattern from the page gave no error")
	}
}

// meter is a context that ends after it has been asked a number of times, which an evaluation does every few thousand nodes.
type meter struct {
	context.Context
	left int
}

func (m *meter) Err() error {
	if m.left--; m.left < 0 {
		return context.Canceled
	}
	return nil
}

const rows = 10_000

func longTable(t testing.TB) *page {
	row := "<tr><td><a href=/x>x</a></td></tr>"
	return parseHTML(t, "<h2>Top</h2><table><tr class=h><th>H</th></tr>"+strings.Repeat(row, rows)+"</table><h3>End</h3>")
}

func TestLongTablesTakeLinearWork(t *testing.T) {
	p := longTable(t)
	for source, want := range map[string]int{
		"//a/@href": rows, "//tr[last()]": 1, "//tr/following-sibling::tr[1]": rows, "//tr/following-sibling::tr": rows,
		"//a/preceding::h2[1]": 1, "//a/preceding::a": rows - 1, "//a/following::a": rows - 1, "//a/ancestor::*": 2*rows + 4,
		"//tr[preceding-sibling::tr/td]": rows - 1, "//a[. = //td]": rows, "//a[count(//a) > 1]": rows, "//td | //a": 2 * rows,
		"//tr/preceding-sibling::tr[position() < 3]": rows, "//tr[count(preceding-sibling::tr) = 7]": 1, "//*//a": rows,
	} {
		got := 0
		err := mustCompile(t, source).Evaluate(&meter{t.Context(), 1000}, &Tree{}, p.root, false, func(*html.Node, string) { got++ })
		if got != want || err != nil {
			t.Errorf("%s: got %d matches, %v; want %d", source, got, err, want)
		}
	}
	// An item's fields are evaluated on each row by itself.
	all := p.elements(t, "//tr[td]")
	for source, want := range map[string]string{
		"preceding::h2[1]": "Top", "following::h3": "End", "preceding-sibling::tr[@class='h'][1]": "H", "preceding-sibling::tr": "H",
		"../tr[last()]": "x", "ancestor::body//h3": "End", "count(preceding-sibling::tr)": "10000", "count(preceding::*)": "30001",
		"preceding-sibling::tr[last()]": "H", "(preceding::tr)[last()]": "x",
	} {
		x, work, got := mustCompile(t, source), 0, ""
		for _, row := range all {
			ctx := &meter{t.Context(), 100}
			got, _ = p.values(ctx, x, row, true)
			if work += 100 - ctx.left; work > 1000 {
				t.Fatalf("%s takes too much work", source)
			}
		}
		if got != want {
			t.Errorf("%s: got %q, want %q", source, got, want)
		}
	}
}

func TestTheFirstMatchEndsTheSearch(t *testing.T) {
	p := longTable(t)
	for source, want := range map[string]string{
		"//h2": "Top", "//a/@href": "/x", "//td/a/text()": "x", "(//a)[2]": "x", "//th | //a": "H",
	} {
		if got, err := p.values(&meter{t.Context(), 0}, mustCompile(t, source), p.root, true); got != want || err != nil {
			t.Errorf("%s: got %q, %v; want %q", source, got, err, want)
		}
	}
}

func TestLongWorkStops(t *testing.T) {
	p := longTable(t)
	for _, source := range []string{
		"//tr[following::a[following::a[position() < 0 - last()]]]", "//tr[string(..) = 'x']", "//tr[sum(../tr) > 0]",
	} {
		if _, err := p.values(&meter{t.Context(), 50}, mustCompile(t, source), p.root, false); !errors.Is(err, context.Canceled) {
			t.Errorf("%s: got %v", source, err)
		}
	}
}

func TestWhatAnExpressionBuildsIsBounded(t *testing.T) {
	p := parseHTML(t, "<p>"+strings.Repeat("x", 300_000)+"</p>"+strings.Repeat("<i></i>", 1000))
	for _, source := range []string{
		"string-join(//i, //p)", "replace(//p, 'x', substring(//p, 1, 1000))", "re:match(//p, '.', 'g')", "matches('a', //p)",
	} {
		_, err := p.values(t.Context(), mustCompile(t, source), p.root, false)
		if _, ok := errors.AsType[crawl.LimitError](err); !ok {
			t.Errorf("%s: got %v", source, err)
		}
	}
}

func FuzzEvaluate(f *testing.F) {
	for _, source := range handWritten {
		f.Add(source)
	}
	for source := range scrapyCases {
		f.Add(source)
	}
	f.Add("(re:match('a', 'a')/text() | //a)/following::*/preceding::node()[1]")
	pages := []*page{parsePage(f, shop), parsePage(f, catalog)}
	f.Fuzz(func(t *testing.T, source string) {
		x, err := Compile(source)
		if err != nil {
			return
		}
		for _, p := range pages {
			all, err := p.values(&meter{t.Context(), 100}, x, p.root, false)
			first, firstErr := p.values(&meter{t.Context(), 100}, x, p.root, true)
			if err == nil && firstErr == nil && !strings.HasPrefix(all, first) && !strings.Contains(source, "re:match") {
				t.Errorf("the first is %q, but all are %q", first, all)
			}
		}
	})
}

func BenchmarkUsualFields(b *testing.B) {
	var pages []*page
	for _, body := range realpages.Web(b) {
		if pages = append(pages, parseHTML(b, string(body))); len(pages) == 100 {
			break
		}
	}
	var fields []*Expr
	for _, source := range []string{"//title", "//h1", `//meta[@name="description"]/@content`, "//h2", "//a/@href"} {
		fields = append(fields, mustCompile(b, source))
	}
	for i := 0; b.Loop(); i++ {
		tree := &Tree{}
		for j, x := range fields {
			if err := x.Evaluate(b.Context(), tree, pages[i%len(pages)].root, j < 3, func(*html.Node, string) {}); err != nil {
				b.Fatal(err)
			}
		}
	}
}
