package spiderfile

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"strconv"
	"strings"

	"github.com/goccy/go-yaml/ast"
	"github.com/tidwall/gjson"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/extract"
	"github.com/dogged-crawler/dogged/internal/fetch"
	"github.com/dogged-crawler/dogged/internal/text/rawjson"
	"github.com/dogged-crawler/dogged/internal/text/secret"
	"github.com/dogged-crawler/dogged/internal/text/units"
	"github.com/dogged-crawler/dogged/internal/weburl"
)

// pagination is the next rule of a page. It reaches the next page of a listing by a link, or by repeating the request with
// one parameter changed.
type pagination struct {
	link   *extract.Selector
	header string
	cursor *field
	// counted means that param is a number to increase: an offset or, if byPage is set, a page number.
	counted, byPage bool
	param           string
	step            int
	total           *field
	while           *extract.Selector
}

func (r *reader) readNext(n ast.Node) *pagination {
	p, methods := &pagination{}, 0
	if r.isShorthand(n) {
		p.link = r.readSelector(n, extract.Compile)
		return p
	}
	method := func(read func(ast.Node)) func(ast.Node) { return func(n ast.Node) { methods++; read(n) } }
	problemsBefore := r.ProblemCount()
	r.Read(n, keys{
		"link":   method(func(n ast.Node) { p.link = r.readSelector(n, extract.Compile) }),
		"header": method(func(n ast.Node) { p.header, _ = r.Text(n) }),
		"cursor": method(func(n ast.Node) { p.cursor = new(r.readField("cursor", n, extract.Compile, nil)) }),
		"offset": method(func(n ast.Node) { p.param, p.counted = r.Text(n) }),
		"page":   method(func(n ast.Node) { p.param, p.counted = r.Text(n); p.byPage = true }),
		"param":  func(n ast.Node) { p.param, _ = r.Text(n) },
		"step":   func(n ast.Node) { p.step = r.readInt(n) },
		"total":  func(n ast.Node) { p.total = new(r.readField("total", n, extract.Compile, nil).asTotal()) },
		"while":  func(n ast.Node) { p.while = r.readSelector(n, extract.Compile) },
	})
	switch {
	case r.ProblemCount() > problemsBefore:
	case methods != 1:
		r.Report(n, "say how the pages go on with one of link, header, cursor, offset and page")
	case p.cursor != nil && p.param == "":
		r.Report(n, "add param, to name the parameter that takes the cursor")
	case !p.counted && (p.step != 0 || p.total != nil) || p.step < 0:
		r.Report(n, "step and total are for offset and page, and a step is above 0")
	}
	return p
}

// apply queues the next page, if there is one. entries is the number of entries on this page, or negative if it is unknown.
func (p *pagination) apply(page *pageContext, entries int) {
	if p.while != nil && !p.while.Matches(page.Document.Root()) {
		return
	}
	current, target := page.Response.Request, page.Response.Request.Target()
	next := &crawl.Request{
		URL: target.URL, Method: target.Method, Body: target.Body, Header: current.Header.Clone(),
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
		match, _ := p.link.First(page.Document.Root())
		ref, _ = match.Link("")
	} else if strings.EqualFold(p.header, "Link") {
		ref = extract.HeaderLink(page.Response.Header, "next")
	}
	u, err := page.Document.Resolve(ref)
	next.URL, next.Method, next.Body = string(u), http.MethodGet, nil
	next.Header.Del("Content-Type")
	return ref != "" && err == nil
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
	// Past the end of a listing, some sites return the last page again and again. So the key of the next request is a hash of
	// this page's items and entries, and of the request with its counter set to 0. A repeated page then gives a key that is
	// already known, which ends the pagination.
	if err := setParam(next, p.param, gjson.Parse("0")); err != nil {
		return false, err
	}
	digest := sha256.New()
	fmt.Fprintf(digest, "%s %s %q", next.Label, next.URL, next.Body)
	for _, item := range page.Yield().Items {
		digest.Write(item.Fields)
	}
	fmt.Fprintf(digest, "%q", page.matchedEntries)
	next.Key, next.CustomKey = weburl.CustomKey("after "+string(digest.Sum(nil))), true
	number := strconv.FormatInt(counter, 10)
	if old.Type == gjson.String {
		number = strconv.Quote(number)
	}
	return true, setParam(next, p.param, gjson.Parse(number))
}
