package spiderfile

import (
	"slices"
	"testing"

	"github.com/dogged-crawler/dogged/internal/crawl"
)

// An absolute link needs no change, so it is the one most likely to stay a slice of the body, which applyRules overwrites.
func TestAbsoluteLinksOutlastTheBody(t *testing.T) {
	yield, err := applyRules(t, "{follow: a, download: img, next: link}",
		`<link href=http://a.test/0><a href=http://a.test/1></a><a href=https://b.test/2></a><img src=http://a.test/3>`, crawl.Request{})
	var got []string
	for _, link := range yield.Links {
		got = append(got, link.URL)
	}
	slices.Sort(got)
	want := []string{"http://a.test/0", "http://a.test/1", "http://a.test/3", "https://b.test/2"}
	if err != nil || !slices.Equal(got, want) {
		t.Errorf("got %q and the error %v, want %q", got, err, want)
	}
}
