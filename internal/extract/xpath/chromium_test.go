package xpath_test

import (
	"context"
	"strings"
	"testing"

	"github.com/dogged-crawler/dogged/internal/extract/xpath"
	"github.com/dogged-crawler/dogged/internal/testkit/chromium"
	"github.com/dogged-crawler/dogged/internal/testkit/realpages"
)

// evaluateScript describes each result as Describer does. A node is its number in document order. It makes up for
// three faults of Chromium's: the doctype is a node, a step after a union can repeat nodes, and attributes can change places.
const evaluateScript = `(markup, type, expressions) => {
	const doc = new DOMParser().parseFromString(markup, type), numbers = new Map();
	(function number(n) { numbers.set(n, numbers.size); n.childNodes.forEach(number) })(doc);
	doc.doctype?.remove();
	const attributeOrder = (a, b) => a.ownerElement && a.ownerElement === b.ownerElement ? 3 - (a.compareDocumentPosition(b) & 6) : 0;
	const describe = n => n.ownerElement ? numbers.get(n.ownerElement) + "@" + n.name : numbers.get(n);
	return expressions.map(source => {
		const evaluate = (source, type) => doc.evaluate(source, doc, doc.documentElement, type);
		try {
			if (evaluate(source, XPathResult.ANY_TYPE).resultType <= XPathResult.BOOLEAN_TYPE) {
				return "=" + evaluate(source, XPathResult.STRING_TYPE).stringValue;
			}
			const nodes = evaluate(source, XPathResult.ORDERED_NODE_SNAPSHOT_TYPE);
			const distinct = new Set(Array.from({length: nodes.snapshotLength}, (_, i) => nodes.snapshotItem(i)));
			return [...distinct].sort(attributeOrder).map(describe).join(" ");
		} catch {
			return "refused";
		}
	});
}`

func compare(tab context.Context, t *testing.T, c xpath.Case) {
	describe := c.Describer(t)
	for i, want := range chromium.Call[[]string](tab, t, evaluateScript, c.Markup, c.MediaType, c.Expressions) {
		if got := describe(c.Expressions[i]); got != want {
			t.Errorf("%s on %.20s\nChromium: %.200s\n  dogged: %.200s", c.Expressions[i], c.Markup, want, got)
		}
	}
}

func TestSameAsChromium(t *testing.T) {
	tab := chromium.Tab(t)
	for _, c := range xpath.Cases() {
		compare(tab, t, c)
	}
}

func TestSameAsChromiumOnRealPages(t *testing.T) {
	pages, seen := realpages.Web(t), 0
	tab := chromium.Tab(t)
	expressions := []string{
		"/html/head/title", "//h1", `//meta[@name="description"]/@content`, "//h2 | //h3", "//a/@href", "//div/p/text()", "//div//a",
		"//li[last()]/a", "(//a)[position() mod 10 = 0]", "//li/preceding-sibling::li[1]", "//p/preceding::h2[1]", "//img/ancestor::div[2]",
		`//*[contains(@class, "nav")]//a[starts-with(@href, "/")]`, "//h2/following::p[normalize-space()][1]", "//ul[count(li) > 3]/..",
		"//a[@href = //link/@href]", "normalize-space(//h1)", "count(//div[not(*)])", "//li[count(preceding-sibling::li) = 2]",
	}
	for _, body := range pages {
		markup := strings.TrimPrefix(strings.ToValidUTF8(string(body), "?"), "\uFEFF")
		// A browser keeps the content of a template outside the tree.
		if seen++; seen%20 != 0 || strings.Contains(markup, "<template") {
			continue
		}
		compare(tab, t, xpath.Case{Markup: markup, MediaType: "text/html", Expressions: expressions})
	}
}
