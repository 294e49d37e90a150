package content

import (
	"bytes"
	"context"
	"fmt"
	"math/rand/v2"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	rendering "github.com/yuin/goldmark/renderer/html"
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/dogged-crawler/dogged/internal/extract/htmlparse"
	"github.com/dogged-crawler/dogged/internal/testkit/realpages"
)

func parse(t testing.TB, page string) *html.Node {
	t.Helper()
	tree, err := htmlparse.Parse(context.Background(), strings.ToValidUTF8(page, "?"), htmlparse.Options{MaxNodes: 2_000_000})
	if err != nil {
		t.Fatal(err)
	}
	return tree.Root
}

func resolve(ref string) string {
	u, err := (&url.URL{Scheme: "http", Host: "h", Path: "/docs/page"}).Parse(ref)
	if err != nil {
		return ""
	}
	return u.String()
}

func render(p Part, format Format) string {
	text, _ := p.Render(Options{Format: format, Resolve: resolve, MaxBytes: 64 << 20})
	return text
}

// parseBack reads Markdown with a parser that is not ours.
func parseBack(t testing.TB, markdown string) *html.Node {
	t.Helper()
	var page bytes.Buffer
	reader := goldmark.New(goldmark.WithExtensions(extension.Table, extension.Strikethrough, extension.TaskList), goldmark.WithRendererOptions(rendering.WithUnsafe()))
	if err := reader.Convert([]byte(markdown), &page); err != nil {
		t.Fatal(err)
	}
	return parse(t, page.String())
}

// textOf returns the text in n, as the page has it.
func textOf(p Part, n *html.Node) string {
	var text strings.Builder
	var visit func(*html.Node)
	visit = func(n *html.Node) {
		switch {
		case n.Type == html.TextNode:
			text.WriteString(n.Data)
		case n.DataAtom == atom.Math && formulaSource(n) != "":
			text.WriteString(formulaSource(n))
		case n.Type != html.ElementNode || !p.omits(n):
			for child := range n.ChildNodes() {
				visit(child)
			}
		}
	}
	visit(n)
	return text.String()
}

func withoutSpace(text string) string {
	return strings.Join(strings.Fields(strings.Map(func(r rune) rune { return max(r, ' ') }, text)), "")
}

// wantSameText fails unless the part's Markdown, read back, has the part's text.
func wantSameText(t *testing.T, name string, p Part) {
	t.Helper()
	want := ""
	for _, n := range p.nodes {
		want += withoutSpace(textOf(p, n))
	}
	markdown := render(p, Markdown)
	if got := withoutSpace(textOf(Part{}, parseBack(t, markdown))); got != want {
		at := 0
		for at < min(len(got), len(want)) && got[at] == want[at] {
			at++
		}
		at = max(0, at-30)
		t.Errorf("%s\n%.400s\n got %.80q\nwant %.80q", name, markdown, got[at:], want[at:])
	}
}

func TestRender(t *testing.T) {
	for _, c := range []struct{ page, markdown, text string }{
		{`<h2>One <b>two</b><a class=headerlink href=#x>¶</a></h2><p>a  <i>b</i><br>c<br><br>d`, "## One two\n\na *b*  \nc\n\nd", "One two\n\na b\nc\n\nd"},
		{`<h1><a href=#c>C#</a> <a class=anchor href=#c>#</a></h1>`, `# C\#`, "C#"},
		{`<ul><li><p>a<ol start=9><li>b<li>c<ul><li>d</ul></ol><li>e</ul>`, "- a\n\n  9. b\n  10. c\n      - d\n- e", "- a\n\n  9. b\n  10. c\n      - d\n- e"},
		{`<blockquote><p>a<p>b</blockquote><blockquote>c</blockquote>`, "> a\n>\n> b\n\n> c", "a\n\nb\n\nc"},
		{`<a href="../x (1).html#y">a <code>b</code></a>!<a href=z><img src="data:," data-src=i.png alt="[i]"></a>`,
			"[a `b`](http://h/x%20%281%29.html#y)\\![![\\[i\\]](http://h/docs/i.png)](http://h/docs/z)", "a b!"},
		{`<a href=x><h3>Title</h3><p>More</p></a>`, "### [Title](http://h/docs/x)\n\n[More](http://h/docs/x)", "Title\n\nMore"},
		{`<b>Note:</b>text <b>Note: </b>text <s><b>5 €</b></s>`, "Note:text **Note:** text ~~**5 €**~~", "Note:text Note: text 5 €"},
		{`<hr><a href=#main>Skip to content</a><div><span>Publisher</span><span>Acme</span><span>4</span><span>th</span></div><hr><hr><p>-5, #3<hr>`,
			"Publisher Acme 4th\n\n***\n\n-5, #3", "Publisher Acme 4th\n\n-5, #3"},
		{`<math><mfrac><mn>1</mn><mrow><mi>x</mi><mo>+</mo><msup><mn>10</mn><mn>3</mn></msup></mrow></mfrac></math>`, "`1/(x+10^3 )`", "1/(x+10^3 )"},
		{`<ul><li><input type=checkbox checked> a</li><ul><li><input type=checkbox>b</ul></ul>`, "- [x] a\n  - [ ] b", "- [x] a\n  - [ ] b"},
		{`<div class=language-py><table><tr><th>a.py<tr><td><div><pre><code><span style="user-select:none">1</span>x</code></pre></table>`,
			"a.py\n\n```py\nx\n```", "a.py\n\nx"},
		{`<body><noscript>You need JavaScript.</noscript><h2>A<a href=#a>&#x200b;</a></h2><span class=lang>sh</span><pre class="code sh">b</pre>`, "## A\n\n```sh\nb\n```", "A\n\nb"},
		{`2<sup>10</sup>, H<sub>2</sub>O`, "2<sup>10</sup>, H<sub>2</sub>O", "2^10, H2O"},
		{`<p>1. *a* snake_case _b_ &lt;i> R&amp;D, &amp;amp;<p># no`, "1\\. \\*a\\* snake_case \\_b\\_ \\<i> R&D, \\&amp;\n\n\\# no", "1. *a* snake_case _b_ <i> R&D, &amp;\n\n# no"},
		{"<li><div class='highlight-python3 notranslate'><div class=highlight><pre>if a:\n\n\t<span class=comment>```</span>\n</pre><button class=copybtn>Copy</button>",
			"- ````python3\n  if a:\n\n  \t```\n  ````", "- if a:\n\n  \t```"},
		{`<pre><code class=language-go><span class=line><span class=ln>1</span>a</span><span class=line></span><div>b</div>c<br>d</code></pre>`, "```go\na\n\nb\nc\nd\n```", "a\n\nb\nc\nd"},
		{"<table class=highlighttable><tr><td class=linenos><pre>1\n2</pre><td><pre data-lang=sh>a\nb</pre></table>", "```sh\na\nb\n```", "a\nb"},
		{`<table><caption>C</caption><tr><th colspan=2>A<th>B<tr><td rowspan=2>1<td><code>a|b</code><td><p>x<p>y<tr><td>2<td>3<td>4</table>`,
			"C\n\n| A |  | B |  |\n| --- | --- | --- | --- |\n| 1 | `a\\|b` | x<br>y |\n|  | 2 | 3 | 4 |", "C\n\nA\t\tB\n1\ta|b\tx y\n\t2\t3\t4"},
		{`<table><tr><th>Size<td>5<tr><th>Weight<td>6</table>`, "|  |  |\n| --- | --- |\n| Size | 5 |\n| Weight | 6 |", "Size\t5\nWeight\t6"},
		{`<table><tr><th>A<tr><td>1<tr><td><pre>x</pre><tr><td>2</table>`, "| A |\n| --- |\n| 1 |\n\n```\nx\n```\n\n|  |\n| --- |\n| 2 |", "A\n1\n\nx\n\n2"},
		{`<table><tr><td><h1>Layout</h1><td>b</table>`, "# Layout\n\nb", "Layout\n\nb"},
		{`<math><semantics><mi>x</mi><annotation>x^2</annotation></semantics></math><span class=katex-html>x2</span>`, "`x^2`", "x^2"},
	} {
		part := Element(parse(t, c.page), nil)
		if got := render(part, Markdown); got != c.markdown {
			t.Errorf("%s\n got %q\nwant %q", c.page, got, c.markdown)
		}
		if got := render(part, Text); got != c.text {
			t.Errorf("%s\n got %q\nwant %q", c.page, got, c.text)
		}
	}
}

func TestTextThatLooksLikeMarkdownStaysText(t *testing.T) {
	pieces := strings.Split("<p>,</p>,<br>,<b>,</b>,<i>,</i>,<s>,</s>,<code>,</code>,<sup>,</sup>,<a href=x>,<a href='a)`b|'>,</a>,<img src=y alt='`]'>,"+
		"<h2>,</h2>,<ul>,</ul>,<ol start=2>,</ol>,<li>,<blockquote>,</blockquote>,<pre>,</pre>,<hr>,<table><tr><th>,<tr><td>,<td>,</table>,"+
		"a,b,é,“,€,1,.,),(,[,],!,*,**,_,~,`,```,\\,|,-,---,+,=,#,:,>,&lt;,&lt;b>,&amp;,amp;,#35;,&nbsp;,&#13;, , , ,\n,\t", ",")
	random := rand.New(rand.NewPCG(1, 2))
	for i := 0; i < 20_000 && !t.Failed(); i++ {
		page := ""
		for range 1 + random.IntN(25) {
			page += pieces[random.IntN(len(pieces))]
		}
		wantSameText(t, fmt.Sprintf("%q", page), Element(parse(t, page), nil))
	}
}

func TestRealPagesKeepTheirText(t *testing.T) {
	for name, page := range realpages.Web(t) {
		wantSameText(t, name, Main(parse(t, string(page)), nil))
	}
}

// The content of a manual's page is known from its own markup, so this tests the choice as well as the writing.
func TestManualsKeepEveryCodeBlockAndCell(t *testing.T) {
	var blocks, cells int
	for name, page := range realpages.Manuals(t) {
		root := parse(t, string(page))
		part := Main(root, nil)
		wantSameText(t, name, part)
		back := parseBack(t, render(part, Markdown))
		backText, backBlocks, backCells := withoutSpace(textOf(Part{}, back)), []string{}, map[string]bool{}
		for n := range back.Descendants() {
			switch n.DataAtom {
			case atom.Pre:
				backBlocks = append(backBlocks, strings.Trim(textOf(Part{}, n), "\n"))
			case atom.Td, atom.Th:
				backCells[withoutSpace(textOf(Part{}, n))] = true
			}
		}
		for n := range root.Descendants() {
			switch {
			case n.DataAtom == atom.Pre && isInManualsText(n):
				if blocks++; !slices.Contains(backBlocks, strings.Trim(textOf(Part{}, n), "\n")) {
					t.Errorf("%s lacks the code %.80q", name, textOf(Part{}, n))
				}
			case (n.DataAtom == atom.Td || n.DataAtom == atom.Th) && isInManualsText(n):
				text := withoutSpace(textOf(Part{}, n))
				if cells++; !backCells[text] && !strings.Contains(backText, text) {
					t.Errorf("%s lacks the cell %.80q", name, text)
				}
			}
		}
	}
	if t.Logf("%d code blocks and %d cells", blocks, cells); blocks < 5000 || cells < 20_000 {
		t.Error("too few")
	}
}

func isInManualsText(n *html.Node) bool {
	for a := range n.Ancestors() {
		if hasClass(a, "navheader", "navfooter", "sphinxsidebar") {
			return false
		}
	}
	return true
}

func TestRenderingStopsAtItsLimit(t *testing.T) {
	link := "<a href=" + strings.Repeat("x", 5000) + ">"
	for _, page := range []string{
		link + strings.Repeat("<p>a", 5000),
		link + strings.Repeat("a<br>", 5000),
		"<table><tr>" + strings.Repeat("<td rowspan=9999 colspan=100>a", 100) + strings.Repeat("<tr><td>b", 5000),
		strings.Repeat("<blockquote>", 3000) + "<pre>" + strings.Repeat("a\n", 50_000),
	} {
		const limit = 100_000
		text, _ := Element(parse(t, page), nil).Render(Options{Format: Markdown, Resolve: resolve, MaxBytes: limit})
		if got := len(text); got <= limit || got > 5*limit {
			t.Errorf("%.60s gives %d bytes", page, got)
		}
	}
}
