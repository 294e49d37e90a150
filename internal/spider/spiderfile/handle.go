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

// pages are the rules of a spider, by label.
type pages map[string]*page

type page struct {
	retryIf signs
	follow  []follow
	items   []item
	next    *next
	plan    *extract.Plan
	totals  []field // each named after the type of item that it counts
}

type item struct {
	kind     string
	selector *extract.Selector // nil for one item of the whole page
	fields   []field
	key      []string // paths to fields
}

// reading is one page on its way through its rules.
type reading struct {
	*spider.Builder
	values template.Values
	listed []string // what the follow rules matched, followed or not, if the paging needs it
}

func (p pages) handler(env spider.Env) crawl.Handler {
	return func(ctx context.Context, response *crawl.Response) (crawl.Yield, error) {
		request := response.Request
		r := &reading{Builder: spider.NewBuilder(ctx, env, response), values: template.Values{Args: env.Args, Data: request.Data}}
		if file := response.File; file != nil {
			fields, _ := rawjson.Marshal(file) // it has only strings and a number
			err := r.Emit(request.Label, request.Key.String(), fields)
			return r.Yield(), err
		}
		page := p[request.Label]
		if page == nil {
			return crawl.Yield{}, fmt.Errorf("the spider no longer has a page labelled %q; add it and retry", request.Label)
		}
		r.Document.Expect(page.plan)
		if sign := page.retryIf.shownBy(response, r.Document); sign != nil {
			return crawl.Yield{}, fmt.Errorf("%w: %s", crawl.ErrRetry, sign)
		}
		page.read(r)
		return r.Yield(), r.Err()
	}
}

func (r *reading) fail(err error) { _ = r.Fail(err) }

func (p *page) read(r *reading) {
	entries := -1 // what the first rule matched, which on a listing is how many things it lists
	for _, it := range p.items {
		if n := it.read(r); entries < 0 && it.selector != nil {
			entries = n
		}
	}
	for _, f := range p.follow {
		matches := f.read(r)
		if entries < 0 {
			entries = len(matches)
		}
		if p.next != nil && p.next.counted {
			for _, match := range matches {
				link, _ := f.linkIn(match)
				r.listed = append(r.listed, link, match.Text())
			}
		}
	}
	for _, f := range p.totals {
		if total, ok := units.LargestCount(f.text(r, r.Document.Root())); ok {
			r.SetTotal(f.name, total)
		}
	}
	if p.next != nil {
		p.next.read(r, entries)
	}
}

func (r *reading) matches(selector *extract.Selector) []extract.Node {
	if selector == nil {
		return []extract.Node{r.Document.Root()}
	}
	return selector.All(r.Document.Root())
}

// keyPart escapes the parts of a key of several fields, so that they cannot run together.
var keyPart = strings.NewReplacer(`\`, `\\`, "|", `\|`)

func (it *item) read(r *reading) int {
	matches := r.matches(it.selector)
	for i, match := range matches {
		object, err := appendObject(make([]byte, 0, 128), r, it.fields, match)
		if err != nil {
			r.fail(fmt.Errorf("%s item %d of %d: %w", it.kind, i+1, len(matches), err))
		}
		parts := make([]string, len(it.key))
		for i, path := range it.key {
			parts[i] = rawjson.Text(gjson.GetBytes(object, path))
			if len(parts) > 1 {
				parts[i] = keyPart.Replace(parts[i])
			}
		}
		r.fail(r.Emit(it.kind, strings.Join(parts, "|"), object))
	}
	return len(matches)
}
