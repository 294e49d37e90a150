package spiderfile

import (
	"fmt"
	"strconv"

	"github.com/dogged-crawler/dogged/internal/extract"
	"github.com/dogged-crawler/dogged/internal/text/suggest"
)

// nodes returns the nodes that the field's value is taken from, of which there are several only for a list.
func (f *field) nodes(page *pageContext, n extract.Node, selector int) (nodes []extract.Node, _ error) {
	switch {
	case f.column != "":
		cell, found := page.row.Get(f.column)
		if !found && f.defaultValue == nil {
			return nil, fmt.Errorf("the table has no column %q; %s", f.column, suggest.Hint(f.column, page.row.Names))
		} else if cell.DOM() != nil {
			nodes = f.sourceNodes(page, cell, selector)
		}
	case f.fetched != "":
		for _, root := range page.Document.Fetched(f.fetched) {
			nodes = append(nodes, f.sourceNodes(page, root, selector)...)
		}
	case f.fromPage:
		nodes = f.sourceNodes(page, page.Document.Root(), selector)
	default:
		nodes = f.sourceNodes(page, n, selector)
	}
	if f.label != "" {
		var values []extract.Node
		for _, holder := range nodes {
			if value, found := holder.Pairs().Get(f.label); found {
				values = append(values, value)
			}
		}
		nodes = values
	}
	if !f.list {
		nodes = nodes[:min(len(nodes), 1)]
	}
	return nodes, nil
}

// sourceNodes returns the nodes that the value is taken from. selector is an index into f.selectors, if there are any.
func (f *field) sourceNodes(page *pageContext, n extract.Node, selector int) []extract.Node {
	switch {
	case len(f.selectors) > 0 && (f.list || f.label != ""):
		return f.selectors[selector].All(n)
	case len(f.selectors) > 0:
		if first, ok := f.selectors[selector].First(n); ok {
			return []extract.Node{first}
		}
	case f.template.Exists():
		filled, err := page.values.JSON(nil, f.template)
		if err == nil && string(filled) != "null" { // a reference to missing data gives no value
			return []extract.Node{extract.JSON(string(filled))}
		}
	case f.header != "":
		if value := page.Response.Header.Get(f.header); value != "" {
			return []extract.Node{extract.Plain(value)}
		}
	case f.metadata != "":
		if value := page.Document.Metadata().Get(f.metadata); value != "" {
			return []extract.Node{extract.Plain(value)}
		}
	case f.pageURL:
		return []extract.Node{extract.Plain(page.PageURL())}
	case f.status:
		if status := page.Response.Status; status != 0 {
			return []extract.Node{extract.JSON(strconv.Itoa(status))}
		}
	case f.failure:
		if page.Response.Failed {
			return []extract.Node{extract.Plain(page.Response.Request.Reason.String())}
		}
	default:
		return []extract.Node{n}
	}
	return nil
}
