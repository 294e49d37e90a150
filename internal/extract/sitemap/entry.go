package sitemap

import (
	"net/url"
	"strings"
	"time"

	"github.com/dogged-crawler/dogged/internal/extract/convert"
	"github.com/dogged-crawler/dogged/internal/weburl"
)

// source is where an entry gives a URL. A later source is preferred.
type source uint8

const (
	none source = iota
	ownText
	identifier // a permanent <guid>, or rdf:about
	otherLink  // a link from another vocabulary, or to something other than a page
	ownLink
	loc
)

// entryBuilder collects the fields of one entry.
type entryBuilder struct {
	Entry
	source    source
	prefix    string
	inSitemap bool
	published time.Time
}

func newEntryBuilder(root string, e element) entryBuilder {
	b := entryBuilder{prefix: e.prefix, inSitemap: root == "urlset" || root == "sitemapindex"}
	b.IsSitemap = root == "sitemapindex" || e.local == "sitemap"
	b.offer(e.attributes["rdf:about"], identifier, e)
	return b
}

// baseWithin returns the base URL inside an element that has the given xml:base.
func baseWithin(outer *url.URL, written string) *url.URL {
	const maxLength = 2048 // it is copied into every entry
	if written == "" {
		return outer
	}
	base, err := url.Parse(written)
	if err == nil && outer != nil {
		base = outer.ResolveReference(base)
	}
	if err != nil || len(base.String()) > maxLength {
		return outer
	}
	return base
}

func (b *entryBuilder) hasOwnURL() bool { return b.source >= ownLink }

// offer makes ref the entry's URL, unless it has one from as good a source.
func (b *entryBuilder) offer(ref string, from source, in element) {
	mangled := strings.HasSuffix(ref, "loc>") // the end tag has lost its start
	if ref == "" || mangled || from <= b.source || from <= identifier && !weburl.HasScheme(ref) {
		return
	}
	if in.base != nil && !weburl.HasScheme(ref) {
		if u, err := in.base.Parse(ref); err == nil {
			ref = u.String()
		}
	}
	b.URL, b.Line, b.source = ref, in.line, from
}

// addField takes in a child of the entry. If that is a second <loc>, it returns the entry so far, and starts another.
func (b *entryBuilder) addField(e element, text string) (previous Entry, ok bool) {
	own := e.prefix == "" || e.prefix == b.prefix
	switch e.local {
	case "loc":
		if own && b.source == loc && text != "" {
			previous, ok = b.build(), true
			b.Entry, b.source = Entry{IsSitemap: b.IsSitemap}, none
		}
		if own {
			b.offer(text, loc, e)
		}
	case "link":
		b.addLink(e, text, own)
	case "guid":
		if !strings.EqualFold(e.attributes["ispermalink"], "false") {
			b.offer(text, identifier, e)
		}
	case "lastmod", "updated", "modified":
		if own || b.Modified.IsZero() {
			b.Modified = parseTime(text)
		}
	case "pubdate", "published", "issued", "date":
		if b.published.IsZero() {
			b.published = parseTime(text)
		}
	}
	return previous, ok
}

func (b *entryBuilder) addLink(e element, text string, own bool) {
	rel, mediaType := e.attributes["rel"], e.attributes["type"]
	_, isTranslation := e.attributes["hreflang"]
	if rel != "" && rel != "alternate" || b.inSitemap && (!own || isTranslation) {
		return
	}
	from := otherLink
	if own && !b.inSitemap && (mediaType == "" || strings.Contains(mediaType, "html")) {
		from = ownLink
	}
	b.offer(e.attributes["href"], from, e)
	b.offer(text, from, e)
}

func (b *entryBuilder) build() Entry {
	e := b.Entry
	if e.Modified.IsZero() {
		e.Modified = b.published
	}
	return e
}

// parseTime returns the zero time if it cannot parse s. A day, month or year with no time stands for its last second, so
// that a filter on the date errs on the side of fetching.
func parseTime(s string) time.Time {
	if t, err := time.Parse(time.RFC3339, s); err == nil {
		return t
	}
	for _, period := range []struct {
		layout              string
		years, months, days int
	}{{time.DateOnly, 0, 0, 1}, {"2006-01", 0, 1, 0}, {"2006", 1, 0, 0}} {
		if t, err := time.Parse(period.layout, s); err == nil {
			return t.AddDate(period.years, period.months, period.days).Add(-time.Second)
		}
	}
	const maxLength = 100
	if len(s) > maxLength {
		return time.Time{}
	}
	date, err := convert.Date(s, "")
	switch {
	case err != nil:
		return time.Time{}
	case len(date.String()) == len(time.DateOnly):
		return date.AddDate(0, 0, 1).Add(-time.Second)
	}
	return date.Time
}
