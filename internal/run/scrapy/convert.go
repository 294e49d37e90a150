package scrapy

import (
	"fmt"
	"math"
	"net/url"
	"slices"
	"strconv"
	"time"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/sys/disk"
	"github.com/dogged-crawler/dogged/internal/weburl"
)

// otherOrigin stands in the store for the origin of a request that is not for the web, such as one for a file: URL. Sweeps
// and reports take every URL to be http or https.
const otherOrigin = "http://not-http.invalid/"

func (r *request) stored() *crawl.Request {
	u, _, err := weburl.Parse(r.URL)
	if err != nil {
		u = weburl.URL(otherOrigin + url.PathEscape(fmt.Sprintf("%.1000s", r.URL)))
	}
	return &crawl.Request{
		Key: crawl.Key(r.Key), CustomKey: true, URL: string(u), Host: u.Host(), Method: r.Method, Label: r.Label,
		Priority: min(max(r.Priority, math.MinInt32), math.MaxInt32), Depth: r.Depth, Order: r.Order, Data: r.Data,
	}
}

func toRequests(requests []request) (stored []*crawl.Request) {
	for i := range requests {
		stored = append(stored, requests[i].stored())
	}
	return stored
}

func toKeys(keys []key) (converted []crawl.Key) {
	for _, k := range keys {
		converted = append(converted, crawl.Key(k))
	}
	return converted
}

// outcome returns the page as an outcome of r, the request that was claimed for it.
func (p *page) outcome(r *crawl.Request) (*crawl.Outcome, error) {
	state := crawl.State(slices.Index(crawl.StateNames, p.State))
	if r == nil || state < crawl.Done {
		return nil, fmt.Errorf("the add-on ended request %d, which it does not hold, or ended it as %q", p.ID, p.State)
	}
	r.State, r.Attempts, r.Status, r.Category, r.Reason = state, p.Attempts, p.Status, p.Category, crawl.NewReason(p.Reason)
	o := &crawl.Outcome{Request: r, Visited: toKeys(p.Visited), KeepsYield: len(p.Links)+len(p.Items)+len(p.Visited) > 0}
	o.Links = toRequests(p.Links)
	if p.Successor != nil {
		o.Successor = p.Successor.stored()
	}
	for i, it := range p.Items {
		if it.Key == "" {
			it.Key = r.Key.String() + "#" + strconv.Itoa(i+1)
		}
		o.Items = append(o.Items, crawl.Item{Type: it.Type, Key: it.Key, Fields: it.Fields, Rendered: it.Rendered})
	}
	if _, largest := o.Size(); largest > disk.MaxSQLiteRow {
		reason := fmt.Sprintf("one item or request takes %d bytes, and the most is %d", largest, disk.MaxSQLiteRow)
		r.State, r.Category, r.Reason = crawl.Failed, crawl.Limit, crawl.NewReason(reason)
		return &crawl.Outcome{Request: r}, nil
	}
	return o, nil
}

func toCookieRows(cookies []cookie, now time.Time) (rows []crawl.Cookie) {
	for _, c := range cookies {
		row := crawl.Cookie{Site: crawl.ScrapyCookieSite, Key: c.Key, Line: c.Value, SetAt: now}
		if c.Value == "" {
			row = row.Removal()
		}
		rows = append(rows, row)
	}
	return rows
}

func fromCookieRows(rows []crawl.Cookie) (cookies []cookie) {
	for _, row := range rows {
		if row.IsRemoval() {
			row.Line = ""
		}
		cookies = append(cookies, cookie{row.Key, row.Line})
	}
	return cookies
}
