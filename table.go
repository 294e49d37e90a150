package dogged

import (
	"fmt"
	"strings"
)

// Table returns the rows of the first table that matches, each by its headings. A cell that spans several rows or columns stands
// in each, and headings above each other are joined by a space. A match that is no table fails the page.
func (p *Page) Table(selector string) []map[string]Element { return p.root().Table(selector) }

// Pairs returns the texts of the values in all matches by their labels, as in a <dl>, a table of two columns or "Weight: 2 kg".
func (p *Page) Pairs(selector string) map[string]string { return p.root().Pairs(selector) }

// Table is like [Page.Table].
func (e Element) Table(selector string) (all []map[string]Element) {
	e = e.lock()
	defer e.unlock()
	tables := e.matches(selector)
	if len(tables) == 0 || e.page == nil {
		return nil
	}
	rows, _, err := tables[0].Table()
	if err != nil {
		_ = e.page.fail(fmt.Errorf("read %s as a table: %w", selector, err))
	}
	for _, row := range rows {
		cells := make(map[string]Element, len(row.Names))
		for i, name := range row.Names {
			cells[strings.Clone(name)] = Element{e.page, row.Values[i], e.isResumed}
		}
		all = append(all, cells)
	}
	return all
}

// Pairs is like [Page.Pairs].
func (e Element) Pairs(selector string) map[string]string {
	e = e.lock()
	defer e.unlock()
	all := map[string]string{}
	for _, holder := range e.matches(selector) {
		pairs := holder.Pairs()
		for i, name := range pairs.Names {
			if _, taken := all[name]; !taken {
				all[strings.Clone(name)] = strings.Clone(pairs.Values[i].Text())
			}
		}
	}
	return all
}
