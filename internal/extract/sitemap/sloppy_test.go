package sitemap

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
)

func TestSloppyLists(t *testing.T) {
	const b = "<url><loc>/b</loc></url></urlset>"
	for body, want := range map[string]string{
		`<urlset><url><xhtml:link rel="alternate" hreflang="de" href="/de"/><loc>/a</loc></url>` + b:                                "1:/a 1:/b",
		`<urlset><url><link href="/de"></link><image:loc>/i</image:loc><loc>/a</loc></url>` + b:                                     "1:/a 1:/b",
		`<urlset><url><loc xmlns="http://g.test/sitemap-image/1.1">/i</loc><image><url>/i</url></image><loc>/a</loc></url>` + b:     "1:/a 1:/b",
		"<br />\n<b>Warning</b>: a < b<br />\n<?xml version='1.0' encoding='windows-1251'?><urlset><url><loc>/\xE4</loc></url>" + b: "3:/д 3:/b",
		"Notice: undefined\n<!DOCTYPE urlset [<!ENTITY a 'b'>]><?xml-stylesheet href='a'?><urlset>" + b + "<script>x</script>":      "2:/b",
		"<html><body><urlset>" + b + "</body></html>":                                                                               "1:/b",
		"<urlset><url><loc>/a</loc></url></urlset>\n<?xml version='1.0'?><urlset>" + b:                                              "1:/a 2:/b",
		"<URLSET><URL><Loc>/a?x=1&copy=2&region;&#38;y&amp;z=&eacute;</Loc></URL>" + b:                                              "1:/a?x=1&copy=2&region;&y&z=é 1:/b",
		"<urlset><url><loc>/a<![CDATA[?x&amp;]]><!-- c -->y</loc><title>\x0B & <</title></url>" + b:                                 "1:/a?x&amp;y 1:/b",
		"<urlset><url><priority>0.7priority><loc>/a</loc>" + b:                                                                      "1:/a 1:/b",
		"<urlset><url><loc>/a</url><!-- <url><loc>/no</loc></url> -->" + b:                                                          "1:/a 1:/b",
		"<urlset><loc>http://a/</loc><url>http://c/</url><url><loc>/d</loc><loc>/e</loc></url></urlset>":                            "1:http://a/ 1:http://c/ 1:/d 1:/e",
		"<urlset><sitemap><loc>/m</loc></sitemap>" + b:                                                                              "1:/m(list) 1:/b",
		"<urlset><url><loc>/a</loc><lastmod>2030/01/02</lastmod></url></urlset>":                                                    "1:/a@2030-01-02 23:59:59",

		`<rss><item><atom:link href="/amp"/><description>` + strings.Repeat("<br>", 300) + `</description><link>/a</link></item></rss>`: "1:/a",
		`<rss><item><link>/a</link><pubDate>Wed, 2 Jan 2030 03:04:05 -0800</pubDate></item><item/></rss>`:                               "1:/a@2030-01-02 11:04:05",
		`<rdf:RDF><item rdf:about="http://a/"><title/></item></rdf:RDF>`:                                                                "1:http://a/",
		`<feed xml:base="http://a/x/"><entry><link type="application/pdf" href="p"/><link href="a?b&copy=1"/></entry></feed>`:           "1:http://a/x/a?b&copy=1",

		"# all pages\nURL\nhttp://a/\n# more\nhttp://b/":     "3:http://a/ 5:http://b/",
		gzipped("http://a/\n") + gzipped("http://b/") + "\n": "1:http://a/ 2:http://b/",
	} {
		if got, err := entries(body); got != want || err != nil {
			t.Errorf("%q:\n got %s, %v\nwant %s", body, got, err, want)
		}
	}
}

// A zone may be unknown, which leaves the entry with no date, but it is never taken for UTC.
func TestANamedZoneIsNotTakenForUTC(t *testing.T) {
	got, err := entries("<rss><item><link>/a</link><pubDate>Wed, 02 Jan 2030 03:04:05 PST</pubDate></item></rss>")
	if want := "1:/a@2030-01-02 11:04:05"; got != want || err != nil {
		t.Errorf("got %s, %v; want %s", got, err, want)
	}
}

func TestFlawsAreNamed(t *testing.T) {
	damaged := []byte(gzipped(plain))
	damaged[len(damaged)-5]++
	for body, want := range map[string]string{
		"": "empty", " \n": "empty", "\uFEFF<?xml version='1.0'?>\n": "empty", gzipped(""): "empty", string(damaged): "damaged",
		"<urlset>\n<url><image:loc>/i</image:loc></url><url><loc>/aloc></url></urlset>": "2 of its entries had no <loc>, the first in line 2",
	} {
		if _, err := entries(body); !errors.As(err, new(*FlawError)) || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", body, err, want)
		}
	}
}

func TestAListCutAnywhereGivesItsWholeURLs(t *testing.T) {
	var urls []string
	for i := range 12 {
		urls = append(urls, fmt.Sprintf("http://a.test/%d/page", i*7919))
	}
	xml := "<?xml version='1.0'?><urlset><url><loc>" + strings.Join(urls, "</loc></url><url><loc>") + "</loc></url></urlset>"
	for name, whole := range map[string]string{
		"XML": xml, "gzipped XML": gzipped(xml), "gzipped twice": gzipped(gzipped(xml)), "gzipped text": gzipped(strings.Join(urls, "\n") + "\n"),
	} {
		var got []string
		for end := 2; end < len(whole); end++ {
			before := len(got)
			got = got[:0]
			err := Read("", []byte(whole[:end]), 1<<20, func(e Entry) { got = append(got, e.URL) })
			if !errors.As(err, new(*FlawError)) || len(got) < before || !slices.Equal(got, urls[:len(got)]) ||
				whole == xml && len(got) != strings.Count(xml[:end], "</loc>") {
				t.Fatalf("%s cut at %d: got %q, %v", name, end, got, err)
			}
		}
		if len(got) != len(urls) {
			t.Errorf("%s without its last byte: got %q", name, got)
		}
	}
}

func TestTheCharsetOfTheHeader(t *testing.T) {
	list := func(declared, loc string) string {
		return "<?xml version='1.0' encoding='" + declared + "'?><urlset><url><loc>" + loc + "</loc></url></urlset>"
	}
	for _, c := range []struct{ served, body string }{
		{"windows-1251", list("utf-8", "http://a/\xE4")}, {"koi8-r", list("windows-1251", "http://a/\xC4")},
		{"utf-8", list("windows-1251", "http://a/д")}, {"utf-8", list("windows-1251", "http://a/\xE4")},
		{"iso-8859-1", list("utf-8", "http://a/д")}, {"koi8-r", "\uFEFF" + list("koi8-r", "http://a/д")},
		{"koi8-r", gzipped(list("utf-8", "http://a/д"))}, {"windows-1251", "http://a/\xE4"},
	} {
		var got string
		if err := Read("text/xml; charset="+c.served, []byte(c.body), 1<<20, func(e Entry) { got += e.URL }); got != "http://a/д" || err != nil {
			t.Errorf("%q as %s: got %q, %v", c.body, c.served, got, err)
		}
	}
}

func TestASitemapThatEndsInItsFirstTagIsCutShort(t *testing.T) {
	if _, err := entries(`<?xml version="1.0"?><urlset xmlns="http://www.site`); !errors.Is(err, errCutShort) {
		t.Error(err)
	}
}
