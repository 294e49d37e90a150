package spider

import (
	"errors"
	"fmt"
	"net/http"
	"testing"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/extract"
	"github.com/dogged-crawler/dogged/internal/spider/template"
)

func builderFor(t *testing.T, html string) *Builder {
	return NewBuilder(t.Context(), Env{MaxData: len(`{"id":7}`)}, &crawl.Response{
		Request: &crawl.Request{}, URL: "http://a.test/d/", Header: http.Header{"Content-Type": {"text/html"}}, Body: []byte(html),
	})
}

func TestBuilderLinks(t *testing.T) {
	b := builderFor(t, `<a href=x></a><a href="x#top"></a><a href="mailto:a@a.test"></a><a href="http://["></a><a></a><img src=/i.png>`)
	b.Follow(extract.MustCSS("a").All(b.Document.Root()), "detail")
	b.Download(extract.MustCSS("img").All(b.Document.Root()), "image")
	byID := &template.Request{Label: "api", Body: []byte("q"), Key: "${id}"}
	for data, want := range (stringMap{`{"id":7}`: "", `{"id":70}`: "--max-data", `{}`: "${id} has no value"}) {
		wantError(t, b.Enqueue(byID, "http://a.test/api", template.Values{Data: []byte(data)}), want)
	}
	b.EnqueueNextPage(&crawl.Request{URL: "http://a.test/d/x", Label: "list"})
	var got []string
	for _, r := range b.Yield().Links {
		got = append(got, fmt.Sprintf("%s%s %s %t", r.URL, r.Data, r.Label, r.Download))
	}
	equal(t, "links", got, []string{
		"http://a.test/d/x list false", "http://a.test/d/x detail false",
		"http://a.test/i.png image true", `http://a.test/api{"id":7} api false`,
	})
	wantError(t, b.Err(), "")
}

func TestBuilderEmit(t *testing.T) {
	for _, c := range []struct{ itemType, key, fields, wantKey, wantErr string }{
		{"row", "é 1", `{"a":1}`, "é 1", ""},
		{"row", "\xe9", `{}`, "%E9", ""},
		{"row", "", `{"_own":"_url","inner":{"_url":1}}`, "", ""},
		{"row", "", `{"a":1,"_url":1,"b":1}`, "", "feeds add a field named _url"},
		{"", "", `{}`, "", "it needs a type"},
	} {
		b := builderFor(t, "")
		wantError(t, b.Emit(c.itemType, c.key, []byte(c.fields)), c.wantErr)
		var want []crawl.Item
		if c.wantErr == "" {
			want = []crawl.Item{{Type: c.itemType, Key: c.wantKey, Fields: []byte(c.fields)}}
		}
		equal(t, c.fields, b.Yield().Items, want)
	}
}

func TestBuilderKeepsTheFirstErrorAndGoesOnCollecting(t *testing.T) {
	b := builderFor(t, "<p>not JSON")
	for _, err := range []error{nil, errors.New("first"), errors.New("second"), nil} {
		equal(t, "what Fail returns", b.Fail(err), err)
	}
	wantError(t, b.Err(), "first")
	b.SetTotal("row", 7)
	b.ChangeState(crawl.StateChange{Name: "seen", Add: 1})
	equal(t, "yield", b.Yield(), crawl.Yield{
		Totals: map[string]int64{"row": 7}, StateChanges: []crawl.StateChange{{Name: "seen", Add: 1}},
	})

	path, err := extract.JSONPath("$.a")
	if err != nil {
		t.Fatal(err)
	}
	path.All(b.Document.Root())
	wantError(t, b.Err(), "the page is not JSON") // a parse error takes precedence
}
