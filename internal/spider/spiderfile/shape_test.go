package spiderfile

import (
	"fmt"
	"strings"
	"testing"

	"github.com/dogged-crawler/dogged/internal/crawl"
)

func TestShapingItems(t *testing.T) {
	const rows = "{items: {type: t, table: table}}"
	for _, c := range []struct{ name, rules, body, want string }{
		{"a thead of two rows", rows,
			`<table><thead><tr><td rowspan=2><th colspan=2>P<tr><th>N<th>G<tbody><tr><th>a<td>1<td>2<tfoot><tr><td>sum<td>1<td>2</table>`,
			`{"column 1":"a","P N":"1","P G":"2"}`},
		{"no th, a repeated heading and a short row", rows, `<table><tr><td>A<td>A<tr><td>1</table>`, `{"A":"1","A 2":""}`},
		{"spans in the middle", rows, `<table><tr><th>A<th>B<th>C<tr><td>1<td rowspan=0>2<td>3<tr><td>4<td>5<tr><td colspan=3>part</table>`,
			`{"A":"1","B":"2","C":"3"}{"A":"4","B":"2","C":"5"}`},
		{"a table in a cell", "{items: {type: t, table: '#t'}}", `<table id=t><tr><th>A<th>B<tr><td>1<td><table><tr><td>x</table></table>`,
			`{"A":"1","B":"x"}`},
		{"a link in a column", "{items: {type: t, table: table, fields: {u: {column: b, css: a, type: url}, c: {column: C, default: 0}}}}",
			`<table><tr><th>A<th>B<tr><td><a href=no>1</a><td><a href=yes>2</a></table>`, `{"u":"http://a.test/d/yes","c":0}`},
		{"a missing column", "{items: {type: t, table: table, fields: {n: {column: Nett}}}}", `<table><tr><th>Net<tr><td>1</table>`,
			`the table has no column "Nett"; did you mean "Net"?`},
		{"no table", "{items: {type: t, table: p}}", `<p>`, "it is not a table"},
		{"a table of too many cells", rows, "<table>" + strings.Repeat("<tr>"+strings.Repeat("<td colspan=1000 rowspan=0>", 3), 1000), "more than 2000000 cells"},
		{"pairs", "{items: {type: t, pairs: .s, fields: {A: b}}}",
			`<b>own</b><table class=s><tr><th>A<td>1<th>B:<td>2</table><p class=s>C: 3<br>D: 4:30<br>see http://a.test</p>`,
			`{"A":"own","B":"2","C":"3","D":"4:30"}`},
		{"pairs in a line", "{items: {type: t, pairs: p}}",
			`<p><b>Opens</b> 10:30<p><span>Colour:</span><span>red</span><span>Size:</span><span>L</span>`, `{"Opens":"10:30","Colour":"red","Size":"L"}`},
		{"rows that look like headings", rows, `<table><tr><th>A<th>B<th>C<tr><th>x<td><td><tr><td colspan=2>y</table>`,
			`{"A":"x","B":"","C":""}{"A":"y","B":"y","C":""}`},
		{"an empty part of a key", "{items: {type: t, key: [a, b], fields: {a: p, b: {css: i, default: ''}}}}", `<p>1`, `{"a":"1","b":""}`},
		{"replace, and an earlier field", `{items: {type: t, fields: {a: {css: p, replace: {".": "$", 're:(\d)k': "${1}000"}}, b: "${a}!"}}}`,
			`<p>a.b 2k`, `{"a":"a$b 2000","b":"a$b 2000!"}`},
		{"skip_if", "{items: {type: t, css: p, key: id, fields: {id: '@id'}, skip_if: [b, {empty: id}, {field: id, regex: ^x}]}}",
			`<p id=1><b></b><p><p id=x2><p id=3>`, `{"id":"3"}`},
	} {
		yield, err := applyRules(t, c.rules, c.body, crawl.Request{})
		var got string
		for _, item := range yield.Items {
			got += string(item.Fields)
		}
		if got != c.want && (err == nil || !strings.Contains(err.Error(), c.want)) {
			t.Errorf("%s: got %s, %v; want %s", c.name, got, err, c.want)
		}
	}
}

func TestErrorsInStepsAndForms(t *testing.T) {
	for rules, want := range map[string]string{
		"{steps: [{click: a}]}":                                       "add render: true",
		"{render: true, steps: [{clik: a}]}":                          `did you mean "click"`,
		"{render: true, steps: [{click: a, press: x}]}":               "a step does one thing",
		"{render: true, steps: [{fill: a}]}":                          "write fill: {css",
		"{render: true, steps: [{press: Return}]}":                    "Enter",
		"{render: true, steps: [{click: {css: a, max: 2}}]}":          "with repeat",
		"{render: true, steps: [{fill: {css: a, text: '${env:X}'}}]}": "env:X",
		"{follow: {submit: form, url: /a}}":                           "a form says by itself",
		"{follow: {css: a, key: home}}":                               "every request would have this key",
		"{follow: {match: 're:('}}":                                   "missing closing )",
		"{accept: 429}":                                               "cannot be accepted",
		"{items: {type: t, fields: {a: '${b}', b: p}}}":               "${b} is not",
	} {
		_, err := parse("s.yaml", []byte("name: s\nstart: {url: 'http://a.test/', key: home}\npages:\n  start: "+rules))
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "s.yaml:2") {
			t.Errorf("%s: got %v, want %q", rules, err, want)
		}
	}
}

func TestPagesWhoseItemsAreSkippedDoNotEndThePaging(t *testing.T) {
	const rules = "{items: {type: t, css: p, fields: {a: b}, skip_if: b}, next: {page: n}}"
	first, _ := applyRules(t, rules, "<p><b>1", crawl.Request{})
	second, _ := applyRules(t, rules, "<p><b>2", crawl.Request{})
	if first.Links[0].Key == second.Links[0].Key {
		t.Error("the second page is taken for a repeat")
	}
}

func TestAFormIsKnownByAllButItsToken(t *testing.T) {
	form := `<form method=post><input name=annonce_id value=%d><input name=_wpnonce value=%d></form>`
	yield, err := applyRules(t, "{follow: {submit: form}}", fmt.Sprintf(form+form+form, 1, 1, 1, 2, 2, 3), crawl.Request{})
	if l := yield.Links; err != nil || len(l) != 3 || l[0].Key != l[1].Key || l[0].Key == l[2].Key {
		t.Errorf("got %v, %v", l, err)
	}
}
