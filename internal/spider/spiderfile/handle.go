package spiderfile

import (
	"context"
	"fmt"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/extract"
	"github.com/dogged-crawler/dogged/internal/fetch/browser"
	"github.com/dogged-crawler/dogged/internal/spider"
	"github.com/dogged-crawler/dogged/internal/spider/template"
	"github.com/dogged-crawler/dogged/internal/text/rawjson"
	"github.com/dogged-crawler/dogged/internal/text/units"
)

// rulesByLabel is the pages section of a spider file.
type rulesByLabel map[string]*pageRules

// pageRules are the rules for the pages with one label.
type pageRules struct {
	retryIf conditions
	follow  []followRule
	items   []itemRule
	next    *pagination
	totals  []field       // each named after the type of item that it counts
	failed  *pageRules    // for a request that has failed for good
	accepts []int         // the statuses other than 2xx that count as a page
	render  *browser.Page // nil if the page is not rendered
}

// pageContext holds the state of one page while rules are applied to it.
type pageContext struct {
	*spider.Builder
	values template.Values
	row    extract.Row // the table row that the current item is made of, if any
	// matchedEntries has the link and text of each match of the follow rules, whether or not it was followed. It is filled
	// only for pagination by offset, page number or form, which uses it to detect a repeated page.
	matchedEntries []string
}

func (p rulesByLabel) handler(env spider.Env) crawl.Handler {
	return func(ctx context.Context, response *crawl.Response) (crawl.Yield, error) {
		request := response.Request
		page := &pageContext{
			Builder: spider.NewBuilder(ctx, env, response), values: template.Values{Args: env.Args, Data: request.Data},
		}
		defer page.Document.Release()
		if file := response.File; file != nil {
			fields, _ := rawjson.Marshal(file) // cannot fail: a File has only strings and a number
			err := page.Emit(request.Label, request.Key.String(), fields)
			return page.Yield(), err
		}
		rules := p[request.Label]
		if rules == nil {
			return crawl.Yield{}, fmt.Errorf("the spider no longer has a page labelled %q; add it and retry", request.Label)
		}
		if response.Failed {
			rules.failed.apply(page)
			return page.Yield(), page.Err()
		}
		var unread string
		if mediaType := extract.BinaryType(response.Header, response.Body); mediaType != "" {
			var complete bool
			if rules, complete = rules.withoutBody(); !complete {
				unread = mediaType
			}
		}
		if matched := rules.retryIf.firstMatch(response, page.Document); matched != nil {
			return crawl.Yield{}, fmt.Errorf("%w: %s", crawl.ErrRetry, matched)
		}
		rules.apply(page)
		yield := page.Yield()
		yield.Unread = unread
		return yield, page.Err()
	}
}

func (page *pageContext) fail(err error) { _ = page.Fail(err) }

func (p *pageRules) apply(page *pageContext) {
	// entries is the number of entries on a listing: the matches of the first item rule with a selector, or else of the first
	// follow rule. It stays -1 if there is no such rule.
	entries := -1
	for _, it := range p.items {
		if n := it.apply(page); entries < 0 && it.selector != nil {
			entries = n
		}
	}
	anyLink := len(p.follow) == 0
	for _, f := range p.follow {
		matches := f.apply(page)
		anyLink = anyLink || len(matches) > 0
		if entries < 0 {
			entries = len(matches)
		}
		if p.next != nil && p.next.endsAtRepeat() {
			for _, match := range matches {
				_, link, _ := f.linkIn(match)
				page.matchedEntries = append(page.matchedEntries, link, match.Text())
			}
		}
	}
	if r := page.Response.Request; !anyLink && r.Depth == 0 && page.Env.Render[r.Label] != nil && !page.Response.Failed {
		page.Note(crawl.NoteNothingToFollow, 1)
	}
	for _, f := range p.totals {
		if total, ok := units.LargestCount(f.text(page, page.Document.Root())); ok {
			page.SetTotal(f.name, total)
		}
	}
	if p.next != nil {
		p.next.apply(page, entries)
	}
}

// selectAll returns the matches of selector, or the root if selector is nil. It looks in the page, or in each JSON response
// that the page has fetched from a URL that matches a glob.
func (page *pageContext) selectAll(selector *extract.Selector, fetched string) (matches []extract.Node) {
	roots := []extract.Node{page.Document.Root()}
	if fetched != "" {
		roots = page.Document.Fetched(fetched)
	}
	if selector == nil {
		return roots
	}
	for _, root := range roots {
		matches = append(matches, selector.All(root)...)
	}
	return matches
}
