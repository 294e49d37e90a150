package spider

import (
	"net/http"
	"slices"
	"testing"

	"github.com/dogged-crawler/dogged/internal/crawl"
)

func TestABareURLsYieldOutlastsTheBody(t *testing.T) {
	body := []byte(`<title>Tea</title><meta name=Description content=Green><template><base href=/no/></template><base href=http://a.test/d/>
		<a href=http://a.test/1></a><a href=https://b.test/2></a><a href=/3></a><a href=4></a><a href=HTTP://C.TEST/5></a><a href=""></a>`)
	header := http.Header{"Content-Type": {"text/html"}}
	yield, err := ForURL("http://a.test/", "").Handler(Env{})(t.Context(), &crawl.Response{
		Request: &crawl.Request{}, URL: "http://a.test/", Status: 200, Header: header, Body: body,
	})
	if err != nil {
		t.Fatal(err)
	}
	clear(body)
	got := []string{string(yield.Items[0].Fields)}
	for _, link := range yield.Links {
		got = append(got, link.URL)
	}
	want := []string{
		`{"url":"http://a.test/","status":200,"title":"Tea","description":"Green"}`,
		"http://a.test/1", "https://b.test/2", "http://a.test/3", "http://a.test/d/4", "http://c.test/5", "http://a.test/d/",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
