package seed

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/extract/convert"
	"github.com/dogged-crawler/dogged/internal/extract/sitemap"
	"github.com/dogged-crawler/dogged/internal/fetch"
	"github.com/dogged-crawler/dogged/internal/text/human"
	"github.com/dogged-crawler/dogged/internal/text/secret"
	"github.com/dogged-crawler/dogged/internal/text/units"
	"github.com/dogged-crawler/dogged/internal/weburl"
)

const (
	// The sitemap protocol forbids an index inside an index, and allows 50,000 URLs in a sitemap. Real sites break both
	// rules, so these limits are higher.
	maxSitemapLevels  = 6
	maxSitemapEntries = 200_000
)

// sitemapOptions says which entries of a sitemap become requests, and with what label, priority and data. It is stored as the
// data of the sitemap's request, so a sitemap is queued and resumed like any other page.
type sitemapOptions struct {
	Label    string          `json:"label"`
	Priority int             `json:"priority,omitempty"`
	Data     json.RawMessage `json:"data,omitempty"`
	Since    time.Time       `json:"since,omitzero"`
	Filter
	Level int `json:"level,omitempty"`
	// Rule is a hash of the seed's label, since and filter. It is part of the request key, so that two seeds can read the
	// same sitemap for different pages.
	Rule string `json:"rule"`
}

// ParseSince parses a date, or a duration such as 7d that is counted back from now. An empty text gives the zero time.
func ParseSince(text string, now time.Time) (time.Time, error) {
	if moment, err := convert.Date(text, ""); err == nil || text == "" {
		return moment.Time, nil
	}
	if d, err := units.ParseDuration(text); err == nil && text[len(text)-1] > '9' {
		return now.Add(-d), nil
	}
	return time.Time{}, fmt.Errorf("since is a date such as 2030-01-31 or a time ago such as 7d, not %.60q", text)
}

func (s *Source) sitemapRequest(u weburl.URL, now time.Time) (*crawl.Request, error) {
	since, err := ParseSince(s.Since, now)
	if u.PathAndQuery() == "/" {
		u += "robots.txt"
	}
	opts := sitemapOptions{Label: s.Request.Label, Priority: s.Request.Priority, Data: s.Data, Since: since, Filter: s.Filter}
	// The rule goes into stored request keys, and Filter is printed into it field by field. Changing Filter's fields or their
	// order would make a resumed crawl fetch its sitemaps again.
	opts.Rule = weburl.CustomKey(fmt.Sprint(opts.Label, s.Since, s.Filter)).String()[:8]
	return opts.request(u), err
}

func (opts sitemapOptions) request(u weburl.URL) *crawl.Request {
	data, _ := json.Marshal(opts) // cannot fail: Data is valid JSON
	return &crawl.Request{
		URL: string(u), Label: crawl.SitemapLabel, Priority: opts.Priority, Data: data,
		Key: weburl.CustomKey("sitemap " + opts.Rule + " " + string(u)), CustomKey: true, SameDepth: true,
	}
}

// ReadSitemap handles a response with the label [crawl.SitemapLabel], and returns a link for each wanted entry. limit is the
// maximum size of the body after decompression. A sitemap that is empty or damaged gives what can be read, and warnings.
func ReadSitemap(response *crawl.Response, limit int64) (yield crawl.Yield, err error) {
	var opts sitemapOptions
	if err := json.Unmarshal(response.Request.Data, &opts); err != nil {
		return yield, err
	}
	opts.Level++
	if opts.Level > maxSitemapLevels {
		return yield, crawl.Limitf("sitemaps lead to sitemaps more than %d deep", maxSitemapLevels)
	}
	base, entries := weburl.NewBase(weburl.URL(response.URL), "", nil), 0
	var malformed int
	var firstMalformed sitemap.Entry
	visit := func(e sitemap.Entry) {
		entries++
		if entries > maxSitemapEntries || !e.Modified.IsZero() && e.Modified.Before(opts.Since) {
			return
		}
		switch u, err := base.Resolve(withSitemapScheme(e.URL, response.URL)); {
		case err != nil:
			if malformed++; malformed == 1 {
				firstMalformed = e
			}
		case e.IsSitemap:
			yield.Links = append(yield.Links, opts.request(u))
		case opts.Allows(u):
			yield.Links = append(yield.Links, &crawl.Request{
				URL: string(u), Label: opts.Label, Priority: opts.Priority, Data: opts.Data, SameDepth: true,
			})
		}
	}
	if weburl.URL(response.Request.URL).PathAndQuery() == "/robots.txt" {
		named := sitemap.InRobots(response.Body)
		for _, ref := range named {
			visit(sitemap.Entry{URL: ref, IsSitemap: true})
		}
		if len(named) == 0 {
			visit(sitemap.Entry{URL: "/sitemap.xml", IsSitemap: true})
		}
	} else {
		err = sitemap.Read(strings.Join(response.Header["Content-Type"], ", "), response.Body, limit, visit)
	}
	warn := func(format string, args ...any) {
		yield.Warnings = append(yield.Warnings, fmt.Sprintf(format, args...))
	}
	if flaw, ok := errors.AsType[*sitemap.FlawError](err); ok {
		warn("a sitemap gave %s: %v", human.Plural(int64(entries), "URL"), flaw)
		yield.Partial, err = flaw.IsPartial, nil
	} else if err == nil && entries == 0 {
		warn("a sitemap lists no URLs")
	}
	if malformed > 0 {
		warn("%d of a sitemap's entries had no web address, such as %.80q in line %d",
			malformed, secret.MaskURL(firstMalformed.URL), firstMalformed.Line)
	}
	if yield.Warnings != nil {
		yield.StateChanges = []crawl.StateChange{{Name: "incomplete sitemaps", Add: 1}}
	}
	if entries > maxSitemapEntries {
		err = cmp.Or(err, crawl.Limitf("it lists more than %d URLs, and a sitemap may have 50,000", maxSitemapEntries))
	}
	return yield, err
}

// withSitemapScheme gives the sitemap's own scheme to an entry such as example.com/a, which would otherwise be taken for a path.
func withSitemapScheme(entry, sitemapURL string) string {
	scheme, rest, _ := strings.Cut(sitemapURL, "://")
	host, _, _ := strings.Cut(rest, "/")
	if first, _, _ := strings.Cut(entry, "/"); strings.TrimPrefix(first, "www.") == strings.TrimPrefix(host, "www.") {
		return scheme + "://" + entry
	}
	return entry
}

// EmptyRobots is middleware that turns a missing robots.txt (a 4xx other than 407 and 429) into an empty one. Both allow
// every URL, but only a successful response reaches [ReadSitemap], which then falls back to /sitemap.xml.
func EmptyRobots(next http.RoundTripper) http.RoundTripper {
	return fetch.RoundTripFunc(func(r *http.Request) (*http.Response, error) {
		response, err := next.RoundTrip(r)
		if err == nil && r.URL.Path == "/robots.txt" && response.StatusCode/100 == 4 &&
			response.StatusCode != http.StatusTooManyRequests && response.StatusCode != http.StatusProxyAuthRequired {
			_ = response.Body.Close()
			response = &http.Response{StatusCode: http.StatusOK, Header: http.Header{}, Body: http.NoBody}
		}
		return response, err
	})
}
