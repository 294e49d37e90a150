package extract

import (
	"slices"
	"strings"
	"testing"

	"github.com/dogged-crawler/dogged/internal/weburl"
)

func TestXMLBaseAppliesToLinks(t *testing.T) {
	const feed = `<feed xml:base="http://b.test/blog/"><entry><link href="1"/></entry>
		<entry xml:base="2030/"><link href="2#top"/><link xml:base="/m/" href="3"/><icon>4</icon><link href="mailto:a@b.test"/></entry>
		<entry xml:base="mailto:x"><entry xml:base="y"><link href="http://c.test/5"/></entry></entry></feed>`
	for selector, want := range map[string][]weburl.URL{
		"link, icon": {
			"http://b.test/blog/1", "http://b.test/blog/2030/2", "http://b.test/m/3", "http://b.test/blog/2030/4", "http://c.test/5",
		},
		"/feed/entry[1]/link/@href": {"http://b.test/blog/1"},
	} {
		d := New(response("application/atom+xml", feed))
		if got := d.Links(xmlMatches(t, d, selector), "", false); !slices.Equal(got, want) {
			t.Errorf("%s: got %q, want %q", selector, got, want)
		}
	}
	d := New(response("application/atom+xml", feed))
	if got, err := d.Resolve("x"); got != "http://b.test/blog/x" {
		t.Errorf("before any selector: got %q, %v", got, err)
	}
	if got, _ := xmlMatches(t, d, "link")[1].Link("href"); got != "http://b.test/blog/2030/2#top" {
		t.Errorf("with a fragment: got %q", got)
	}
}

func TestNestedXMLBasesStayShort(t *testing.T) {
	d := New(response("text/xml", strings.Repeat(`<a xml:base="0123456789/">`, 1000)+`<link href="x"/>`+strings.Repeat("</a>", 1000)))
	if got, _ := xmlMatches(t, d, "link")[0].Link(""); len(got) < maxXMLBase/2 || len(got) > maxXMLBase+len("x") {
		t.Errorf("the link has %d bytes", len(got))
	}
}
