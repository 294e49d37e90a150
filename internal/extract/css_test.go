package extract

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"
)

func TestCSSValuesArePlain(t *testing.T) {
	d := New(response("text/html", "<p>\n<b>Price</b> 12\n€</p><a href=' /x  y'>X</a><script>{\"n\": 3}</script>"))
	if got, want := texts(t, d, "p::text"), []string{"", "12 €"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	if first, ok := MustCSS("p::text").First(d.Root()); !ok || first.Text() != "" || first.DOM() != nil {
		t.Errorf("the first match is %q, %v; want the blank text, as in Scrapy", first.Text(), ok)
	}
	if links := d.Links(MustCSS("a::attr(href)").All(d.Root()), "", false); len(links) != 1 || links[0] != "http://a.test/x%20%20y" {
		t.Errorf("the links are %q", links)
	}
	script, _ := MustCSS("script::text").First(d.Root())
	if path, _ := JSONPath("$.n"); len(path.All(script)) != 1 {
		t.Error("a path does not look into the text of a script")
	}
	if MustCSS("*").Matches(script) || MustCSS("a::attr(title)").Matches(d.Root()) {
		t.Error("a selector matches inside a value, or an attribute that is missing")
	}
}

func TestACSSQueryThatIsStoppedFailsThePage(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	d := Open(ctx, response("text/html", strings.Repeat("<p>", 50_000)))
	d.Root().DOM()
	cancel()
	if found := MustCSS("p").All(d.Root()); found != nil || !errors.Is(d.Err(), context.Canceled) {
		t.Errorf("got %d matches and %v", len(found), d.Err())
	}
}

func TestXPathGivenAsCSSIsPointedOut(t *testing.T) {
	if _, err := CSS("//h1"); err == nil || !strings.Contains(err.Error(), "looks like XPath") {
		t.Errorf("got %v", err)
	}
}

func TestXPathInThePlaceOfCSSIsPointedOut(t *testing.T) {
	for source, want := range map[string]bool{
		"a/@href": true, "string(//h1)": true, "a[@href]": true, "text()": true, "li:first": false, "li:eq(0)": false, "a[": false,
	} {
		if _, err := CSS(source); err == nil || strings.Contains(err.Error(), "XPath") != want {
			t.Errorf("%s: got %v", source, err)
		}
	}
}
