package seed

import (
	"fmt"
	"strings"
	"testing"

	"github.com/dogged-crawler/dogged/internal/crawl"
)

func TestAFlawedSitemapGivesItsURLsAndAWarning(t *testing.T) {
	for body, want := range map[string][2]string{
		"<urlset><url><loc>www.a.test/1</loc></url></urlset>":         {"http://www.a.test/1", ""},
		"<urlset><url><loc>/1</loc></url><url><loc>/2":                {"http://a.test/1", "gave 1 URL: it is cut short"},
		"<urlset><url><loc>/1</loc><url><loc>http://[</loc></urlset>": {"http://a.test/1", `"http://[" in line 1`},
		"": {"", "it is empty"}, "<urlset/>": {"", "lists no URLs"},
	} {
		request := sitemapOptions{}.request("http://a.test/map.xml")
		yield, err := ReadSitemap(&crawl.Response{Request: request, URL: request.URL, Body: []byte(body)}, 1<<20)
		got := ""
		for _, link := range yield.Links {
			got += link.URL
		}
		if err != nil || got != want[0] || !strings.Contains(fmt.Sprint(yield.Warnings), want[1]) ||
			len(yield.StateChanges) != min(len(want[1]), 1) {
			t.Errorf("%q: got %s, %q, %v, %v", body, got, yield.Warnings, yield.StateChanges, err)
		}
	}
}
