package spiderfile

import (
	"fmt"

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
	filter   seed.Filter
	data     []field
	request  template.Request
}

// apply adds the rule's requests to the page. It returns all matches of the selector, including those that gave no request.
func (f *followRule) apply(page *pageContext) []extract.Node {
	matches, seen := page.selectAll(f.selector), map[weburl.URL]bool{}
	onlyByURL := f.request.Key == "" && f.request.Body == nil && f.request.JSON == nil && f.request.Form == nil
	for i, match := range matches {
		if page.CheckRoom(0) != nil {
			break
		}
		u, values, err := f.target(page, match, seen)
		if err == nil && u != "" {
			err = page.Enqueue(&f.request, u, values)
			seen[u] = onlyByURL && err == nil
		}
		if err != nil {
			page.fail(fmt.Errorf("link %d of %d: %w", i+1, len(matches), err))
		}
	}
	return matches
}

// target returns the URL that a match links to, and the values for its request template. The URL is empty if the link is
// missing, already seen or filtered out. As in a browser, a link that is malformed or is not http or https is not an error;
// it gives an empty URL too.
func (f *followRule) target(
	page *pageContext, match extract.Node, seen map[weburl.URL]bool,
) (u weburl.URL, values template.Values, _ error) {
	wanted := func(ref string) bool {
		var resolveErr error
		u, resolveErr = page.Document.Resolve(ref)
		return resolveErr == nil && !seen[u] && f.filter.Allows(u)
	}
	if f.request.URL == "" {
		if ref, ok := f.linkIn(match); !ok || !wanted(ref) {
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

func (f *followRule) linkIn(match extract.Node) (ref string, found bool) {
	if f.link != nil {
		if match, found = f.link.First(match); !found {
			return "", false
		}
	}
	return match.Link(f.attr)
}
