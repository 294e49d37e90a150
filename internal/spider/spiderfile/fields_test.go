package spiderfile

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/spider"
)

// applyRules compiles the rules of one page, and applies them to a response to r with the given body.
func applyRules(t *testing.T, rules, body string, r crawl.Request) (crawl.Yield, error) {
	t.Helper()
	s, err := parse("s.yaml",
		[]byte("name: s\nargs: {arg: A}\nstart: {url: 'http://a.test/', data: {city: x}}\npages:\n  start: "+rules))
	if err != nil {
		t.Fatal(err)
	}
	r.Label, r.URL = "start", "http://a.test/d/"+r.URL
	response := &crawl.Response{
		Request: &r, URL: r.URL, Body: []byte(body),
		Header: http.Header{"X-Next": {"h"}, "Link": {`<a,b>; title="x, rel=next", <?p=2>; REL="last next"`}},
	}
	yield, err := s.Handler(spider.Env{Args: s.Args, MaxData: 100})(t.Context(), response)
	if err == nil {
		clear(response.Body) // as the next page would overwrite it in a crawl
	}
	return yield, err
}

const productPage = `<h1> </h1><h2>Kettle <b>XL</b></h2><p class=price>1.234 €</p><a href="x#y">sizes 10, 20</a><a href="mailto:a@b.test"></a>
	<time datetime="2030-01-02">today</time><i data-state='{"n":1}'></i><script id=state>{"a": {"b": [1, 2.50, null]}}</script>
	<script type="application/ld+json">[{"@graph": [{"@type": ["Thing", "https://schema.org/Product"], "@id": "p", "name": "two
lines", "isRelatedTo": {"@type": "Product", "offers": {"price": 5}}, "offers": [{"price": "9.90"}, {"price": 1.234}]}]}]</script><script type="application/ld+json">{broken</script>`

func TestFields(t *testing.T) {
	for rule, want := range map[string]string{
		`[h3, h1, h2]`:                                              `"Kettle XL"`,
		`{css: [h3, h1]}`:                                           `""`,
		`{css: h1, default: [1, {a: 007}]}`:                         `[1,{"a":"007"}]`,
		`{css: h2, type: html}`:                                     `"Kettle <b>XL</b>"`,
		`{css: a, type: url, list: true}`:                           `["http://a.test/d/x#y","mailto:a@b.test"]`,
		`{css: h3, list: true}`:                                     `[]`,
		`{css: a, regex: '\d+', type: integer, list: true}`:         `[10,20]`,
		`{css: h2, regex: '(S)$|(XL)$'}`:                            `"XL"`,
		`{css: h2, regex: '\d', type: integer}`:                     `null`,
		`{css: .price, type: decimal, decimal_mark: ","}`:           `1234`,
		`{css: .price, type: decimal}`:                              `the field "f": "1.234 €" is not a decimal number`,
		`{css: h2, type: boolean}`:                                  `"Kettle XL" is none of true`,
		`{css: h2, type: date, lenient: true, default: 0}`:          `0 counted`,
		`{css: time, type: date}`:                                   `"2030-01-02"`,
		`{css: h1, type: exists}`:                                   `true`,
		`{css: h2, list: true, fields: {size: b, no: i}}`:           `[{"size":"XL","no":null}]`,
		`{css: "#state", fields: {b: $.a.b, c: "$.a.b[1]"}}`:        `{"b":[1,2.50,null],"c":2.50}`,
		`{xpath: //i/@data-state, fields: {n: $.n}}`:                `{"n":1}`,
		`{jsonld: Product.offers.price, type: decimal, list: true}`: `[9.90,1.234] counted`,
		`{jsonld: Product, fields: {id: "@id", name: name}}`:        `{"id":"p","name":"two lines"} counted`,
		`"${city}"`:                      `{"a":1}`,
		`"${arg} in ${city}"`:            `"A in {\"a\":1}"`,
		`{page_url: true, regex: /(d)/}`: `"d"`,
		`{header: x-next}`:               `"h"`,
		`$.a`:                            `the page is not JSON`,
	} {
		yield, err := applyRules(t, "{items: {type: t, fields: {f: "+rule+"}}}",
			productPage, crawl.Request{Data: []byte(`{"city":{"a":1}}`)})
		got := strings.TrimSuffix(strings.TrimPrefix(string(yield.Items[0].Fields), `{"f":`), "}") +
			strings.Repeat(" counted", len(yield.StateChanges))
		if err == nil && got != want || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %s, %v; want %s", rule, got, err, want)
		}
	}
}

func TestJSONPaths(t *testing.T) {
	const body = "\uFEFF" + `{"a.b": 1, "rows": [{"id": 12345678901234567890, "tags": ["x"]}, {"id": 2, "tags": ["y", "z"]}]}`
	for path, want := range map[string]string{
		"rows.#.id": "12345678901234567890 2", "$.rows[*].tags[*]": `"x" "y" "z"`, "$.rows[1].tags": `"y" "z"`, "$['a.b']": "1",
		"rows.#": "2", "rows.#(id==2)#.tags.0": `"y"`, "absent": "",
	} {
		yield, err := applyRules(t, fmt.Sprintf("{items: {type: t, json: %q, fields: {v: $}}}", path), body, crawl.Request{})
		var got []string
		for _, item := range yield.Items {
			got = append(got, strings.TrimSuffix(strings.TrimPrefix(string(item.Fields), `{"v":`), "}"))
		}
		if strings.Join(got, " ") != want || err != nil {
			t.Errorf("%s: got %s, %v; want %s", path, got, err, want)
		}
	}
}

func TestAnEmptyResponseIsNotJSON(t *testing.T) {
	if _, err := applyRules(t, "{next: $.next}", "", crawl.Request{}); err == nil {
		t.Error("it would end the paging unseen")
	}
}

func TestRequests(t *testing.T) {
	const list = `{"rows": [{"id": "a&b"}, {"id": 7}], "next": "n", "more": false, "pages": 2, "cursor": 5}`
	const items = "items: {type: t, json: rows, fields: {id: id}}, "
	asJSON := crawl.Request{Method: "POST", Body: []byte(`{"v":{"skip":2},"q":1}`)}
	asForm := crawl.Request{
		Method: "POST", Body: []byte(`p=1&q=%7E`), Header: http.Header{"Content-Type": {"application/x-www-form-urlencoded"}},
	}
	for _, c := range []struct {
		rules string
		from  crawl.Request
		want  string
	}{
		{
			`follow: {json: rows, url: "i/${id}", data: {id: id}}`,
			crawl.Request{Data: []byte(`{"city":"K","id":0}`)}, `i/a%26b {"city":"K","id":"a&b"} i/7 {"city":"K","id":7}`,
		},
		{
			`follow: {json: rows, url: s, body: {json: {id: "${id}"}}, data: {id: id}}`,
			crawl.Request{}, `POST s {"id":"a&b"} {"id":"a&b"} POST s {"id":7} {"id":7}`,
		},
		{`follow: {url: s, body: {form: {a: "${arg} b"}}}`, crawl.Request{}, `POST s a=A+b`},
		{`follow: {json: rows, link: id, exclude: /x/*}`, crawl.Request{}, `a&b`},
		{`follow: {json: rows, url: "i/${id}", data: {id: absent}}`, crawl.Request{}, `link 1 of 2: ${id} has no value`},
		{
			`follow: {url: s, data: {all: $, twice: $}}`,
			crawl.Request{}, `link 1 of 1: its data takes 171 bytes and the limit is 100 (--max-data)`,
		},
		{`next: $.next`, asJSON, `GET n`},
		{`next: $.absent`, crawl.Request{}, ``},
		{`next: {header: Link}`, crawl.Request{}, `GET ?p=2`},
		{`next: {link: $.next, while: $.more}`, crawl.Request{}, ``},
		{`next: {cursor: $.cursor, param: v.after}`, asJSON, `POST  {"v":{"skip":2,"after":5},"q":1}`},
		{`next: {cursor: {header: X-Next}, param: "c[a]"}`, crawl.Request{URL: "?z=%7E&c%5Ba%5D=1&y"}, `?z=%7E&c%5Ba%5D=h&y`},
		{items + `next: {offset: v.skip}`, asJSON, `POST  {"v":{"skip":4},"q":1}`},
		{items + `next: {offset: o, step: 50}`, crawl.Request{}, `?o=50`},
		{items + `next: {offset: o, total: $.pages}`, crawl.Request{URL: "?o=1"}, ``},
		{items + `next: {page: p, total: $.pages}`, asForm, `POST  p=2&q=%7E`},
		{items + `next: {page: p, total: $.pages}`, crawl.Request{URL: "?p=2"}, ``},
	} {
		yield, err := applyRules(t, "{"+c.rules+"}", list, c.from)
		var parts []string
		for _, r := range yield.Links {
			ref := strings.TrimPrefix(r.URL, "http://a.test/d/")
			carried := strings.TrimSpace(string(r.Body) + " " + string(r.Data))
			parts = append(parts, strings.TrimSpace(r.Method+" "+ref+" "+carried))
		}
		if err != nil {
			parts = []string{err.Error()}
		}
		if got := strings.Join(parts, " "); got != c.want {
			t.Errorf("%s:\n got %s\nwant %s", c.rules, got, c.want)
		}
	}
}

func TestARepeatedPageEndsThePaging(t *testing.T) {
	keyAfter := func(url, body string) crawl.Key {
		yield, _ := applyRules(t, "{follow: {json: $, match: /none}, next: {page: p}}", body, crawl.Request{URL: url})
		return yield.Links[0].Key
	}
	key := keyAfter("?p=7", "[1]")
	if key != keyAfter("?p=8", "[1]") || key == keyAfter("?p=8", "[2]") || key == keyAfter("other?p=7", "[1]") {
		t.Error("the next request is not known by its listing and what the page gave")
	}
}

func TestRetryIf(t *testing.T) {
	for retryIf, blocked := range map[string]bool{
		`h2`: true, `[h3, {text: Kettle}]`: true, `{missing: $.rows}`: true, `{url: /d/*, css: h1}`: true,
		`{css: h2, text: denied}`: false, `{json: error}`: false, `{missing: h2}`: false,
	} {
		_, err := applyRules(t, "{retry_if: "+retryIf+"}", productPage, crawl.Request{})
		if errors.Is(err, crawl.ErrRetry) != blocked || err != nil && !blocked {
			t.Errorf("%s: %v", retryIf, err)
		}
	}
}

func TestAMissingElementEndsASessionOnlyInHTML(t *testing.T) {
	s, err := parse("s.yaml", []byte("name: s\nstart: http://a.test/\npages: {start: {}}\n"+
		"login: {url: 'http://a.test/login', fields: {user: ada}, expired: {missing: li.me}}"))
	if err != nil {
		t.Fatal(err)
	}
	for contentType, want := range map[string]bool{"text/html": true, "application/json": false} {
		page := &crawl.Response{Request: &crawl.Request{}, Header: http.Header{"Content-Type": {contentType}}, Body: []byte("{}")}
		if s.Login.Expired(page) != want {
			t.Errorf("%s: want %v", contentType, want)
		}
	}
}

func TestErrorsInRules(t *testing.T) {
	for rest, want := range map[string]string{
		`pages: {start: {follow: {url: "/${idd}", data: {id: a}}}}`:                     `did you mean "id"`,
		`pages: {start: {follow: {css: a, headers: {X: "${env:T}"}}}}`:                  `would be stored here`,
		`pages: {start: {follow: {css: a, key: same}}}`:                                 `every request would have this key`,
		`pages: {start: {items: {type: t, fields: {a: {css: a, type: integr}}}}}`:       `did you mean "integer"`,
		`pages: {start: {items: {type: t, fields: {a: {css: a, format: "%d.%m.%Y"}}}}}`: `add type: date`,
		`pages: {start: {items: {type: t, json: $...a, fields: {a: a}}}}`:               `bad JSON path`,
		`pages: {start: {next: {cursor: $.a}}}`:                                         `add param`,
		`pages: {start: {next: {page: p}}}`:                                             `add items or follow`,
		`pages: {start: {wait_for: a}}`:                                                 `add render: true`,
		`pages: {start: {retry_if: {}}}`:                                                `says nothing`,
		"pages: {start: {}}\nlogin: {url: 'http://a.test/'}":                            "the login has no fields",
	} {
		if _, err := parse("s.yaml", []byte(preamble+rest)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v, want %s", rest, err, want)
		}
	}
}
