package template

import (
	"errors"
	"fmt"
	"net/url"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/weburl"
)

var values = Values{
	Args: map[string]string{"host": "a.test:81/v2", "search": "tea & cake", "both": "argument", "page": "2"},
	Data: []byte(`{"q":"a/b &?#+é","link":"http://b.test/x?y=1","id":12345678901234567890,"price":1.50,"tags":["a"],
		"quote":"say \"hi\"\n","both":"data","a.b":"dotted","nested":"${id}","null":null,"empty":"","dots":".."}`),
}

// checkFilled compares each template's result with the wanted one, in which "missing x" stands for a MissingError for x.
func checkFilled(t *testing.T, fill func(string) (string, error), cases map[string]string) {
	t.Helper()
	for template, want := range cases {
		got, err := fill(template)
		if missing, ok := errors.AsType[MissingError](err); ok {
			got, err = "missing "+missing.Name, nil
		}
		if got != want || err != nil {
			t.Errorf("%s:\n got %s, %v\nwant %s", template, got, err, want)
		}
	}
}

func TestText(t *testing.T) {
	checkFilled(t, values.Text, map[string]string{
		"$q {q} ${q":             "$q {q} ${q",
		"${q}, ${search}":        "a/b &?#+é, tea & cake",
		"${id} ${price} ${tags}": `12345678901234567890 1.50 ["a"]`,
		"${both}":                "argument",
		"${a.b}":                 "dotted",
		"${nested}":              "${id}",
		"<${empty}>":             "<>",
		"${null}":                "missing null",
		"${id} ${x} ${y}":        "missing x",
		"${tags.0}":              "missing tags.0",
		"${*}":                   "missing *",
	})
}

func TestURL(t *testing.T) {
	checkFilled(t, values.URL, map[string]string{
		"/item/${q}?q=${q}":        "/item/a%2Fb%20%26%3F%23%2B%C3%A9?q=a%2Fb%20%26%3F%23%2B%C3%A9",
		"/?q=${search}":            "/?q=tea%20%26%20cake",
		"http://${host}/?${host}":  "http://a.test:81/v2/?a.test%3A81%2Fv2",
		"${link}&next=${link}":     "http://b.test/x?y=1&next=http%3A%2F%2Fb.test%2Fx%3Fy%3D1",
		"/?a=${empty}&b=${dots}":   "/?a=&b=..",
		"/item/${empty}":           "missing empty",
		"/item/${dots}/edit":       "missing dots",
		"/item?id=${x}&page=${id}": "missing x",
	})
}

func TestJSON(t *testing.T) {
	checkFilled(t, func(template string) (string, error) {
		filled, err := values.JSON(nil, gjson.Parse(template))
		return string(filled), err
	}, map[string]string{
		`["${id}", "${price}", "${tags}", "${page}"]`: `[12345678901234567890,1.50,["a"],"2"]`,
		`{"z": {"a": ["<${quote}>"]}, "n": "#${id}"}`: `{"z":{"a":["<say \"hi\"\n>"]},"n":"#12345678901234567890"}`,
		`{"${id}": [1.0, true, null, {}, []]}`:        `{"${id}":[1.0,true,null,{},[]]}`,
		`["${x}", "${null}"]`:                         `[null,null]`,
		`{"a": ["id ${x}"], "b": 1}`:                  "missing x",
	})
}

func TestMerge(t *testing.T) {
	for _, c := range []struct{ base, overrides, want string }{
		{``, ``, ``},
		{`{}`, `{"a":1}`, `{"a":1}`},
		{`{"a":1}`, ``, `{"a":1}`},
		{`{"a":1}`, `{}`, `{"a":1}`},
		{`{"b":1.50,"a":1}`, `{"a":null,"c":3}`, `{"b":1.50,"a":null,"c":3}`},
		{`{"a":{"b":1}}`, `{"a":{"c":2}}`, `{"a":{"c":2}}`},
		{`{"a.b":1,"*":2}`, `{"a":{"b":3}}`, `{"a.b":1,"*":2,"a":{"b":3}}`},
	} {
		if got := Merge([]byte(c.base), []byte(c.overrides)); string(got) != c.want {
			t.Errorf("%s and %s: got %s, want %s", c.base, c.overrides, got, c.want)
		}
	}
}

func TestReplaceDoesNotEscapeOrRescan(t *testing.T) {
	if got := Replace("${a}/${env:B}", func(name string) string { return "& ${" + name + "!}" }); got != "& ${a!}/& ${env:B!}" {
		t.Error(got)
	}
}

func TestRequestNames(t *testing.T) {
	r := Request{
		URL: "/${url}", Key: "${key}", Label: "${no}", Headers: map[string]string{"A": "${env:HEADER}"},
		Body: []byte("${body}"), JSON: []byte(`{"a":{"b":"${json}"}}`), Form: url.Values{"${no}": {"${form}"}},
	}
	if got := strings.Join(slices.Sorted(slices.Values(r.Names())), " "); got != "body env:HEADER form json key url" {
		t.Error(got)
	}
}

func TestCheck(t *testing.T) {
	for _, c := range []struct {
		request Request
		want    string // part of the error, or empty for none
	}{
		{Request{}, ""},
		{Request{Method: "propfind", Body: []byte("a"), Secrets: map[string]string{"X-Key": "KEY"}}, ""},
		{Request{Method: "GET /"}, "not an HTTP method"},
		{Request{Body: []byte{}, JSON: []byte("1")}, "one body"},
		{Request{JSON: []byte("1"), Form: url.Values{}}, "one body"},
		{Request{Secrets: map[string]string{"X Key": "KEY"}}, "X Key"},
	} {
		if err := c.request.Check(); (err == nil) != (c.want == "") || !strings.Contains(fmt.Sprint(err), c.want) {
			t.Errorf("%+v: got %v, want %q", c.request, err, c.want)
		}
	}
}

func TestFillMethodHeadersAndBody(t *testing.T) {
	const jsonHeader = "map[Accept:[application/json, */*;q=0.8] Content-Type:[application/json]]"
	requests := map[string]Request{
		"plain":        {},
		"header":       {Method: "head", Headers: map[string]string{"x-id": "#${id}"}},
		"form":         {Form: url.Values{"q": {"${search}", "${q}"}}},
		"JSON":         {Method: "put", JSON: []byte(`{"p":"${price}"}`)},
		"own type":     {Form: url.Values{}, Headers: map[string]string{"content-type": "text/plain"}},
		"body":         {Body: []byte("q=${search}")},
		"literal":      {Literal: true, JSON: []byte(`["${id}"]`)},
		"literal body": {Literal: true, Body: []byte("${page}"), Headers: map[string]string{"A": "${id}"}},

		"data in a body": {Body: []byte("${id}")},
		"bad key":        {Key: "${x}"},
		"bad header":     {Headers: map[string]string{"A": "${x}"}},
		"bad form":       {Form: url.Values{"a": {"${x}"}}},
		"bad JSON":       {JSON: []byte(`["#${x}"]`)},
	}
	checkFilled(t, func(name string) (string, error) {
		template := requests[name]
		r, err := template.Fill("http://a.test/", values)
		if err != nil {
			return "", err
		}
		return fmt.Sprintf("%s|%v|%s", r.Method, r.Header, r.Body), nil
	}, map[string]string{
		"plain":        "|map[]|",
		"header":       "HEAD|map[X-Id:[#12345678901234567890]]|",
		"form":         "POST|map[Content-Type:[application/x-www-form-urlencoded]]|q=tea+%26+cake&q=a%2Fb+%26%3F%23%2B%C3%A9",
		"JSON":         "PUT|" + jsonHeader + `|{"p":1.50}`,
		"own type":     "POST|map[Content-Type:[text/plain]]|",
		"body":         "POST|map[]|q=tea & cake",
		"literal":      "POST|" + jsonHeader + `|["${id}"]`,
		"literal body": "POST|map[A:[${id}]]|${page}",

		"data in a body": "missing id",
		"bad key":        "missing x",
		"bad header":     "missing x",
		"bad form":       "missing x",
		"bad JSON":       "missing x",
	})
}

func TestFillRejectsALineBreakInAHeader(t *testing.T) {
	template := Request{Headers: map[string]string{"A": "${quote}"}}
	if r, err := template.Fill("http://a.test/", values); err == nil {
		t.Errorf("got %q", r.Header)
	}
}

func TestFillCopiesTheOtherFields(t *testing.T) {
	later, secrets := time.Now().Add(time.Hour), map[string]string{"X-Key": "KEY"}
	template := Request{Label: "item", Key: "page ${page}", Priority: 3, Secrets: secrets, NotBefore: later, Download: true}
	want := &crawl.Request{
		URL: "http://a.test/", Label: "item", Key: weburl.CustomKey("page 2"), CustomKey: true, Priority: 3,
		Secrets: secrets, NotBefore: later, Download: true, Data: values.Data,
	}
	if got, err := template.Fill("http://a.test/", values); !reflect.DeepEqual(got, want) || err != nil {
		t.Errorf(" got %+v, %v\nwant %+v", got, err, want)
	}
	template = Request{NotBefore: time.Now().Add(-time.Hour)}
	if got, _ := template.Fill("http://a.test/", values); !got.NotBefore.IsZero() || got.CustomKey {
		t.Errorf("with a past time and no key: got %+v", got)
	}
}

func TestCheckSize(t *testing.T) {
	r := &crawl.Request{Data: []byte(`{"a":1}`)}
	if atLimit, over := CheckSize(r, 7), CheckSize(r, 6); atLimit != nil || !errors.As(over, new(crawl.LimitError)) {
		t.Errorf("at the limit: %v; over it: %v", atLimit, over)
	}
}
