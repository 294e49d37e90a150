// Package feed writes a crawl's items out. A feed is a cursor over the store's
// log of items, so it can always be continued or rebuilt, and a crawl never
// waits for one.
package feed

import (
	"errors"
	"io"
	"path/filepath"
	"sync"
	"time"

	"github.com/dogged-crawler/dogged/internal/crawl"
)

// Store is what feeds need of a crawl.
type Store interface {
	Records(after int64) ([]crawl.Record, error)
	Feeds() ([]crawl.Feed, error)
	SaveFeed(*crawl.Feed) error
}

// Config is what the feeds of a crawl share.
type Config struct {
	Store Store
	// Home is the folder that the stored names of files are relative to.
	Home string
	// Fields are those that the spider declares, if it does.
	Fields    []string
	Overwrite bool
	Stdout    io.Writer
}

// interval is how often a running feed catches up.
const interval = 250 * time.Millisecond

// sink is a destination.
type sink interface {
	// step writes the next stretch of the log, and reports whether there was one.
	step() (bool, error)
	// finish leaves the destination whole, once step has caught up.
	finish() error
	// release frees what the sink holds, finished or not.
	release()
}

// Set is the open feeds of a run.
type Set struct {
	sinks   []sink
	errs    []error
	closing chan struct{}
	running sync.WaitGroup
}

// Open recovers each feed from whatever the last run left. It fails if a file is someone else's.
func Open(specs []Spec, config *Config) (*Set, error) {
	set := &Set{closing: make(chan struct{}), errs: make([]error, len(specs))}
	for _, spec := range specs {
		open := openFile
		if spec.target == stdout {
			open = openStream
		}
		s, err := open(spec, config)
		if err != nil {
			for _, s := range set.sinks {
				_ = s.finish() // if this fails, the next run recovers as after a crash
				s.release()
			}
			return nil, err
		}
		set.sinks = append(set.sinks, s)
	}
	return set, nil
}

// Start keeps the feeds up with the log until Close. It calls failed when one cannot go on.
func (set *Set) Start(failed func()) {
	for i, s := range set.sinks {
		set.running.Go(func() {
			defer s.release()
			if set.errs[i] = set.follow(s); set.errs[i] != nil {
				failed()
			}
		})
	}
}

func (set *Set) follow(s sink) error {
	for last := false; !last; {
		select {
		case <-set.closing:
			last = true
		case <-time.After(interval):
		}
		for more := true; more; {
			var err error
			if more, err = s.step(); err != nil {
				return err
			}
		}
	}
	return s.finish()
}

// Close returns once every feed holds all the items committed before the call, or has failed.
func (set *Set) Close() error {
	close(set.closing)
	set.running.Wait()
	return errors.Join(set.errs...)
}

// storedName is a file's name as the store keeps it.
func storedName(home, path string) string {
	home, _ = filepath.Abs(home) // if there is no working folder, the path stands as given
	if abs, err := filepath.Abs(path); err == nil {
		path = abs
	}
	if relative, err := filepath.Rel(home, path); err == nil {
		path = relative
	}
	return filepath.ToSlash(path)
}

// Location is where a stored name points, as seen from the working folder.
func Location(home, name string) string {
	if name == stdout || filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(home, filepath.FromSlash(name))
}
