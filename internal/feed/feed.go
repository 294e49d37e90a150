// Package feed writes a crawl's items out. A feed is a cursor over the store's
// log of items, so it can always be continued or rebuilt, and a crawl never
// waits for one.
package feed

import (
	"io"
	"log/slog"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/sys/s3"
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
