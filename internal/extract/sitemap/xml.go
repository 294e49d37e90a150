package sitemap

import (
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/text/charset"
	"github.com/dogged-crawler/dogged/internal/weburl"
)

// maxDepth is far more than a feed with XHTML in it needs.
const maxDepth = 200

// entryNames maps the root element of each format to the element that holds one entry.
var entryNames = map[string]string{"urlset": "url", "sitemapindex": "sitemap", "rss": "item", "RDF": "item", "feed": "entry"}

// xmlReader recognises elements by local name and depth, because namespaces are often missing or wrong. Depth is enough:
// the <loc> of an image, or the <link> of a source, is nested deeper than the <loc> or <link> of the entry.
type xmlReader struct {
	*xml.Decoder
	root        string
	depth       int
	entryDepth  int // zero outside an entry
	entry, guid Entry
	published   time.Time
	text        []byte
	line        int
	isPermalink bool
}

func readXML(r io.Reader, visit func(Entry)) error {
	text, err := charset.NewXMLReader(r)
	if err != nil {
		return err
	}
	x := &xmlReader{Decoder: xml.NewDecoder(text)}
	x.Strict = false // many sitemaps leave the & of a query unescaped
	x.CharsetReader = func(_ string, decoded io.Reader) (io.Reader, error) { return decoded, nil }
	for {
		line, _ := x.InputPos()
		token, err := x.Token()
		if _, tooLarge := errors.AsType[crawl.LimitError](err); tooLarge {
			return err
		} else if err != nil && x.root == "" {
			return ErrNotAList
		} else if err != nil {
			return fmt.Errorf("it is cut short or malformed: %w", err)
		}
		switch t := token.(type) {
		case xml.StartElement:
			if err := x.open(t, line); err != nil {
				return err
			}
		case xml.CharData:
			if x.entryDepth > 0 && x.depth == x.entryDepth+1 {
				x.text = append(x.text, t...)
			}
		case xml.EndElement:
			x.close(t.Name.Local, visit)
			if x.depth == 0 {
				return nil
			}
		}
	}
}

func (x *xmlReader) open(t xml.StartElement, line int) error {
	attribute := func(name string) string {
		if i := slices.IndexFunc(t.Attr, func(a xml.Attr) bool { return a.Name.Local == name }); i >= 0 {
			return strings.TrimSpace(t.Attr[i].Value)
		}
		return ""
	}
	x.depth++
	switch {
	case x.depth > maxDepth:
		return crawl.Limitf("its elements are nested more than %d deep", maxDepth)
	case x.depth == 1:
		if entryNames[t.Name.Local] == "" {
			return ErrNotAList
		}
		x.root = t.Name.Local
	case x.entryDepth == 0 && t.Name.Local == entryNames[x.root]:
		x.entryDepth, x.entry, x.guid, x.published = x.depth, Entry{}, Entry{}, time.Time{}
	case x.entryDepth > 0 && x.depth == x.entryDepth+1:
		x.text, x.line, x.isPermalink = x.text[:0], line, attribute("isPermaLink") != "false"
		if t.Name.Local == "link" && cmp.Or(attribute("rel"), "alternate") == "alternate" {
			x.setURL(attribute("href"))
		}
	}
	return nil
}

func (x *xmlReader) setURL(url string) {
	if x.entry.URL == "" {
		x.entry.URL, x.entry.Line = url, x.line
	}
}

func (x *xmlReader) close(name string, visit func(Entry)) {
	x.depth--
	switch {
	case x.entryDepth == 0:
	case x.depth == x.entryDepth:
		switch text := strings.TrimSpace(string(x.text)); name {
		case "loc", "link":
			x.setURL(text)
		case "guid":
			if x.isPermalink && weburl.HasScheme(text) {
				x.guid = Entry{URL: text, Line: x.line}
			}
		case "lastmod", "updated":
			x.entry.Modified = parseTime(text)
		case "pubDate", "published", "date":
			x.published = parseTime(text)
		}
	case x.depth < x.entryDepth:
		e := x.entry
		x.entryDepth = 0
		if e.URL == "" {
			e.URL, e.Line = x.guid.URL, x.guid.Line
		}
		if e.Modified.IsZero() {
			e.Modified = x.published
		}
		e.IsSitemap = x.root == "sitemapindex"
		if e.URL != "" {
			visit(e)
		}
	}
}

// parseTime returns the zero time if it cannot parse s. A day, month or year with no time stands for its last second, so
// that a filter on the date errs on the side of fetching.
func parseTime(s string) time.Time {
	for _, layout := range []string{
		time.RFC3339, "2006-01-02T15:04Z07:00", "2006-01-02T15:04:05Z0700", "2006-01-02T15:04:05", time.DateTime,
		"Mon, 2 Jan 2006 15:04:05 -0700", "Mon, 2 Jan 2006 15:04:05 MST", "2 Jan 2006 15:04:05 -0700", "2 Jan 2006 15:04:05 MST",
	} {
		if t, err := time.Parse(layout, s); err == nil {
			return t
		}
	}
	for layout, period := range map[string][3]int{time.DateOnly: {0, 0, 1}, "2006-01": {0, 1, 0}, "2006": {1, 0, 0}} {
		if t, err := time.Parse(layout, s); err == nil {
			return t.AddDate(period[0], period[1], period[2]).Add(-time.Second)
		}
	}
	return time.Time{}
}
