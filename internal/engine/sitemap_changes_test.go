package engine_test

import (
	"slices"
	"testing"

	"github.com/dogged-crawler/dogged"
	"github.com/dogged-crawler/dogged/internal/crawl"
)

func TestACutSitemapRemovesNothing(t *testing.T) {
	const start = "<urlset><url><loc>http://a.test/1</loc></url>"
	for second, want := range map[string][]string{
		start + "<url><loc>http://a.te": nil,
		"":                              nil,
		start + "</urlset>":             {"removed /2@1"},
		start + "<url></url></urlset>":  {"removed /2@1"},
	} {
		scenario(t, func(w *world) {
			w.host("a.test", routes{
				"/s.xml": inSequence(html(start+"<url><loc>http://a.test/2</loc></url></urlset>"), html(second)), "*": title("a"),
			})
			spider := titleSpider()
			spider.Start, spider.Seeds = nil, []dogged.Seed{{Sitemap: "http://a.test/s.xml"}}
			w.crawl(spider)
			w.options.Window = "2"
			w.crawl(spider)
			if got := w.view(crawl.View{Changes: true}); !slices.Equal(got, want) {
				w.Errorf("%q: got %q, want %q", second, got, want)
			}
		})
	}
}
