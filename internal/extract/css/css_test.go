package css

import (
	"cmp"
	"slices"
	"strings"
	"testing"

	"github.com/andybalholm/cascadia"
	"golang.org/x/net/html"

	"github.com/dogged-crawler/dogged/internal/extract/htmlparse"
)

func parseHTML(t testing.TB, markup string) *html.Node {
	t.Helper()
	tree, err := htmlparse.Parse(t.Context(), markup, htmlparse.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return tree.Root
}

func mustCompile(t testing.TB, source string) *Selector {
	t.Helper()
	s, err := Compile(source)
	if err != nil {
		t.Fatalf("%s: %v", source, err)
	}
	return s
}

func findAll(t testing.TB, m *Matcher, s *Selector, root *html.Node) (all []Match) {
	t.Helper()
	if err := m.Find(s, root, func(match Match) bool { all = append(all, match); return true }); err != nil {
		t.Fatal(err)
	}
	return all
}

// queryCase is a selector, the element to start from if that is not the document, and the results joined by "|". An element is
// shown as its ID, or else its name.
type queryCase struct{ from, selector, want string }

func checkCases(t *testing.T, document *html.Node, xml bool, cases []queryCase) {
	t.Helper()
	m := NewMatcher(t.Context(), xml)
	for _, c := range cases {
		root := document
		if c.from != "" {
			root = findAll(t, m, mustCompile(t, c.from), document)[0].Element
		}
		var got []string
		for _, match := range findAll(t, m, mustCompile(t, c.selector), root) {
			if match.Element != nil {
				id, _ := attributeValue(match.Element, "id")
				match.Value = "<" + cmp.Or(id, match.Element.Data) + ">"
			}
			got = append(got, match.Value)
		}
		if got := strings.Join(got, "|"); got != c.want {
			t.Errorf("%s from %q: got %q, want %q", c.selector, c.from, got, c.want)
		}
	}
}

func TestALeadingCombinatorStartsAtTheScope(t *testing.T) {
	document := parseHTML(t, `<dl id=outer><dt id=a><b id=ab></b></dt> <!----> <dd id=b><b id=bb></b><dl><dt id=c><dd id=d></dl></dd>
		<dd id=e></dd><dt id=f></dt><dd id=g><b id=gb></b></dd></dl><p id=p>`)
	checkCases(t, document, false, []queryCase{
		{"#outer", "> dt", "<a>|<f>"},
		{"#outer", ">dt>b, > dd dt", "<ab>|<c>"},
		{"#outer", "> dt + dd", "<b>|<g>"},
		{"#a", "+ dd", "<b>"},
		{"#a", ":scope + dd", "<b>"},
		{"#a", "+ dt", ""},
		{"#a", "+ dd + dd", "<e>"},
		{"#a", "+ dd dd", "<d>"},
		{"#a", "~ dd", "<b>|<e>|<g>"},
		{"#a", "~ dd > b", "<bb>|<gb>"},
		{"#a", "+ dd ~ dt", "<f>"},
		{"#a", "+ dd, b", "<ab>|<b>"},
		{"#f", "~ *", "<g>"},
		{"#g", "+ *", ""},
		{"", "> body > *", "<outer>|<p>"},
		{"", "+ *", ""},
	})
}

// The expected values are parsel 1.11's, except in the last group.
func TestScrapysPseudoElements(t *testing.T) {
	document := parseHTML(t, `<div id=card title=T><h1> <b>Big</b> tea<!-- c -->pot</h1><a href=/a rel=x>A<i title=I>i</i></a><a>B</a>`+
		`<p><a href="">C</a></p></div><svg viewbox=v><use xlink:href=old href=new /></svg>`)
	checkCases(t, document, false, []queryCase{
		{"", "h1::text", " | tea|pot"},
		{"", "h1 ::text", " |Big| tea|pot"},
		{"", "h1 *::text", " |Big| tea|pot"},
		{"", "h1 > ::text", "Big"},
		{"", "h1 + ::text", "A"},
		{"", "h1 :not(i)::TEXT", "Big"},
		{"", "a::attr(href)", "/a|"},
		{"", `a::attr( "href" )`, "/a|"},
		{"", "div::attr(title)", "T"},
		{"", "div ::attr(title)", "T|I"},
		{"", "::attr(title)", "T|I"},
		{"", "a::text, b::text, a ::text", "Big|A|i|B|C"},
		{"", "a::text, a::attr(rel), a::attr(href), p", "/a|x|A|B|<p>||C"},
		{"a", "::text", "A|i"},
		{"a", "*::text", "A|i"},
		{"a", "::attr(href)", "/a"},
		{"a", "a::attr(href)", "/a"},
		{"a", "a::text", "A"},
		{"a", ":scope::text", "A"},
		{"a", ":scope > i::text", "i"},
		{"a", "a + a::text", "B"},
		{"a", "a ~ p ::text", "C"},
		{"a", "div a::text", ""},
		{"a", "h1 + a::text", ""},
		{"p", "::attr(title)", ""},

		{"h1", "+ a::attr(href)", "/a"},
		{"h1", "+ a ::text", "A|i"},
		{"#card", "> a::text", "A|B"},
		{"", "a::attr(HREF), svg::attr(viewBox)", "/a||v"},
		{"", "use::attr(href)", "new"},
		{"", `use::attr(xlink\:href)`, "old"},
		{"", "use::attr(xlink:href)", "old"},
	})
}

func TestWhereBrowsersDiffer(t *testing.T) {
	document := parseHTML(t, `<p id=1 title=Été> </p><input type=Text><template><b></b></template><dc:creator></dc:creator>
		<svg><a id=s xlink:href=/x /></svg><div><div id=inner><i></i></div></div><u class=Big></u>`)
	checkCases(t, document, false, []queryCase{
		{"", "p:empty", "<1>"},
		{"", "#1", "<1>"},
		{"", "[title=été i]", "<1>"},
		{"", "[type=text s]", ""},
		{"", "[type=Text s]", "<input>"},
		{"", "template b", "<b>"},
		{"", "a[href]", "<s>"},
		{"", `[xlink\:href][xlink|href]`, "<s>"},
		{"", "dc|creator, svg|a", "<dc:creator>|<s>"},
		{"", "dc|*", "<dc:creator>"},
		{"", "div:has(> :has(> i))", "<div>"},
		{"", ".big", ""}, // though the page is in quirks mode
	})
}

func TestXMLNames(t *testing.T) {
	// xmlElement makes an element as the XML parser does, with a qualified name and no atom.
	xmlElement := func(name string, attributes ...string) *html.Node {
		n := &html.Node{Type: html.ElementNode, Data: name}
		for _, a := range attributes {
			key, value, _ := strings.Cut(a, "=")
			n.Attr = append(n.Attr, html.Attribute{Key: key, Val: value})
		}
		return n
	}
	document, item := &html.Node{Type: html.DocumentNode}, xmlElement("item", "xml:lang=de")
	document.AppendChild(item)
	for _, n := range []*html.Node{
		xmlElement("pubDate"), xmlElement("Name", "Key=1"), xmlElement("name", "key=2"), xmlElement("dc:creator", "rdf:About=3"),
		xmlElement("link", "type=Text"), xmlElement("atom:link"), xmlElement("guid", "isPermaLink=no"), xmlElement("Only"),
	} {
		item.AppendChild(n)
	}
	item.LastChild.AppendChild(xmlElement("Name"))
	checkCases(t, document, true, []queryCase{
		{"", "pubDate", "<pubDate>"},
		{"", "ITEM > pubdate", "<pubDate>"},
		{"", "item > Name", "<Name>"},
		{"", "name", "<name>"},
		{"Only", "name", ""},
		{"", "item > NAME", "<Name>|<name>"},
		{"", "*|name", "<name>"},
		{"", `dc\:creator`, "<dc:creator>"},
		{"", "DC|Creator", "<dc:creator>"},
		{"", "dc|*", "<dc:creator>"},
		{"", "creator, atom|creator", ""},
		{"", "link", "<link>"},
		{"", "*|link", "<link>|<atom:link>"},
		{"", "[ispermalink]", "<guid>"},
		{"", "[Key]", "<Name>"},
		{"", "::attr(key)", "2"},
		{"", `[rdf|about][*|About]::attr(rdf\:about)`, "3"},
		{"", "[type=text]", ""},
		{"", "> guid:lang(de)", "<guid>"},
	})
}

// Spiders that were written for cascadia rely on its extensions, and on what it accepts beyond the standard.
func TestCascadiasSelectorsGiveTheSameMatches(t *testing.T) {
	sources := []string{
		`p:contains(deep)`, `p:contains( "B B" )`, `div:contains('ONE')`, `body:contains("tea and")`, `body:contains(nowhere)`,
		`div:contains("")`, `div:containsOwn(text)`, `h1:containsown("tea  cake")`, `div:not(:contains(x))`, `div:contains(vt) > *`,
		`div:contains(ttuvt)`, `span:matches(^Uv.*t$)`, `li:matches(^\d$)`, `li:matches((1|2)[a-z]?)`, `body:matches((?i)TEA)`,
		`h1:matchesOwn(^Tea\s+cake)`, `div:haschild(h2)`, `div:haschild(#main p, hr)`, `:input`, `div[data-kind!=book]`,
		`div[data-kind!="BOOK" i]`, `a[href#=(?i)\.pdf$]`, `[id#=^[0-9]+$]`, `#123`, `#123>b`, `*|*.card`, `.--x`, `:empty`,
		`div/**/p`, `div:has(p:has(img))`, `a:visited, a:hover, a:active, a:focus, :target`, "\n p ,\ta\r\n", "[title='x]y\\\n, z)']",
		`li:nth-child(+n+ 2)`, `template p`, `:not(:haschild(*))`,
	}
	for _, markup := range []string{readFile(t, "testdata/page.html"), newGenerator().page(0.55)} {
		document := parseHTML(t, markup)
		m := NewMatcher(t.Context(), false)
		for _, source := range sources {
			var got []*html.Node
			for _, match := range findAll(t, m, mustCompile(t, source), document) {
				got = append(got, match.Element)
			}
			if want := cascadia.QueryAll(document, cascadia.MustCompile(source)); !slices.Equal(got, want) {
				t.Errorf("%s: got %d matches, and cascadia has %d", source, len(got), len(want))
			}
		}
	}
}

func TestRefusals(t *testing.T) {
	for source, want := range map[string]string{
		"p::before":                    "::before is not supported",
		"p:after":                      ":after is not supported",
		"a:focus-within":               ":focus-within is not supported",
		"li:eq(2)":                     ":eq is not supported",
		"li:frist-child":               `did you mean "first-child"?`,
		":is(a, :visible)":             ":visible is not supported",
		":is(a::before)":               "::before is not supported",
		"dc:creator":                   `is written \:`,
		"[xml:lang]":                   "needs a backslash",
		"h1:text":                      "two colons",
		"p:has(b::text)":               "cannot stand inside brackets",
		"a::text b":                    "cannot follow",
		"a::text:first-child":          "cannot follow",
		"a::attr(x)::text":             "cannot follow",
		"a::attr":                      "expected the name of an attribute",
		"a::attr()":                    "expected a word",
		":lang('*-CH')":                "wildcard",
		".2xl":                         `write [class~="2xl"]`,
		"[id=1]":                       `a value in quotes, before "1]"`,
		"[*]":                          "the name of an attribute",
		"[a=b x]":                      "expected ]",
		"a[href":                       "expected ] at the end",
		"[a='b]":                       "closing quote",
		"":                             "expected a selector",
		"a,":                           "expected a selector",
		"a >":                          "expected a selector",
		"a > > b":                      "expected a selector",
		"a || b":                       "expected a selector",
		":is(> a)":                     "expected a selector",
		":not()":                       "expected a selector",
		":not":                         "the argument of :not",
		":root(a)":                     "expected a combinator",
		"a)":                           "expected a combinator",
		`a\`:                           "after the backslash",
		"a /* b":                       "comment",
		":nth-child(2 n)":              "expected )",
		":nth-child(n+)":               "a position",
		":nth-child(2 ofa)":            "expected )",
		":nth-of-type(2 of a)":         "expected )",
		":matches(a**)":                "error parsing regexp",
		strings.Repeat(":not(", 1e6):   "more than 1024 deep",
		strings.Repeat("a > ", 1e6):    "more than 1024 deep",
		strings.Repeat(":has(a ", 1e5): "more than 1024 deep",
	} {
		if _, err := Compile(source); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40s: got %v, want %q", source, err, want)
		}
	}
}

// FuzzCompile checks that no selector causes a panic, and that whatever cascadia accepts is accepted.
func FuzzCompile(f *testing.F) {
	for _, source := range append(standardSelectors(f), "+ a ::text", "a::attr(b)", "a|b[c#=d]:contains(e):matches(f)") {
		f.Add(source)
	}
	document := parseHTML(f, readFile(f, "testdata/page.html"))
	f.Fuzz(func(t *testing.T, source string) {
		s, err := Compile(source)
		if err != nil {
			if _, theirs := cascadia.ParseGroup(source); theirs == nil && len(source) < maxDepth {
				t.Fatalf("cascadia accepts %q: %v", source, err)
			}
			return
		}
		for _, xml := range []bool{false, true} {
			findAll(t, NewMatcher(t.Context(), xml), s, document)
			findAll(t, NewMatcher(t.Context(), xml), s, document.LastChild.FirstChild)
		}
	})
}
