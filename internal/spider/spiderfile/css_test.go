package spiderfile

import (
	"testing"

	"github.com/dogged-crawler/dogged/internal/crawl"
)

func TestScrapysSelectorsWorkInEveryRule(t *testing.T) {
	const rules = `
    follow: a.item::attr(data-url)
    next: a.next::attr(data-url)
    items:
      type: term
      css: dt
      fields:
        id: "::attr(id)"
        own: {css: "dt::text", list: true}
        plain: + dd
        blank: {css: "dt::text", default: none}
        all: {css: "::text", list: true}
        price: {css: "+ dd::text", type: integer}
        url: {css: "> a::attr(data-url)", type: url}`
	const page = `<dl><dt id=t> <a class=item data-url=tea>Tea</a> leaves</dt><dd>12</dd></dl><a class=next data-url=more></a>`
	yield, err := applyRules(t, rules, page, crawl.Request{})
	if err != nil {
		t.Fatal(err)
	}
	const want = `{"id":"t","own":["","leaves"],"plain":"12","blank":"none","all":["","Tea","leaves"],"price":12,"url":"http://a.test/d/tea"}`
	if len(yield.Items) != 1 || string(yield.Items[0].Fields) != want {
		t.Errorf("the items are %+v", yield.Items)
	}
	urls := map[string]bool{}
	for _, link := range yield.Links {
		urls[link.URL] = true
	}
	if len(urls) != 2 || !urls["http://a.test/d/tea"] || !urls["http://a.test/d/more"] {
		t.Errorf("the links are %v", urls)
	}
}
