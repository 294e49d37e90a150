// Package feed writes a crawl's items out. A feed is a cursor over the store's
// log of items, so it can always be continued or rebuilt, and a crawl never
// waits for one.
package feed

import (
	"errors"
	"fmt"
	"io"
	"log/slog"
	"regexp"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/ncruces/go-sqlite3"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/s3"
)

// Store is what feeds need of a crawl.
type Store interface {
	LastRecord() (int64, error)
	Records(after, through int64) ([]crawl.Record, error)
	Feeds() ([]crawl.Feed, error)
	SaveFeed(*crawl.Feed) error
	SaveFeedError(name, text string) error
	TakeFeed(name string) (crawl.FeedWriter, error)
	LeaveFeed(name string) error
}

// Config is what the feeds of a crawl share.
type Config struct {
	Store Store
	// Home is the store's folder, which the stored names of files are relative to.
	// A store that workers share has none.
	Home string
	// Types are the items that the spider declares, if it does.
	Types     []crawl.ItemType
	Overwrite bool
	Stdout    io.Writer
	// S3 is needed only if a feed [Spec.NeedsS3].
	S3  *s3.Client
	Log *slog.Logger
	// Hurry, once closed, leaves the backlog of buckets and webhooks for the next run.
	Hurry <-chan struct{}

	// exporting makes each destination change once, whole.
	exporting bool
}

// NeedsS3 reports whether the feed goes to a bucket.
func (s Spec) NeedsS3() bool { return s.kind == toS3 }

const (
	// interval is how often a running feed catches up.
	interval = 250 * time.Millisecond
	// A destination that is down is tried again after a second, then twice as long each time.
	longestWait = 30 * time.Second
	// lastTries is how often it is tried in vain once the crawl is over.
	lastTries = 3
)

// sink is a destination.
type sink interface {
	common() *base
	// advance delivers what is due of the log up to last. If final, that is all of
	// it, and the destination is left whole.
	advance(last int64, final bool) error
	// release frees what the sink holds, finished or not.
	release()
}

// downError is a failure of the destination that may pass. Any other ends the
// feed for this run: after a failed write or sync, only recovery knows what is safe.
type downError struct{ error }

func (e downError) Unwrap() error { return e.error }

func down(err error) error {
	if err == nil {
		return nil
	}
	return downError{err}
}

func open(spec Spec, config *Config) (sink, error) {
	b, err := newBase(spec, config)
	if err != nil {
		return nil, err
	}
	var s interface {
		sink
		open() error
	}
	switch {
	case spec.kind == toStdout:
		s = &stream{base: b}
	case spec.kind == toTable:
		s = &table{base: b}
	case spec.batched():
		s = &batches{base: b, place: newPlace(b)}
	case spec.kind == toS3 || spec.shape.Format == parquetFormat || config.exporting:
		s = &whole{base: b, place: newPlace(b)}
	default:
		s = &file{base: b}
	}
	if err := s.open(); err != nil {
		s.release()
		return nil, b.explain(err)
	}
	return s, nil
}

func (b *base) explain(err error) error {
	var usage *crawl.UsageError
	switch {
	case errors.Is(err, errForeign) || errors.As(err, &usage) || errors.As(err, new(*crawl.StoreError)):
		return err
	case errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EIO) || errors.Is(err, syscall.EDQUOT) || errors.Is(err, syscall.EFBIG) ||
		errors.Is(err, sqlite3.FULL) || errors.Is(err, sqlite3.IOERR) || errors.Is(err, sqlite3.CANTOPEN):
		return fmt.Errorf("feed %s: %w; make room on the disk or mend it, then run the same command again", b.spec, err)
	}
	return fmt.Errorf("feed %s: %w", b.spec, err)
}

var storeFile = regexp.MustCompile(`\.(db|db-wal|db-shm|lock)($|#)`)

// Set is the open feeds of a run.
type Set struct {
	sinks   []sink // nil for one that another worker has
	errs    []error
	closing chan struct{}
	running sync.WaitGroup
}

// Open recovers each feed from whatever the last run left, and keeps it up with
// the log until Close. It fails if a local file is someone else's.
func Open(specs []Spec, config *Config) (*Set, error) {
	set := &Set{closing: make(chan struct{}), errs: make([]error, len(specs))}
	names := map[string]bool{}
	for _, spec := range specs {
		name := config.StoredName(spec)
		if inStore := !config.shared() && isLocal(name) && !strings.Contains(name, "/"); inStore && storeFile.MatchString(name) {
			return nil, crawl.Usagef("feed %s would be taken for a file of the store; name another folder", spec)
		}
		if names[name] {
			return nil, crawl.Usagef("two feeds go to %s; give each its own", spec)
		}
		names[name] = true
	}
	for _, spec := range specs {
		s, _, err := take(spec, config)
		if err != nil && !errors.Is(err, errStillHeld) {
			set.abandon()
			return nil, err
		}
		set.sinks = append(set.sinks, s)
	}
	for i, spec := range specs {
		set.running.Go(func() { set.errs[i] = set.keep(set.sinks[i], spec, config) })
	}
	return set, nil
}

func (set *Set) abandon() {
	for _, s := range set.sinks {
		if f, ok := s.(*file); ok { // an intent left open would let the next run cut whatever is put there
			_ = f.advance(f.Cursor, true) // if this fails, the next run recovers as after a crash
		}
		if s != nil {
			s.release()
		}
	}
}

// keep sees to one feed until the run ends.
func (set *Set) keep(s sink, spec Spec, config *Config) (err error) {
	// Another worker may do better with one that fails here. If this fails, the end of the run frees it.
	defer config.Store.LeaveFeed(config.StoredName(spec)) //nolint:errcheck // as above
	if s == nil {
		if s, err = set.standBy(spec, *config); s == nil {
			return err
		}
	}
	defer s.release()
	if err := set.follow(s); err != nil {
		return s.common().explain(err)
	}
	return nil
}

func (set *Set) follow(s sink) error {
	b, closing := s.common(), set.closing
	for wait, triesLeft := interval, lastTries; ; {
		select {
		case <-closing:
			closing, wait = nil, 0
		case <-time.After(wait):
		}
		final, before := closing == nil, b.Cursor
		last, err := b.store.LastRecord()
		if err == nil {
			err = s.advance(last, final)
		}
		b.report(err, final)
		if final && b.Cursor == before {
			triesLeft--
		}
		switch isDown := errors.As(err, new(downError)); {
		case err == nil && !final:
			wait = interval
		case !isDown || triesLeft == 0:
			return err
		case b.Cursor > before:
			wait = time.Second
		default:
			wait = min(max(2*wait, time.Second), longestWait)
		}
	}
}

// report records for `status` why a feed is behind, or that it no longer is.
func (b *base) report(err error, final bool) {
	var text string
	if err != nil {
		text = err.Error()
	}
	if text == b.Error || errors.Is(err, crawl.ErrLeaseLost) {
		return
	}
	if b.Error == "" && !final {
		b.config.Log.Warn("a feed is behind", "feed", b.spec.String(), "error", text)
	}
	b.Error = text
	// Only the note is saved, since what is in memory may be ahead of what is on disk.
	_ = b.store.SaveFeedError(b.Name, text) // a store that fails stops the run by itself
}

// Close returns once every feed holds all the items committed before the call, or has failed.
func (set *Set) Close() error {
	close(set.closing)
	set.running.Wait()
	return errors.Join(set.errs...)
}
