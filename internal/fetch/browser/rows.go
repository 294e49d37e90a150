package browser

import (
	"context"
	"fmt"
	"slices"
	"strings"
)

// keptRows remembers the rows of a page's lists while a step repeats, so that those which the page drops can be put back.
type keptRows struct {
	selectors []*pageSelector
	lists     []keptList // one for each selector
	size      int
	// Until a list has grown, the rows may be only a menu's. So progress is told by the states that the whole page has been in.
	hasGrown bool
	states   map[pageState]bool
}

type pageState struct {
	Text     string // a hash
	Elements int
}

type keptList struct {
	order []string          // of the keys
	Rows  map[string]string `json:"rows"` // HTML by key
	// Open and Close are the tags of the elements around the list.
	Open  string `json:"open"`
	Close string `json:"close"`
}

// rowsMark starts the comment that says where a list's dropped rows go.
const rowsMark = "dogged-rows-"

func newKeptRows(p *Page) *keptRows {
	k := &keptRows{selectors: []*pageSelector{}, states: map[pageState]bool{}}
	for _, step := range p.Steps {
		if named := toPageSelector(step.Keep); named != nil {
			named.IsNamed, named.IsList = true, true
			k.selectors = append(k.selectors, named)
		}
	}
	if len(k.selectors) == 0 && slices.ContainsFunc(p.Steps, func(s Step) bool { return s.repeats() }) {
		for _, selector := range p.Rows {
			k.selectors = append(k.selectors, toPageSelector(selector))
		}
	}
	k.lists = make([]keptList, len(k.selectors))
	return k
}

// begin notes the page as it is before a step repeats.
func (k *keptRows) begin(ctx context.Context, step *Step) error {
	clear(k.states)
	_, err := k.collect(ctx, step)
	k.hasGrown = false
	return err
}

// collect notes the page's rows, and reports whether there is anything new.
func (k *keptRows) collect(ctx context.Context, step *Step) (isNew bool, _ error) {
	seen, err := call[struct {
		Keys [][]string
		pageState
	}](ctx, "look", k.selectors)
	if err != nil || len(seen.Keys) != len(k.lists) {
		return false, err
	}
	for i, keys := range seen.Keys {
		k.selectors[i].IsList = k.selectors[i].IsList || len(keys) > 0
		seen.Keys[i] = slices.DeleteFunc(keys, func(key string) bool { return k.lists[i].Rows[key] != "" })
		isNew = isNew || len(seen.Keys[i]) > 0
	}
	if step.Action == Scroll { // or a clock on the page would keep it going
		seen.Text = ""
	}
	isNewState := !k.states[seen.pageState]
	k.states[seen.pageState] = true
	if !isNew {
		return isNewState && !k.hasGrown, nil
	}
	k.hasGrown = true
	copies, err := call[[]keptList](ctx, "copy", k.selectors, seen.Keys)
	for i, found := range copies[:min(len(copies), len(k.lists))] {
		list := &k.lists[i]
		if len(list.Rows) == 0 {
			list.Rows, list.Open, list.Close = map[string]string{}, found.Open, found.Close
		}
		for _, key := range seen.Keys[i] {
			if html := found.Rows[key]; html != "" {
				list.order, list.Rows[key], k.size = append(list.order, key), html, k.size+len(html)
			}
		}
	}
	return err == nil, err
}

// restore puts the rows that a page has dropped into its HTML. present has the keys of those that it still has.
func (k *keptRows) restore(html string, present [][]string) string {
	for i, keys := range present[:min(len(present), len(k.lists))] {
		list := k.lists[i]
		for _, key := range keys {
			delete(list.Rows, key)
		}
		var dropped strings.Builder
		for _, key := range list.order {
			dropped.WriteString(list.Rows[key])
		}
		rows := dropped.String()
		if len(keys) == 0 && rows != "" {
			rows = list.Open + rows + list.Close
		}
		html = strings.Replace(html, fmt.Sprint("<!--", rowsMark, i, "-->"), rows, 1)
	}
	return html
}
