package sitemap

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/testkit/testnet"
)

var gzipped = testnet.Gzipped

func entries(body string) (string, error) {
	var all []string
	err := Read("", []byte(body), 1<<20, func(e Entry) {
		text := fmt.Sprintf("%d:%s", e.Line, e.URL)
		if !e.Modified.IsZero() {
			text += "@" + e.Modified.UTC().Format(time.DateTime)
		}
		if e.IsSitemap {
			text += "(list)"
		}
		all = append(all, text)
	})
	return strings.Join(all, " "), err
}

func utf16(text string) string {
	encoded, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
	return encoded
}

const plain = "<urlset>\n<url><loc>http://a.test/</loc></url></urlset>"

var lists = map[string]string{
	"<rss><item><guid>httpd-2.4</guid></item><item><guid>http://a</guid></item></rss>": "1:http://a",
	plain: "2:http://a.test/", gzipped(plain): "2:http://a.test/", gzipped(gzipped(plain)) + "\n": "2:http://a.test/",
	"\uFEFF\n<?xml version='1.0' encoding='ISO-8859-1'?><urlset xmlns='x' xmlns:i='y'><url><i:image><i:loc>no</i:loc></i:image><loc>\n http://a.test/?a=1&b=\xE9&amp;c </loc>" +
		"<lastmod>2030-01-02</lastmod></url><url><loc><![CDATA[ http://b.test/ ]]></loc><lastmod>soon</lastmod></url></urlset>": "2:http://a.test/?a=1&b=é&c@2030-01-02 23:59:59 3:http://b.test/",
	"<s:sitemapindex xmlns:s='x'><s:sitemap><s:loc>/m.xml</s:loc><s:lastmod>2030-01-02T03:04+01:00</s:lastmod></s:sitemap></s:sitemapindex>": "1:/m.xml@2030-01-02 02:04:00(list)",
	"\uFEFFhttp://a.test/\r\n\r\n http://b.test/ ": "1:http://a.test/ 3:http://b.test/",
	"<rss><channel><link>no</link><item><title>&nbsp;</title><link>http://a.test/</link><pubDate>Wed, 02 Jan 2030 03:04:05 GMT</pubDate></item>" +
		"<item><guid>http://b.test/</guid></item><item><guid isPermaLink='false'>http://no.test</guid></item></channel></rss>": "1:http://a.test/@2030-01-02 03:04:05 1:http://b.test/",
	"<feed><link href='no'/><entry><source><link href='no'/></source><link rel='edit' href='no'/><link href='/a'/><updated>2030-01-02T03:04:05Z</updated></entry></feed>": "1:/a@2030-01-02 03:04:05",
	"<urlset/>": "",

	"<?xml version='1.0' encoding='windows-1251'?><urlset><url><loc>/\xE4</loc></url></urlset>":   "1:/д",
	"<?xml version='1.0' encoding='utf-16'?><urlset><url><loc>/not-really-é</loc></url></urlset>": "1:/not-really-é",
	utf16("<?xml version='1.0' encoding='UTF-16'?><urlset><url><loc>/é</loc></url></urlset>"):     "1:/é",
	"\uFEFF<?xml version='1.0' encoding='ISO-8859-1'?><urlset><url><loc>/é</loc></url></urlset>":  "1:/é",
	"<?xml version='1.0' encoding='UTF-8'?><urlset><url><loc>/\xE9</loc></url></urlset>":          "1:/é",
	"<urlset><url><loc>/\xE9</loc></url></urlset>":                                                "1:/é",
	"<rss><item><title>a stray \xE9</title><link>/é</link></item></rss>":                          "1:/é",
}

func TestListsAreReadByContent(t *testing.T) {
	for body, want := range lists {
		if got, err := entries(body); got != want || err != nil {
			t.Errorf("%q:\n got %s, %v\nwant %s", body, got, err, want)
		}
	}
}

func TestInvalidListsAreRejected(t *testing.T) {
	for _, body := range []string{"<!DOCTYPE html><html><a href=x>", "Not found", "HTTP Error 503", `{"a":1}`} {
		if _, err := entries(body); !errors.Is(err, errNotAList) || IsXML([]byte(body)) {
			t.Errorf("%q: %v", body, err)
		}
	}
	for what, body := range map[string]string{
		"a bomb":       gzipped("<urlset>" + strings.Repeat(" ", 2<<20)),
		"a text bomb":  gzipped("http://a.test/" + strings.Repeat("\n", 2<<20)),
		"deep nesting": "<urlset>" + strings.Repeat("<a>", 100_000),
	} {
		if _, err := entries(body); !errors.As(err, new(crawl.LimitError)) {
			t.Errorf("%s: %v", what, err)
		}
	}
}

func TestSitemapsInRobots(t *testing.T) {
	got := strings.Join(InRobots([]byte("\uFEFFSitemap: http://a.test/a.xml # all\rUser-agent: *\r\n SITEMAP :/b.xml\nsitemap:")), " ")
	if got != "http://a.test/a.xml /b.xml" {
		t.Error(got)
	}
}

func FuzzRead(f *testing.F) {
	for body := range lists {
		f.Add([]byte(body))
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		_ = Read("", body, 1<<20, func(e Entry) {
			if e.URL == "" || e.URL != strings.TrimSpace(e.URL) || e.Line < 1 {
				t.Errorf("%+v", e)
			}
		})
	})
}
