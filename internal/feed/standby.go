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

// In a fleet, one worker writes each feed and the others stand by. Once another worker has taken over, the store rejects
// the old writer's progress. So all that the old writer can still do is finish the step that it was in.

// inFleet reports whether the store is shared, so that other workers, on any machine, may write the same feeds.
func (c *Config) inFleet() bool { return c.Home == "" }

var errLockedByStalledWorker = errors.New("a worker that has stopped answering still holds it; let that process go on, or kill it")

// acquire claims a feed for this run and opens it. If another run has the feed, the sink is nil and the FeedWriter
// describes that run.
func acquire(spec Spec, config *Config) (sink, crawl.FeedWriter, error) {
	writer, err := config.Store.TakeFeed(config.StoredName(spec))
	if err != nil || writer != crawl.ThisRun {
		return nil, writer, err
	}
	s, err := open(spec, config)
	return s, writer, err
}

// standBy waits until this run can take the feed over, and returns the opened sink. It returns a nil sink if the run may
// end without writing the feed, for example because another worker has completed it.
func (set *Set) standBy(spec Spec, config Config) (sink, error) {
	config.Overwrite = config.Overwrite && spec.kind != toStdout // otherwise it would reprint what the last writer printed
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

// isComplete reports whether some worker has delivered every record to the feed and left no intent open.
func (c *Config) isComplete(spec Spec) (bool, error) {
	all, err := loadProgress(c.Store)
	single := !spec.batched() && (spec.kind == toFile || spec.kind == toS3)
	return slices.ContainsFunc(all, func(p progress) bool {
		return p.Name == c.StoredName(spec) && p.Lag == 0 && p.Intent == "" && (p.Content.Length > 0 || !single)
	}), err
}

// currentLocation returns the machine and absolute folder of a local feed, since the same path can mean a different folder
// to each worker. It is empty outside a fleet, and for a feed that is not local.
func (b *base) currentLocation() string {
	if !b.config.inFleet() || !isLocal(b.Name) {
		return ""
	}
	machine, _ := os.Hostname()
	folder, _ := filepath.Abs(filepath.Dir(b.spec.target))
	return machine + ":" + folder
}

// WrittenElsewhere describes the local feeds that were last written in another worker's folder.
func WrittenElsewhere(specs []Spec, config *Config) (descriptions []string, _ error) {
	all, err := loadProgress(config.Store)
	for _, spec := range specs {
		b := base{spec: spec, config: config, progress: progress{Name: config.StoredName(spec)}}
		i := slices.IndexFunc(all, func(p progress) bool { return p.Name == b.Name })
		if i >= 0 && all[i].WriterLocation != "" && all[i].WriterLocation != b.currentLocation() {
			text := fmt.Sprintf("%s was last written by another worker, in %s", spec, all[i].WriterLocation)
			descriptions = append(descriptions, text)
		}
	}
	return descriptions, err
}

// fence fails if another worker has taken over from this one. Call it just before a step that cannot be undone.
func (b *base) fence() error {
	if !b.config.inFleet() {
		return nil
	}
	return b.save()
}
