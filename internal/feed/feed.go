// Package feed writes a crawl's items to files, buckets, webhooks and tables. A feed is a cursor over the store's log of
// records, so it can always be continued or rebuilt, and a crawl never waits for a feed.
//
// [Parse] turns the user's text into a [Spec], and [Open] starts a sink for each Spec. A sink moves the cursor and commits
// the feed's progress: file.go appends to a single file, batches.go and document.go deliver whole documents to a
// destination, table.go upserts rows, corpus.go keeps a file for each page, and stream.go prints.
// The file formats are in package format.
package feed

import (
	"io"
	"log/slog"
	"slices"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/sys/s3"
)

// Store is the part of a crawl's store that feeds use.
type Store interface {
	LastRecord() (int64, error)
	Records(after, through int64) ([]crawl.Record, error)
	// Changes gives only the records that add or change an item, and Latest only each item's last. Both give removals too.
	Changes(after, through int64) ([]crawl.Record, error)
	Latest(after, through int64) ([]crawl.Record, error)
	Feeds() ([]crawl.Feed, error)
	SaveFeed(*crawl.Feed) error
	SaveFeedError(name, text string) error
	TakeFeed(name string) (crawl.FeedWriter, error)
	LeaveFeed(name string) error
}

// Config holds the settings that all the feeds of a crawl share.
type Config struct {
	Store Store
	// Home is the store's folder. The stored names of local files are relative to it. Home is empty for a store that a
	// fleet shares.
	Home string
	// Types are the item types that the spider declares, if any.
	Types     []crawl.ItemType
	Overwrite bool
	Stdout    io.Writer
	// S3 is needed only if a feed [Spec.NeedsS3].
	S3  *s3.Client
	Log *slog.Logger
	// CABundle is a PEM file of certificates that webhooks trust in addition to the system's.
	CABundle string
	// SkipBacklog, once closed, makes buckets and webhooks stop delivering batches, and leaves their backlog for the next run.
	// It also ends the wait for any destination that is down or does not answer.
	SkipBacklog <-chan struct{}

	// exporting is set by Export. Each destination then changes once, whole or not at all.
	exporting bool
	// keepsEdits makes an export, which replaces any single file, leave alone the files of a corpus that a user has changed.
	keepsEdits bool
}

// NeedsS3 reports whether the feed goes to a bucket.
func (s Spec) NeedsS3() bool { return s.kind == toS3 }

// NeedsRemovals reports whether the feed passes on the items that are gone, which the store then has to log.
func (s Spec) NeedsRemovals() bool { return s.output.needsRemovals() }

// AnyNeedsRemovals is [Spec.NeedsRemovals] for the feeds that a crawl has written.
func AnyNeedsRemovals(store Store) (bool, error) {
	all, err := loadProgress(store)
	return slices.ContainsFunc(all, func(p progress) bool { return p.Output.needsRemovals() }), err
}
