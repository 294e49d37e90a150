package extract

import (
	"net/http"
	"testing"

	"github.com/dogged-crawler/dogged/internal/crawl"
)

func TestMetadata(t *testing.T) {
	const script = `<script type="application/ld+json">`
	for page, want := range map[string]Metadata{
		`<html lang=pt_BR><link rel=canonical href="../b#c"><meta name=Author content="By Ana Lima">
			<meta property=article:published_time content="2030-01-02T03:04:05+01:00">`: {
			"Ana Lima", "2030-01-02T03:04:05+01:00", "pt-BR", "http://h/b",
		},
		script + `{"@graph": [{"@type": "Review", "author": "No"}, {"@id": "#a", "name": "A &amp; B"},
			{"@type": "BlogPosting", "author": [{"@id": "#a"}, {"name": "C"}], "datePublished": "2030-01-02"}]}</script>
			<meta name=author content=No>`: {Author: "A & B, C", Published: "2030-01-02"},
		script + `{broken</script><aside><span class=author>No</span><time>2001-01-01</time></aside><p class=byline>By <a>Kim Sato</a> | News
			<time class=updated>2031-01-01</time><p class=post-date>Posted on 3. März 2030`: {Author: "Kim Sato", Published: "2030-03-03"},
		`<html lang="{{lang}}"><meta property=article:author content="https://h/kim"><meta name=date content=01/02/2030>
			<time itemprop=dateModified>2030-01-02</time><p>Support ends on <time>2031-05-01</time><pre><i class=author>No</i></pre>
			<time datetime=1970-01-01T00:00:00Z></time><link rel=canonical href="javascript:a">`: {},
	} {
		d := New(&crawl.Response{URL: "http://h/a/", Header: http.Header{"Content-Type": {"text/html; charset=utf-8"}}, Body: []byte(page)})
		if got := d.Metadata(); got != want || d.Unreadable() != nil {
			t.Errorf("%s\n got %+v, %v\nwant %+v", page, got, d.Unreadable(), want)
		}
	}
}
