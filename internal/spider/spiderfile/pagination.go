package spiderfile

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/extract"
	"github.com/dogged-crawler/dogged/internal/fetch"
	"github.com/dogged-crawler/dogged/internal/fetch/form"
	"github.com/dogged-crawler/dogged/internal/text/rawjson"
	"github.com/dogged-crawler/dogged/internal/text/secret"
	"github.com/dogged-crawler/dogged/internal/text/units"
	"github.com/dogged-crawler/dogged/internal/weburl"
)

// pagination is the next rule of a page. It reaches the next page of a listing by a link, by a form, or by repeating
// the request with one parameter changed.
type pagination struct {
	link   *extract.Selector
	header string
	cursor *field
	submit *extract.Selector
	fill   url.Values
	// counted means that param is a number to increase: an offset or, if byPage is set, a page number.
	counted, byPage bool
	param           string
	step            int
	total           *field
	while           *extract.Selector
}

// endsAtRepeat reports whether the paging ends at a page that gives what an earlier one gave.
func (p *pagination) endsAtRepeat() bool { return p.counted || p.submit != nil }

// apply queues the next page, if there is one. entries is the number of entries on this page, or negative if it is unknown.
func (p *pagination) apply(page *pageContext, entries int) {
	if p.while != nil && !p.while.Matches(page.Document.Root()) {
		return
	}
	current, target := page.Response.Request, page.Response.Request.Target()
	next := &crawl.Request{
		URL: target.URL + current.Route(), Method: target.Method, Body: target.Body, Header: current.Header.Clone(),
		Label: current.Label, Priority: current.Priority, Data: current.Data, SameDepth: true,
	}
	var hasNext bool
	var err error
	switch {
	case p.cursor != nil:
		var cursor []byte
		if cursor, err = p.cursor.value(page, page.Document.Root()); !isEmpty(cursor) && string(cursor) != "false" {
			hasNext, err = true, setParam(next, p.param, gjson.ParseBytes(cursor))
		}
	case p.counted:
		hasNext, err = p.advanceCounter(page, next, entries)
	case p.submit != nil:
		hasNext, err = p.useForm(page, next)
	default:
		hasNext = p.useNextLink(page, next)
	}
	if err != nil {
		page.fail(fmt.Errorf("the next page: %w", err))
	} else if hasNext {
		if !fetch.Trusts(weburl.URL(current.URL).Host(), weburl.URL(next.URL).Host()) {
			maps.DeleteFunc(next.Header, func(name string, _ []string) bool { return secret.IsName(name) })
		}
		page.EnqueueNextPage(next)
	}
}

// useNextLink makes next a GET of the URL in the link or header, and reports whether the page has a valid one.
func (p *pagination) useNextLink(page *pageContext, next *crawl.Request) bool {
	ref := page.Response.Header.Get(p.header)
	if p.link != nil {
		match, found := p.link.First(page.Document.Root())
		ref, _ = match.Link("")
		if found && needsClick(match, ref) {
			page.Note(crawl.NoteNextHasNoLink, 1)
		}
	} else if strings.EqualFold(p.header, "Link") {
		ref = extract.HeaderLink(page.Response.Header, "next")
	}
	u, err := page.Resolve(ref, next.Label)
	next.URL, next.Method, next.Body = string(u), http.MethodGet, nil
	next.Header.Del("Content-Type")
	return ref != "" && err == nil
}

// needsClick reports whether a match is a button or a script link, which only a browser can follow. A disabled element does
// not count, because that is how a last page ends its listing.
func needsClick(match extract.Node, ref string) bool {
	_, disabled := match.Attr("disabled")
	isButton := match.Tag() == "button" || match.Tag() == "input"
	return !disabled && (ref == "" && isButton || strings.HasPrefix(ref, "javascript:"))
}

// changingValue matches what changes in a form from one page to the next, whether or not the listing goes on.
var changingValue = regexp.MustCompile(`(?i)(^|&)(__|[^&=]*(viewstate|csrf|token|nonce\b))[^&]*|=\d+\b`)

// useForm makes next the request that the page's form sends, and reports whether the page has one that can be sent.
func (p *pagination) useForm(page *pageContext, next *crawl.Request) (bool, error) {
	match, found := p.submit.First(page.Document.Root())
	fill, err := fillValues(p.fill, page.values)
	if !found || err != nil {
		return false, err
	}
	sent, err := form.Send(page.Document, match.DOM(), fill)
	if errors.Is(err, form.ErrDisabled) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	next.URL, next.Method, next.Body = sent.URL, sent.Method, sent.Body
	next.Header.Del("Content-Type")
	if sent.Header != nil {
		maps.Copy(sent.Header, next.Header)
		next.Header = sent.Header
	}
	page.keyByContent(next, changingValue.ReplaceAllString(next.URL+"&"+string(next.Body), "")+string(next.Data))
	return true, nil
}

// keyByContent gives the next page's request a key that is a hash of this page's items and entries, and of a text that names the
// listing. Past its end, some sites return the last page again and again. That gives a known key, which ends the paging.
func (page *pageContext) keyByContent(next *crawl.Request, listing string) {
	digest := sha256.New()
	fmt.Fprintf(digest, "%s %s", next.Label, listing)
	for _, item := range page.Yield().Items {
		if item.Type != crawl.ScreenshotType {
			digest.Write(item.Fields)
		}
	}
	fmt.Fprintf(digest, "%q", page.matchedEntries)
	next.Key, next.CustomKey = weburl.CustomKey("after "+string(digest.Sum(nil))), true
}

// advanceCounter increases the offset or page number in next, and reports whether there is a next page.
func (p *pagination) advanceCounter(page *pageContext, next *crawl.Request, entries int) (bool, error) {
	first, step := int64(0), int64(cmp.Or(p.step, entries))
	if p.byPage {
		first, step = 1, int64(cmp.Or(p.step, 1))
	}
	old := getParam(next, p.param)
	counter, err := strconv.ParseInt(cmp.Or(rawjson.Text(old), strconv.FormatInt(first, 10)), 10, 64)
	switch {
	case err != nil:
		return false, fmt.Errorf("its %s is not a whole number", p.param)
	case entries == 0:
		return false, nil
	case step < 0:
		return false, errors.New("no rule has a selector to count by; give a step")
	}
	counter += step
	if p.total != nil {
		// A counter equal to the total is still fetched, because an offset may count from 1.
		if total, ok := units.LargestCount(p.total.text(page, page.Document.Root())); ok && counter > total {
			return false, nil
		}
	}
	if err := setParam(next, p.param, gjson.Parse("0")); err != nil {
		return false, err
	}
	page.keyByContent(next, fmt.Sprintf("%s %q", next.URL, next.Body))
	number := strconv.FormatInt(counter, 10)
	if old.Type == gjson.String {
		number = strconv.Quote(number)
	}
	return true, setParam(next, p.param, gjson.Parse(number))
}
