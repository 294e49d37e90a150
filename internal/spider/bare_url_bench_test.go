package spider

import (
	"net/http"
	"testing"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/extract/content"
	"github.com/dogged-crawler/dogged/internal/testkit/realpages"
)

// BenchmarkContent reads each real page as a bare URL's spider does with --content markdown.
func BenchmarkContent(b *testing.B) {
	var pages []*crawl.Response
	for name, body := range realpages.Web(b) {
		pages = append(pages, &crawl.Response{
			Request: &crawl.Request{}, URL: "http://h/" + name, Header: http.Header{"Content-Type": {"text/html; charset=utf-8"}}, Body: body,
		})
	}
	handler := ForURL("http://h/", content.Markdown).Handler(Env{})
	for i := 0; b.Loop(); i++ {
		if _, err := handler(b.Context(), pages[i%len(pages)]); err != nil {
			b.Fatal(err)
		}
	}
}
