package extract

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/weburl"
)

const rssFeed = `<rss xmlns:dc="urn:dc" xmlns:media="urn:media" xmlns:atom="http://www.w3.org/2005/Atom"><channel>
<atom:link href="/self"/><item><title><![CDATA[Tea & <cake>]]></title><link>
  http://a.test/1?a=1&b=2
</link><pubDate>Fri</pubDate><guid isPermaLink="false">g1</guid><dc:creator>Ann</dc:creator><media:content url="/m.jpg"/>
<description><![CDATA[<p>Fine &amp; hot</p>]]></description><style>IPA</style></item>
<item><link>/2</link><description>&lt;b>Cold&lt;/b></description><Name k="l" K="U">Upper</Name><name>lower</name></item>
</channel></rss>`

const atomFeed = `<?xml version="1.0"?><feed xmlns="http://www.w3.org/2005/Atom"><entry><link href="/1"/>
<title type="text">a &lt;b></title><author><first>Ann</first><last>Lee</last></author><summary>For <who>Bo</who>, today</summary>
<content type="xhtml"><div xmlns="http://www.w3.org/1999/xhtml"><p><b>H</b><sub>2</sub></p>&lt;<br/><p/><script>x()</script></div>
</content></entry></feed>`

func xmlMatches(t *testing.T, d *Document, selector string) []Node {
	t.Helper()
	s, err := Compile(selector)
	if err != nil {
		t.Fatal(err)
	}
	return s.All(d.Root())
}

func TestSelectorsOnXML(t *testing.T) {
	for body, cases := range map[string]map[string]string{
		rssFeed: {
			"//item/link": "http://a.test/1?a=1&b=2|/2", "item > link": "http://a.test/1?a=1&b=2|/2", "//item/title": "Tea & <cake>",
			"//item/pubDate": "Fri", "//pubdate": "Fri", "//PubDate": "", "//@ispermalink": "false", "//@isPermaLink": "false",
			"//dc:creator": "Ann", "//creator": "", "//media:content/@url": "/m.jpg", "//Name": "Upper", "//name": "lower",
			"//@K": "U", "//@k": "l", "/rss/channel/item/guid": "g1", "/html/body/rss//guid": "g1", "//body//guid": "g1", "//body": "",
			"//*[name()='pubdate']": "Fri", "//*[local-name()='dc:creator']": "Ann", "//*[local-name()='creator']": "Ann",
			"//*[name()='name']": "lower", "//*[namespace-uri()='urn:dc']": "Ann", "//title/text()": "Tea & <cake>",
			"body item > guid, html > body style": "g1|IPA", "body": "", "body > rss guid": "g1", "body > item": "",
			"body guid::text": "g1", `[k="x, body y"], BODY /* c */ guid`: "g1", "html > body > rss > * > *|link::attr(href)": "/self",
			"body body guid": "", "body.a guid": "", "body + rss": "", "rss body guid": "",
			"//link/following-sibling::text()[1]": "http://a.test/1?a=1&b=2|/2", "//item[2]/link/following::text()[1]": "/2",
			"//link/following-sibling::*[1]": "Fri|<b>Cold</b>", "//guid/following-sibling::text()": "",
			"//item[1]": "Tea & <cake> http://a.test/1?a=1&b=2 Fri g1 Ann <p>Fine &amp; hot</p> IPA",
		},
		"<mail><body><p>in</p></body><p>out</p></mail>": {"body p": "in", "//body/p": "in", "//body//p": "in"},
		"<Mail><Body><p>in</p></Body><p>out</p></Mail>": {"body p": "in", "//body/p": "in", "//body//p": "in"},
		atomFeed: {
			"//entry/link/@href": "/1", "//author": "Ann Lee", "//summary": "For Bo, today", "//content": "H2 <",
			"xpath:namespace-uri(//entry)": "http://www.w3.org/2005/Atom",
		},
	} {
		d := New(response("application/xml", body))
		for selector, want := range cases {
			if got := strings.Join(texts(t, d, selector), "|"); got != want {
				t.Errorf("%s: got %q, want %q", selector, got, want)
			}
		}
	}
}

func TestWhatIsParsedAsXML(t *testing.T) {
	const declaration, data = "\n<?xml version='1.0'?><!-- c -->", "<list><link>x</link></list>"
	for _, c := range []struct {
		contentType, body string
		want              bool
	}{
		{"text/xml", data, true},
		{"Application/Vnd.Shop+XML; charset=utf-8", data, true},
		{"text/plain", declaration + data, true},
		{"text/html", declaration + data, true},
		{"text/html", rssFeed, true},
		{"", "\uFEFF" + rssFeed, true},
		{"application/octet-stream", atomFeed, true},
		{"text/html", data, false},
		{"text/plain", data, false},
		{"text/html", declaration + "<div>" + data, false},
		{"text/html", declaration + "<!DOCTYPE html>" + data, false},
		{"text/xml", "<HTML>" + data, false},
		{"application/xhtml+xml", declaration + "<html>" + data, false},
	} {
		// HTML's <link> has no content.
		if got := slices.Contains(texts(t, New(response(c.contentType, c.body)), "xpath:boolean(//link[text() or @href='/1'])"), "true"); got != c.want {
			t.Errorf("%s, %.50q: got %v", c.contentType, c.body, got)
		}
	}
}

func TestXHTMLIsHTMLWithEmptyElements(t *testing.T) {
	for _, contentType := range []string{"application/xhtml+xml", "application/xml"} {
		d := New(response(contentType, `<html><head><title/><script src="s"/></head><body><p>a<![CDATA[ > b]]></p><p/>c</body></html>`))
		if got := texts(t, d, "//p"); !slices.Equal(got, []string{"a > b", ""}) {
			t.Errorf("%s: got %q", contentType, got)
		}
	}
}

func TestMarkupOfXML(t *testing.T) {
	rss, atom := New(response("text/xml", rssFeed)), New(response("text/xml", atomFeed))
	for _, c := range [][2]string{
		{xmlMatches(t, rss, "//description")[0].InnerHTML(), "<p>Fine &amp; hot</p>"},
		{xmlMatches(t, rss, "//description")[1].InnerHTML(), "<b>Cold</b>"},
		{xmlMatches(t, rss, "//link")[1].HTML(), "<link>/2</link>"},
		{xmlMatches(t, rss, "//title")[0].HTML(), "<title>Tea &amp; &lt;cake&gt;</title>"},
		{xmlMatches(t, rss, "//style")[0].HTML(), "<style>IPA</style>"},
		{xmlMatches(t, atom, "//title")[0].InnerHTML(), "a &lt;b&gt;"},
		{xmlMatches(t, atom, "//div")[0].InnerHTML(), "<p><b>H</b><sub>2</sub></p>&lt;<br/><p></p><script>x()</script>"},
	} {
		if c[0] != c[1] {
			t.Errorf("got %q, want %q", c[0], c[1])
		}
	}
	if got, _ := xmlMatches(t, rss, "//Name")[0].Attr("K"); got != "U" {
		t.Errorf("the attribute K is %q", got)
	}
}

func TestLinksInAFeed(t *testing.T) {
	d := New(response("application/rss+xml", rssFeed))
	got := d.Links(xmlMatches(t, d, "//item | //link | //atom:link | //media:content"), "", false)
	if want := []weburl.URL{"http://a.test/self", "http://a.test/1?a=1&b=2", "http://a.test/m.jpg", "http://a.test/2"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestACutFeedIsReadAndCounted(t *testing.T) {
	before, _, _ := strings.Cut(rssFeed, "2</link>")
	d := New(response("text/xml", before))
	if got := texts(t, d, "//link"); len(got) != 1 || d.Err() != nil || len(d.Unreadable()) != 1 {
		t.Errorf("got %q, %v and %v", got, d.Err(), d.Unreadable())
	}
}

func TestXMLPastALimitFails(t *testing.T) {
	for _, body := range []string{strings.Repeat("<a>", 10_001), strings.Repeat("<a/>", 20_001)} {
		d := New(response("text/xml", body))
		d.MaxNodes = 20_000
		matches := xmlMatches(t, d, "//a")
		if _, ok := errors.AsType[crawl.LimitError](d.Err()); !ok || len(matches) > 0 {
			t.Errorf("%.10s: got %d matches and %v", body, len(matches), d.Err())
		}
	}
}

func TestAnXPathThatIsFalseDoesNotMatch(t *testing.T) {
	d := New(response("text/html", "<p>"))
	for source, want := range map[string]bool{"count(//p) > 1": false, "count(//b)": false, "not(//b)": true, "//p": true, "//b": false} {
		if s, err := XPath(source); err != nil || s.Matches(d.Root()) != want {
			t.Errorf("%s: want %v; %v", source, want, err)
		}
	}
}
