package dogged

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"math"
	"slices"
	"time"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/store"
	"github.com/dogged-crawler/dogged/internal/text/suggest"
)

// Record is an item that a crawl has committed.
type Record[T any] struct {
	Value     T
	Type, Key string
	// URL is the page that gave the item.
	URL        string
	Window     string
	ObservedAt time.Time
	// Revision is 1, and one more each time that the item gets new values in its window.
	Revision int
	// Change is "added", "changed" or "removed" in a view of changes, and otherwise empty.
	Change string
}

func newRecord[T any](r crawl.Record, value T) Record[T] {
	return Record[T]{value, r.Type, r.Key, r.URL, r.Window, r.ObservedAt, r.Revision, string(r.Change)}
}

// View says which of a crawl's items to read. By default it is the latest record of each.
type View struct {
	// Store is as in [Options], and Name is the crawl's name, as in [Result].
	Store, Name string
	// Type limits the view to the items of one type. A type that the crawl has never had is an error.
	Type string
	// Window limits the view to the window with this label.
	Window string
	// History has each item once for every window that observed it.
	History bool
	// Changes has what was added, changed or removed since the window before.
	Changes bool
}

// Items iterates over the items that a crawl has committed, each decoded from JSON into a T. The crawl may be running, and
// what it commits meanwhile is left out. An error ends the iteration.
func Items[T any](ctx context.Context, view View) iter.Seq2[Record[T], error] {
	return func(yield func(Record[T], error) bool) {
		stopped := false
		err := withCrawl(view.Store, view.Name, func(c *store.Crawl) error {
			return view.each(ctx, c, func(r crawl.Record) (bool, error) {
				var value T
				if err := json.Unmarshal(r.Fields, &value); err != nil {
					return false, fmt.Errorf("the %s item %q: %w", r.Type, r.Key, err)
				}
				stopped = !yield(newRecord(r, value), nil)
				return !stopped, nil
			})
		})
		if err != nil && !stopped {
			yield(Record[T]{}, err)
		}
	}
}

func (v View) each(ctx context.Context, c *store.Crawl, visit func(crawl.Record) (more bool, _ error)) error {
	if v.History && (v.Changes || v.Window != "") {
		return errors.New("a view's History covers every window; leave out Window and Changes")
	}
	log, err := c.View(crawl.View{Window: v.Window, History: v.History, Changes: v.Changes})
	if err != nil {
		return err
	}
	types, err := c.ItemTypes()
	if err != nil {
		return err
	}
	var names []string
	for _, t := range types {
		names = append(names, t.Name)
	}
	if v.Type != "" && len(names) > 0 && !slices.Contains(names, v.Type) {
		return fmt.Errorf("no item has the type %q; %s", v.Type, suggest.Hint(v.Type, names))
	}
	for after := int64(0); ; {
		records, err := log.Records(after, math.MaxInt64)
		if err = cmp.Or(err, ctx.Err()); err != nil || len(records) == 0 {
			return err
		}
		for _, r := range records {
			if after = r.Seq; v.Type != "" && r.Type != v.Type {
				continue
			}
			if more, err := visit(r); !more {
				return err
			}
		}
	}
}

func withCrawl(location, name string, use func(*store.Crawl) error) (err error) {
	at, err := store.Locate(location)
	if err = cmp.Or(err, crawl.CheckName(name)); err != nil {
		return err
	}
	c, err := at.Open(name)
	if err != nil {
		return fmt.Errorf("crawl %q in %s: %w", name, at, err)
	}
	defer func() { err = cmp.Or(err, c.Close()) }()
	return use(c)
}
