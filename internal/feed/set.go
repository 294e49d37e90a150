package feed

import (
	"errors"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/text/human"
)

const (
	// pollInterval is how often a running feed checks for new records.
	pollInterval = 250 * time.Millisecond
	// A destination that is down is retried after a second, and the wait then doubles up to maxRetryWait.
	maxRetryWait = 30 * time.Second
	// maxFinalTries is how many tries may deliver nothing after the crawl is over, before a feed gives up.
	maxFinalTries = 3
	// maxFinalWait is the longest Retry-After that a feed waits out after the crawl is over.
	maxFinalWait = 2 * time.Minute
)

var storeFile = regexp.MustCompile(`\.(db|db-wal|db-shm|lock)($|#)`)

// Set holds the open feeds of a run.
type Set struct {
	sinks   []sink // nil for a feed that another worker writes
	errs    []error
	closing chan struct{}
	running sync.WaitGroup
}

// Open recovers each feed from whatever the last run left, and then delivers new records in the background until Close. It
// fails if a local file is someone else's.
func Open(specs []Spec, config *Config) (*Set, error) {
	set := &Set{closing: make(chan struct{}), errs: make([]error, len(specs))}
	names := map[string]bool{}
	for _, spec := range specs {
		name := config.StoredName(spec)
		if inStore := !config.inFleet() && isLocal(name) && !strings.Contains(name, "/"); inStore && storeFile.MatchString(name) {
			return nil, crawl.Usagef("feed %s would be taken for a file of the store; name another folder", spec)
		}
		if names[name] {
			return nil, crawl.Usagef("two feeds go to %s; give each its own", spec)
		}
		names[name] = true
	}
	for _, spec := range specs {
		s, _, err := acquire(spec, config)
		if f, ok := s.(*fileSink); ok && f.keepsTail() { // a new file is to parse from the start
			if err = f.advance(f.Cursor, false); err != nil {
				f.release()
			}
		}
		if err != nil && !errors.Is(err, errLockedByStalledWorker) {
			set.abort()
			return nil, err
		}
		set.sinks = append(set.sinks, s)
	}
	for i, spec := range specs {
		set.running.Go(func() { set.errs[i] = set.runFeed(set.sinks[i], spec, config) })
	}
	return set, nil
}

// abort releases the sinks that were opened before another failed to open.
func (set *Set) abort() {
	for _, s := range set.sinks {
		if f, ok := s.(*fileSink); ok { // close the intent, or the next run would cut off whatever the user adds
			_ = f.advance(f.Cursor, true) // if this fails, the next run recovers as after a crash
		}
		if s != nil {
			s.release()
		}
	}
}

// runFeed writes one feed until the run ends. If s is nil, another worker has the feed, and this one stands by.
func (set *Set) runFeed(s sink, spec Spec, config *Config) (err error) {
	// Give the feed up on return: if it failed here, another worker may succeed. Should LeaveFeed fail, the end of the run
	// frees the feed anyway.
	defer config.Store.LeaveFeed(config.StoredName(spec)) //nolint:errcheck // as above
	if s == nil {
		if s, err = set.standBy(spec, *config); s == nil {
			return err
		}
	}
	defer s.release()
	if err := set.follow(s); err != nil {
		return s.common().wrapError(err)
	}
	return nil
}

// follow delivers new records until Close, and then completes the feed. It retries transient errors, and returns any
// other.
func (set *Set) follow(s sink) error {
	b, final := s.common(), false
	var down transientError // the last try's error, if it was transient
	for wait, triesLeft := pollInterval, maxFinalTries; ; {
		if !final {
			select {
			case <-set.closing:
				final, wait = true, 0
			case <-time.After(max(wait, time.Until(down.notBefore))):
			}
		}
		if final && down.error != nil && !b.waitToRetry(wait, down.notBefore) {
			return down
		}
		before := b.Cursor
		last, err := b.store.LastRecord()
		if err == nil {
			err = s.advance(last, final)
		}
		b.recordError(err, final)
		if final && b.Cursor == before {
			triesLeft--
		}
		down, _ = errors.AsType[transientError](err)
		switch {
		case err == nil && !final:
			wait = pollInterval
		case down.error == nil || triesLeft == 0:
			return err
		case b.Cursor > before:
			wait = time.Second
		default:
			wait = min(max(2*wait, time.Second), maxRetryWait)
		}
	}
}

// waitToRetry waits for the given time, and until notBefore, when the crawl is over. It returns false if the feed is to be
// left for the next run, because this one was stopped or the wait is too long.
func (b *base) waitToRetry(wait time.Duration, notBefore time.Time) bool {
	asked := time.Until(notBefore)
	if asked > maxFinalWait || b.config.skippingBacklog() {
		return false
	}
	if asked > wait {
		b.config.Log.Info("waiting for a feed's Retry-After", "feed", b.spec.String(), "until", human.Clock(notBefore))
	}
	select {
	case <-time.After(max(wait, asked)):
		return true
	case <-b.config.SkipBacklog:
		return false
	}
}

// recordError stores why the feed is behind, for `status` to show. A nil err clears the stored error.
func (b *base) recordError(err error, final bool) {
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
	// Save only the error text, since the progress in memory may be ahead of what is durable at the destination.
	_ = b.store.SaveFeedError(b.Name, text) // if the store is failing, the run stops anyway
}

// Close returns once every feed holds all the items committed before the call, or has failed.
func (set *Set) Close() error {
	close(set.closing)
	set.running.Wait()
	return errors.Join(set.errs...)
}
