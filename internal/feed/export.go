package feed

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/oslock"
)

// Export writes the items committed so far to each destination, once, and
// records nothing. A file, an object or a table changes whole or not at all. It
// replaces what is there, but one of the crawl's own feeds only with Overwrite.
// It returns how many records each was given.
func Export(specs []Spec, config Config) (counts []int64, err error) {
	feeds, err := config.Store.Feeds()
	if err != nil {
		return nil, err
	}
	for _, spec := range specs {
		name := config.storedName(spec)
		replaced := spec.kind == toFile || spec.kind == toS3
		if spec.kind == toFile && oslock.Held(spec.target) {
			return nil, fmt.Errorf("%s: %w", spec, errBusy)
		}
		if replaced && !config.Overwrite && slices.ContainsFunc(feeds, func(f crawl.Feed) bool { return f.Name == name }) {
			return nil, fmt.Errorf("%s is a feed of this crawl, which could not go on with it; name another file or pass --overwrite", spec)
		}
	}
	last, err := config.Store.LastRecord()
	if err != nil {
		return nil, err
	}
	for _, spec := range specs {
		count, err := source{spec.shape, config.Store}.survey(last)
		if err != nil {
			return nil, crawl.Usagef("feed %s: %w", spec, err)
		}
		counts = append(counts, count)
	}
	config.Store, config.Overwrite, config.exporting = snapshot{config.Store, last}, true, true
	set, err := Open(specs, &config)
	if err != nil {
		return nil, err
	}
	if err := set.Close(); err != nil {
		return nil, err
	}
	return counts, nil
}

// survey counts the feed's records, and refuses a type or field that no item has, which is most likely misspelt.
func (s source) survey(last int64) (count int64, _ error) {
	if len(s.Types)+len(s.Fields) == 0 && s.Window == "" || last == 0 {
		return last, nil
	}
	var types []string
	var fields columns
	err := source{store: s.store}.records(0, last, func(r *crawl.Record) (bool, error) {
		if !slices.Contains(types, r.Type) {
			types = append(types, r.Type)
		}
		if s.wants(r) {
			count++
			_ = fields.learn(r.Fields) // past its limit it learns no more, which only spares the check below
		}
		return true, nil
	})
	names := slices.Clone(crawl.MetaFields)
	for _, c := range fields {
		names = append(names, c.Name)
	}
	if len(fields) > maxColumns {
		names = s.Fields
	}
	return count, cmp.Or(err, checkNames("type", s.Types, types), checkNames("field", s.Fields, names))
}

// snapshot is a store whose log ends where it did, and that keeps no feeds.
type snapshot struct {
	Store
	last int64
}

func (s snapshot) LastRecord() (int64, error)    { return s.last, nil }
func (snapshot) Feeds() ([]crawl.Feed, error)    { return nil, nil }
func (snapshot) SaveFeed(*crawl.Feed) error      { return nil }
func (snapshot) SaveFeedError(_, _ string) error { return nil }
