package spiderfile

import (
	"fmt"
	"net/url"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/extract"
	"github.com/dogged-crawler/dogged/internal/spider/seed"
	"github.com/dogged-crawler/dogged/internal/spider/template"
	"github.com/dogged-crawler/dogged/internal/weburl"
)

// followRule is an entry of follow or download. It makes a request for each match of its selector.
type followRule struct {
	selector *extract.Selector // nil for one request for the whole page
	link     *extract.Selector // finds the link inside a match; nil if the match is the link
	attr     string
	fetched  string // see [pageContext.selectAll]
	// submit means that each match is a form or a button to send, with fill entered in the form.
	submit  bool
	fill    url.Values
	filter  seed.Filter
	data    []field
	request template.Request
}

// apply adds the rule's requests to the page. It returns all matches of the selector, including those that gave no request.
func (f *followRule) apply(page *pageContext) []extract.Node {
	matches, seen := page.selectAll(f.selector, f.fetched), map[weburl.URL]bool{}
	onlyByURL := f.request.Key == "" && !f.request.HasBody()
	var anyAllowed, anyRejected bool
	allows := func(u weburl.URL) bool {
		allowed := f.filter.Allows(u)
		anyAllowed, anyRejected = anyAllowed || allowed, anyRejected || !allowed
		return allowed && !seen[u]
	}
	for i, match := range matches {
		if page.CheckRoom(0) != nil {
			break
		}
		u, values, err := f.target(page, match, allows)
		if err == nil && f.submit {
			var fill url.Values
			if fill, err = fillValues(f.fill, values); err == nil {
				err = page.Submit(&f.request, match, fill, values)
			}
		} else if err == nil && u != "" {
			err = page.Enqueue(&f.request, u, values)
			seen[u] = onlyByURL && err == nil
		}
		if err != nil {
			page.fail(fmt.Errorf("link %d of %d: %w", i+1, len(matches), err))
		}
	}
	if anyRejected && !anyAllowed && page.Response.Request.Depth == 0 {
		page.Note(crawl.NoteAllRejected, 1)
	}
	return matches
}

// fillValues returns what to enter in a form, with its references replaced.
func fillValues(fill url.Values, values template.Values) (url.Values, error) {
	all := url.Values{}
	for name, templates := range fill {
		all[name] = nil // an empty list clears a checkbox
		for _, t := range templates {
			text, err := values.Text(t)
			if err != nil {
				return nil, err
			}
			all.Add(name, text)
		}
	}
	return all, nil
}

// target returns the URL that a match links to, and the values for its request template. The URL is empty if the link is
// missing, already seen or filtered out. As in a browser, a link that is malformed or is not http or https is not an error;
// it gives an empty URL too.
func (f *followRule) target(
	page *pageContext, match extract.Node, allows func(weburl.URL) bool,
) (u weburl.URL, values template.Values, _ error) {
	wanted := func(ref string) bool {
		var resolveErr error
		u, resolveErr = page.Resolve(ref, f.request.Label)
		return resolveErr == nil && allows(u)
	}
	if f.request.URL == "" && !f.submit {
		if link, ref, ok := f.linkIn(match); !ok || !wanted(ref) || page.IsNofollow(link) {
			return "", values, nil
		}
	}
	values = page.values
	if len(f.data) > 0 {
		data, err := appendObject(nil, page, f.data, match)
		if err != nil {
			return "", values, err
		}
		values.Data = template.Merge(values.Data, data)
	}
	if f.request.URL != "" {
		if ref, err := values.URL(f.request.URL); err != nil || !wanted(ref) {
			return "", values, err
		}
	}
	return u, values, nil
}

func (f *followRule) linkIn(match extract.Node) (link extract.Node, ref string, found bool) {
	if f.link != nil {
		if match, found = f.link.First(match); !found {
			return match, "", false
		}
	}
	ref, found = match.Link(f.attr)
	return match, ref, found
}
