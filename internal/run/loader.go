package run

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"math"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/spider/seed"
	"github.com/dogged-crawler/dogged/internal/store"
)

// seedLoader copies seed lists, which are files or ranges of any length, into a crawl's queue while the crawl runs.
// Each batch also records how many rows are loaded, so the next run continues where a killed run stopped.
type seedLoader struct {
	lists []*seed.List
	// pending are the lists that are not yet completely loaded.
	pending []pendingList
	// prepare completes a row's request, or says why the request cannot be a seed.
	prepare func(*crawl.Request) error
	sizes   seedSizes
	log     *slog.Logger
	// badRows counts the rows that were skipped because they gave no valid seed.
	badRows int64
}

type pendingList struct {
	*seed.List
	index  int   // among all the lists
	loaded int64 // rows, when this run began
}

// seedSizes are numbers of rows.
type seedSizes struct {
	// first is how many are loaded before anything is fetched, unless they take more than maxBatchBytes.
	first int64
	// batch is how many a transaction takes. The crawl's own commits have to wait for it.
	batch int
	// inOrder is how many of a list's rows are stored in the list's order. See [seedBuffer] for the rest.
	inOrder int64
}

var (
	localSeedSizes = seedSizes{first: 5_000, batch: 20_000, inOrder: 500_000}
	// PostgreSQL has a large cache, and does not write whole pages at each commit, so it gains little from reordering.
	sharedSeedSizes = seedSizes{first: 5_000, batch: 5_000, inOrder: math.MaxInt64}
)

// findPending finds the lists that have not been loaded completely into the current window.
func (l *seedLoader) findPending(c *store.Crawl) error {
	l.pending = nil
	for i, list := range l.lists {
		rows, complete, err := c.SeedProgress(list.ID)
		if err != nil {
			return err
		}
		if !complete {
			l.pending = append(l.pending, pendingList{list, i, rows})
		}
	}
	return nil
}

// seedsToCome describes the seeds of lists, or returns nil if there are no lists.
func seedsToCome(lists []pendingList) *crawl.SeedsToCome {
	if len(lists) == 0 {
		return nil
	}
	rest := &crawl.SeedsToCome{List: lists[0].index, Row: lists[0].loaded, Priority: lists[0].Priority}
	for _, list := range lists {
		rest.Priority = max(rest.Priority, list.Priority)
	}
	return rest
}

// loadDuring loads the pending lists while engine runs. The engine commits the batches that it takes from the channel.
// If it ends early, as at a page limit, the load goes on until ctx ends. An error in a list stops the engine.
func (l *seedLoader) loadDuring(
	ctx context.Context, c *store.Crawl, start *crawl.RunStart, engine func(context.Context, <-chan *crawl.SeedBatch) error,
) (err error) {
	if err := c.ExpectSeeds(seedsToCome(l.pending)); err != nil {
		return err
	}
	if len(l.pending) == 0 {
		return engine(ctx, nil)
	}
	ctx, stop := context.WithCancel(ctx)
	batches := make(chan *crawl.SeedBatch)
	var readErr error
	go func() {
		defer close(batches)
		if readErr = l.read(ctx, batches); readErr != nil {
			stop()
		}
	}()
	defer func() {
		stop()
		for range batches { // wait for the reader to end
			continue
		}
		if err = cmp.Or(err, readErr); err == nil {
			err = l.findPending(c)
		}
	}()
	if err := l.addFirstRows(c, start, batches); err != nil {
		return err
	}
	if ctx.Err() != nil {
		return nil
	}
	if err := engine(ctx, batches); err != nil {
		return err
	}
	for batch := range batches {
		if _, err := c.AddSeeds(batch); err != nil {
			return err
		}
	}
	return nil
}

// addFirstRows commits the rows that are loaded before anything is fetched. With short lists wholly in the queue from the start,
// no host gets ahead of those that come later in them. If the rows are very long, fewer are loaded.
func (l *seedLoader) addFirstRows(c *store.Crawl, start *crawl.RunStart, batches <-chan *crawl.SeedBatch) (err error) {
	var inEarlierLists int64
	for rows, size := l.pending[0].loaded, 0; rows < l.sizes.first && size < maxBatchBytes; {
		batch := <-batches
		if batch == nil {
			return nil
		}
		if start.Turn, err = c.AddSeeds(batch); err != nil { // each new host takes a turn
			return err
		}
		if rows = inEarlierLists + batch.Rows; batch.Complete {
			inEarlierLists = rows
		}
		for _, s := range batch.Seeds {
			size += len(s.URL) + len(s.Header) + len(s.Data) + len(s.Body)
		}
	}
	return nil
}

// read sends the pending lists as batches. If ctx ends, it returns nil.
func (l *seedLoader) read(ctx context.Context, batches chan<- *crawl.SeedBatch) error {
	for i, list := range l.pending {
		buffer := newSeedBuffer(l.sizes, list.loaded)
		rest, later := *seedsToCome(l.pending[i:]), seedsToCome(l.pending[i+1:])
		send := func(ended bool) {
			b := buffer.take()
			b.ListID, b.List, b.Complete, b.Rest = list.ID, list.index, ended && buffer.seeds == 0, later
			if !b.Complete {
				rest.Row = b.Rows
				b.Rest = new(rest)
			}
			select {
			case batches <- b:
			case <-ctx.Done():
			}
		}
		for row, err := range list.Rows(list.loaded) {
			if err != nil || ctx.Err() != nil {
				return err
			}
			if buffer.add(l.seedOf(row, buffer.rows, list.Name)); buffer.isFull() {
				send(false)
			}
		}
		for more := true; more; more = buffer.seeds > 0 {
			if ctx.Err() != nil { // the batch before may not have been sent
				return nil
			}
			send(true)
		}
	}
	return nil
}

// seedOf returns the request of the row with this index, or nil if it gives none.
func (l *seedLoader) seedOf(row seed.Row, index int64, list string) *crawl.Request {
	const maxLoggedRows = 10
	if row.Request != nil {
		if err := l.prepare(row.Request); err != nil {
			row = seed.Row{Err: fmt.Errorf("row %d of %s: %w", index+1, list, err)}
		}
	}
	if row.Err != nil {
		if l.badRows++; l.badRows <= maxLoggedRows {
			l.log.Warn("a row gives no seed", "reason", row.Err)
		}
	}
	return row.Request
}
