package spiderfile

import (
	"context"
	"fmt"
	"strings"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/extract"
	"github.com/dogged-crawler/dogged/internal/units"
)

// pages are the rules of a spider, by label.
type pages map[string]*page

type page struct {
	follow []follow
	items  []item
	totals []field // each named after the type of item that it counts
}

type follow struct {
	selector *extract.Selector
	attr     string
	label    string
	priority int
	download bool // label is then the type of the file's item
}

type item struct {
	kind     string
	selector *extract.Selector // nil for one item of the whole page
	fields   []field
	key      []int // indexes into fields
}

type field struct {
	name     string
	selector *extract.Selector // nil for the item's own element
	attr     string
	required bool
}

func (p pages) handle(_ context.Context, response *crawl.Response) (yield crawl.Yield, err error) {
	if file := response.File; file != nil {
		fields, err := crawl.Marshal(file)
		return crawl.Yield{Items: []crawl.Item{{Type: response.Request.Label, Key: response.Request.Key.String(), Fields: fields}}}, err
	}
	page := p[response.Request.Label]
	if page == nil {
		return yield, fmt.Errorf("the spider no longer has a page labelled %q; add it and retry", response.Request.Label)
	}
	document := extract.New(response)
	root := document.Root()
	for _, f := range page.follow {
		for _, u := range document.Links(f.selector.All(root), f.attr) {
			yield.Links = append(yield.Links, &crawl.Request{URL: string(u), Label: f.label, Priority: f.priority, Download: f.download})
		}
	}
	for _, f := range page.totals {
		text, _ := f.extract(root)
		if total, ok := units.LargestCount(text); ok {
			yield.SetTotal(f.name, total)
		}
	}
	for _, it := range page.items {
		matches := []extract.Node{root}
		if it.selector != nil {
			matches = it.selector.All(root)
		}
		for i, match := range matches {
			record, err := it.extract(match)
			if err != nil {
				return yield, fmt.Errorf("%s item %d of %d: %w", it.kind, i+1, len(matches), err)
			}
			yield.Items = append(yield.Items, record)
		}
	}
	return yield, document.Err()
}

// keyPart escapes the parts of a key of several fields, so that they cannot run together.
var keyPart = strings.NewReplacer(`\`, `\\`, "|", `\|`)

func (it item) extract(n extract.Node) (crawl.Item, error) {
	values := make([]string, len(it.fields))
	object := append(make([]byte, 0, 128), '{')
	for i, f := range it.fields {
		value, found := f.extract(n)
		if f.required && value == "" {
			return crawl.Item{}, fmt.Errorf("the required field %q has no value", f.name)
		}
		if i > 0 {
			object = append(object, ',')
		}
		if object = append(crawl.AppendString(object, f.name), ':'); found {
			object, values[i] = crawl.AppendString(object, value), value
		} else {
			object = append(object, "null"...)
		}
	}
	parts := make([]string, len(it.key))
	for i, at := range it.key {
		if parts[i] = values[at]; len(parts) > 1 {
			parts[i] = keyPart.Replace(parts[i])
		}
	}
	return crawl.Item{Type: it.kind, Key: strings.Join(parts, "|"), Fields: append(object, '}')}, nil
}

func (f field) extract(n extract.Node) (value string, found bool) {
	if f.selector != nil {
		if n, found = f.selector.First(n); !found {
			return "", false
		}
	}
	if f.attr == "" {
		return n.Text(), true
	}
	value, found = n.Attr(f.attr)
	return strings.TrimSpace(value), found
}
