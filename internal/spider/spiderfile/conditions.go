package spiderfile

import (
	"bytes"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/goccy/go-yaml/ast"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/extract"
	"github.com/dogged-crawler/dogged/internal/text/yamltree"
	"github.com/dogged-crawler/dogged/internal/weburl"
)

// condition is an entry of retry_if or of a login's expired; messages call it a sign. It recognises a response that is not
// the page that was asked for, such as a captcha. It matches if all of the fields that are set match.
type condition struct {
	present, missing *extract.Selector
	text, url        string
}

func (c *condition) String() string {
	var parts []string
	if c.present != nil {
		parts = append(parts, "the page has "+c.present.String())
	}
	if c.missing != nil {
		parts = append(parts, "the page has no "+c.missing.String())
	}
	if c.text != "" {
		parts = append(parts, "it says "+strconv.Quote(c.text))
	}
	if c.url != "" {
		parts = append(parts, "its URL matches "+c.url)
	}
	return strings.Join(parts, " and ")
}

type conditions []*condition

// firstMatch returns the first condition that the page matches, or nil. An image or an archive can match only by its URL,
// since every element is missing from it. For the same reason, missing never matches a page that cannot be parsed.
func (all conditions) firstMatch(page *crawl.Response, d *extract.Document) *condition {
	for _, c := range all {
		if c.needsBody() && extract.BinaryType(page.Header, page.Body) != "" {
			continue
		}
		if (c.url == "" || weburl.MatchURL(c.url, weburl.URL(page.URL))) && bytes.Contains(d.Text(), []byte(c.text)) &&
			(c.present == nil || c.present.Matches(d.Root())) &&
			(c.missing == nil || !c.missing.Matches(d.Root()) && d.Err() == nil) {
			return c
		}
	}
	return nil
}

// applicableTo leaves out the conditions that look for a missing element, if the page is not HTML. Any JSON lacks the element.
func (all conditions) applicableTo(page *crawl.Response) conditions {
	if extract.IsHTML(page.Header, page.Body) {
		return all
	}
	return slices.DeleteFunc(slices.Clone(all), func(c *condition) bool { return c.missing != nil && !c.missing.IsJSON() })
}

// readConditions reads one condition or a list. If statuses is not nil, it also accepts the key status, and appends the codes
// to *statuses.
func (r *nodeReader) readConditions(n ast.Node, statuses *[]int) (all conditions) {
	for _, entry := range r.List(n) {
		c, problemsBefore := &condition{}, r.ProblemCount()
		known := r.withSelector(&c.present, keys{
			"missing": func(n ast.Node) { c.missing = r.readSelector(n, extract.Compile) },
			"text":    func(n ast.Node) { c.text, _ = r.Text(n) },
			"url":     r.textInto(&c.url, checkGlob),
		})
		hasStatus := false
		if statuses != nil {
			known["status"] = func(n ast.Node) {
				for _, code := range r.List(n) {
					*statuses = append(*statuses, yamltree.Value(&r.Tree, code, parseExpiredStatus))
					hasStatus = true
				}
			}
		}
		if r.isShorthand(entry) {
			c.present = r.readSelector(entry, extract.Compile)
		} else {
			r.Read(entry, known)
		}
		switch isEmpty := *c == (condition{}); {
		case r.ProblemCount() > problemsBefore:
		case hasStatus && !isEmpty:
			r.Report(entry, "a status is a sign by itself; make it an entry of its own")
		case isEmpty && !hasStatus:
			r.Report(entry, "this sign says nothing; add css, xpath, json, missing, text or url")
		case !isEmpty:
			all = append(all, c)
		}
	}
	return all
}

// parseExpiredStatus parses a status that means that a session has ended: any 4xx except 407 (proxy) and 429 (rate limit).
func parseExpiredStatus(text string) (int, error) {
	code, err := strconv.Atoi(text)
	if err != nil || code < 400 || code > 499 || slices.Contains([]int{407, 429}, code) {
		return 0, errors.New("want a status such as 403")
	}
	return code, nil
}
