package feed

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"sync"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/sys/oslock"
)

// Exported is a destination that an export has written.
type Exported struct {
	Spec    Spec
	Records int64
}

// Export writes the store's records to each destination once, and stores no progress. A file, an object or a table changes
// whole or not at all. Export replaces an existing file or object, but needs Overwrite to replace one of the crawl's own
// feeds.
func Export(specs []Spec, config Config) (done []Exported, err error) {
	last, err := config.Store.LastRecord()
	for _, spec := range specs {
		err = cmp.Or(err, config.checkExport(spec))
	}
	if err != nil {
		return nil, err
	}
	view := &snapshot{Store: config.Store, last: last, counts: map[recordGroup]int64{}}
	config.keepsEdits = !config.Overwrite
	config.Store, config.Overwrite, config.exporting = view, true, true
	set, err := Open(specs, &config)
	if err != nil {
		return nil, err
	}
	err = set.Close()
	for i, spec := range specs {
		if set.errs[i] == nil {
			count, countErr := view.count(spec.output)
			done = append(done, Exported{spec, count})
			err = errors.Join(err, countErr)
		}
	}
	return done, err
}

func (c *Config) checkExport(spec Spec) error {
	if spec.kind == toFile && oslock.Held(spec.target) {
		return fmt.Errorf("%s: %w", spec, errLocked)
	}
	feeds, err := c.Store.Feeds()
	target, _ := os.Stat(spec.target) // on error it is nil, for which os.SameFile is always false
	for _, f := range feeds {
		feed, _ := os.Stat(ResolveName(c.Home, f.Name))
		same := f.Name == c.StoredName(spec) || os.SameFile(target, feed)
		if same && !c.Overwrite && (spec.kind == toFile || spec.kind == toS3 || spec.kind == toCorpus) {
			return fmt.Errorf("%s is a feed of this crawl, which could not go on with it; name another file or pass --overwrite", spec)
		}
	}
	return err
}

// snapshot is the Store that an export's feeds see. Its log ends at the record that was last when the export began, and it
// neither loads nor saves progress.
type snapshot struct {
	Store
	last int64

	// Records are counted as the feeds read them, since reading is most of an export's time and a second pass would be
	// slow. counted is the number of the last record counted.
	mu      sync.Mutex
	counted int64
	counts  map[recordGroup]int64
}

// recordGroup holds the properties of a record that decide whether a feed includes it.
type recordGroup struct{ itemType, window string }

func (s *snapshot) Records(after, through int64) ([]crawl.Record, error) {
	records, err := s.Store.Records(after, through)
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, r := range records {
		if after <= s.counted && r.Seq > s.counted {
			s.counts[recordGroup{r.Type, r.Window}]++
			s.counted = r.Seq
		}
	}
	return records, err
}

// count returns how many records a feed with these options includes. Call it only after the feeds have ended.
func (s *snapshot) count(output outputOptions) (n int64, _ error) {
	if output.Format == corpusFormat {
		err := source{output, s}.records(0, s.last, func(r *crawl.Record) (bool, error) {
			if file, _ := output.pageFile(r); file != nil {
				n++
			}
			return true, nil
		})
		return n, err
	}
	_, err := source{store: s}.count(s.counted, s.last)
	for g, count := range s.counts {
		if output.includes(&crawl.Record{Item: crawl.Item{Type: g.itemType}, Window: g.window}) {
			n += count
		}
	}
	return n, err
}

func (s *snapshot) LastRecord() (int64, error)              { return s.last, nil }
func (*snapshot) Feeds() ([]crawl.Feed, error)              { return nil, nil }
func (*snapshot) SaveFeed(*crawl.Feed) error                { return nil }
func (*snapshot) TakeFeed(string) (crawl.FeedWriter, error) { return crawl.ThisRun, nil }
func (*snapshot) LeaveFeed(string) error                    { return nil }
func (*snapshot) SaveFeedError(_, _ string) error           { return nil }

// CheckView returns an error if the destination could not hold all of the view, as a table cannot hold a history.
func (s Spec) CheckView(view crawl.View) error {
	switch {
	case s.byWindow() && view.History:
		return fmt.Errorf("feed %s: a history covers every window; leave {window} out of the name", s)
	case s.output.Changes:
		return fmt.Errorf("feed %s: the option changes is for a crawl's feed; write export --changes", s)
	case s.kind == toCorpus && view.History:
		return fmt.Errorf("feed %s: a corpus has one file for each page, so it cannot hold a history; use another format", s)
	case s.kind == toTable && view.History:
		return fmt.Errorf("feed %s: a table keeps one row for each item, so it cannot hold a history; use another format", s)
	}
	return nil
}
