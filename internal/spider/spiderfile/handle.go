package spiderfile

import (
	"context"
	"fmt"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/extract"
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
	totals  []field // each named after the type of item that it counts
}

// itemRule is an entry of items. It makes an item for each match of its selector.
type itemRule struct {
	itemType string
	selector *extract.Selector // nil for one item of the whole page
	fields   []field
	key      []string // the gjson paths of the fields that make up the item's key
}

// pageContext holds the state of one page while rules are applied to it.
type pageContext struct {
	*spider.Builder
	values template.Values
	// matchedEntries has the link and text of each match of the follow rules, whether or not it was followed. It is filled
	// only for pagination by offset or page number, which uses it to detect a repeated page.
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
	for _, f := range p.follow {
		matches := f.apply(page)
		if entries < 0 {
			entries = len(matches)
		}
		if p.next != nil && p.next.counted {
			for _, match := range matches {
				link, _ := f.linkIn(match)
				page.matchedEntries = append(page.matchedEntries, link, match.Text())
			}
		}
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

// selectAll returns the matches of selector, or the document's root if selector is nil.
func (page *pageContext) selectAll(selector *extract.Selector) []extract.Node {
	if selector == nil {
		return []extract.Node{page.Document.Root()}
	}
	return selector.All(page.Document.Root())
}

// keyPartEscaper escapes the values in a key of several fields, which are joined by |, so that different values cannot give
// the same key.
var keyPartEscaper = strings.NewReplacer(`\`, `\\`, "|", `\|`)

// apply emits the rule's items, and returns the number of matches.
func (it *itemRule) apply(page *pageContext) int {
	matches := page.selectAll(it.selector)
	for i, match := range matches {
		object, err := appendObject(make([]byte, 0, 128), page, it.fields, match)
		if err != nil {
			page.fail(fmt.Errorf("%s item %d of %d: %w", it.itemType, i+1, len(matches), err))
		}
		parts := make([]string, len(it.key))
		for i, path := range it.key {
			parts[i] = rawjson.Text(gjson.GetBytes(object, path))
			if len(parts) > 1 {
				parts[i] = keyPartEscaper.Replace(parts[i])
			}
		}
		page.fail(page.Emit(it.itemType, strings.Join(parts, "|"), object))
	}
	return len(matches)
}
