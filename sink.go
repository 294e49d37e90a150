package dogged

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/feed"
	"github.com/dogged-crawler/dogged/internal/spider"
)

// Sink is a destination of your own for a crawl's items. It is given them in the order they were committed, while the crawl runs.
//
// If Write stores the items and the cursor in one transaction, the sink has each item exactly once, whenever the process is
// killed. After an error, Cursor is asked again and the rest is retried, as for a feed.
type Sink interface {
	// Cursor returns the [Batch.Cursor] that Write has last stored, or "" if there is none.
	Cursor(ctx context.Context) (string, error)
	Write(ctx context.Context, batch Batch) error
}

// Batch is up to 500 items for a [Sink].
type Batch struct {
	Items []Record[json.RawMessage]
	// Cursor is to be stored with the items. After is the cursor that it replaces. On PostgreSQL a worker that was
	// frozen may wake up with an old batch, so refuse one whose After is not the stored cursor.
	Cursor, After string
}

// receiver adapts a Sink to the feeds.
type receiver struct{ Sink }

func (r receiver) Write(ctx context.Context, records []crawl.Record, after, cursor string) error {
	batch := Batch{Cursor: cursor, After: after}
	for _, record := range records {
		batch.Items = append(batch.Items, newRecord(record, json.RawMessage(record.Fields)))
	}
	return r.Sink.Write(ctx, batch)
}

func (s *Spider) compileSinks(compiled *spider.Spider) error {
	for _, name := range slices.Sorted(maps.Keys(s.Sinks)) {
		if err := crawl.CheckName(name); err != nil {
			return fmt.Errorf("sinks: %w", err)
		}
		compiled.Sinks = append(compiled.Sinks, feed.ToReceiver(name, receiver{s.Sinks[name]}))
	}
	return nil
}
