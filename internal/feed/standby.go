package feed

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/dogged-crawler/dogged/internal/crawl"
)

// In a fleet, one worker writes each feed and the others stand by. The store
// refuses the progress of a worker that has been taken over from, so all that one
// can still do is finish the step that it was in.

// inFleet reports whether other workers, on any machine, may have a hand in the feeds.
func (c *Config) inFleet() bool { return c.Home == "" }

var errLockedByStalledWorker = errors.New("a worker that has stopped answering still holds it; let that process go on, or kill it")

// acquire opens a feed if it is this run's to write, and otherwise returns whose it is.
func acquire(spec Spec, config *Config) (sink, crawl.FeedWriter, error) {
	writer, err := config.Store.TakeFeed(config.StoredName(spec))
	if err != nil || writer != crawl.ThisRun {
		return nil, writer, err
	}
	s, err := open(spec, config)
	return s, writer, err
}

// standBy returns the feed, opened, when it falls to this run, or nil if the run may end without.
func (set *Set) standBy(spec Spec, config Config) (sink, error) {
	config.Overwrite = config.Overwrite && spec.kind != toStdout // which would print again what the last writer has
	name, closing, warned := config.StoredName(spec), set.closing, false
	for wait, triesLeft := 4*pollInterval, maxFinalTries; ; {
		select {
		case <-closing:
			closing, wait = nil, pollInterval/2
		case <-time.After(wait):
		}
		final := closing == nil
		if complete, err := config.isComplete(spec); err != nil || complete && final {
			return nil, err
		} else if complete {
			continue
		}
		s, writer, err := acquire(spec, &config)
		held := errors.Is(err, errLockedByStalledWorker)
		if err != nil && (!held || !warned) && config.Store.SaveFeedError(name, err.Error()) == nil {
			config.Log.Warn("a feed is behind", "error", err)
			warned = true
		}
		if held && final {
			triesLeft--
		}
		if s != nil || err != nil && (!held || triesLeft == 0) || final && (writer == crawl.BusyRun || config.skippingBacklog()) {
			return s, err
		}
	}
}

// isComplete reports whether some worker has left the feed with every record.
func (c *Config) isComplete(spec Spec) (bool, error) {
	all, err := loadProgress(c.Store)
	single := !spec.batched() && (spec.kind == toFile || spec.kind == toS3)
	return slices.ContainsFunc(all, func(p progress) bool {
		return p.Name == c.StoredName(spec) && p.Lag == 0 && p.Intent == "" && (p.Content.Length > 0 || !single)
	}), err
}

func (c *Config) skippingBacklog() bool {
	select {
	case <-c.Hurry:
		return true
	default:
		return false
	}
}

// currentLocation names the folder of a local feed, as distinct from those that other workers mean by the same path.
func (b *base) currentLocation() string {
	if !b.config.inFleet() || !isLocal(b.Name) {
		return ""
	}
	machine, _ := os.Hostname()
	folder, _ := filepath.Abs(filepath.Dir(b.spec.target))
	return machine + ":" + folder
}

// Elsewhere describes the local feeds that were last written in another worker's folder.
func Elsewhere(specs []Spec, config *Config) (descriptions []string, _ error) {
	all, err := loadProgress(config.Store)
	for _, spec := range specs {
		b := base{spec: spec, config: config, progress: progress{Name: config.StoredName(spec)}}
		i := slices.IndexFunc(all, func(p progress) bool { return p.Name == b.Name })
		if i >= 0 && all[i].WriterLocation != "" && all[i].WriterLocation != b.currentLocation() {
			descriptions = append(descriptions, fmt.Sprintf("%s was last written by another worker, in %s", spec, all[i].WriterLocation))
		}
	}
	return descriptions, err
}

// fence fails for a worker that has been taken over from. It comes just before a step that cannot be taken back.
func (b *base) fence() error {
	if !b.config.inFleet() {
		return nil
	}
	return b.save()
}
