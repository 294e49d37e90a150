package run

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"slices"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/spider/seed"
	"github.com/dogged-crawler/dogged/internal/store"
)

// seedLoader copies seed lists, which are files or ranges of any length, into a crawl's queue.
// Each transaction also records how many rows have been read, so the next run continues where a killed run stopped.
type seedLoader struct {
	// pending are the lists that are not yet completely loaded.
	pending []*seed.List
	// prepare completes a row's request, or says why the request cannot be a seed.
	prepare     func(*crawl.Request) error
	sharedStore bool
	log         *slog.Logger
	// badRows counts the rows that were skipped because they gave no valid seed.
	badRows int64
}

func (l *seedLoader) done() bool { return len(l.pending) == 0 }

// skipLoaded forgets the lists that have already been loaded completely into the current window.
func (l *seedLoader) skipLoaded(c *store.Crawl) (err error) {
	l.pending = slices.DeleteFunc(l.pending, func(list *seed.List) bool {
		_, complete, readErr := c.SeedProgress(list.ID)
		err = cmp.Or(err, readErr)
		return complete
	})
	return err
}

// load loads the pending lists. If ctx ends, it stores the rows read so far and returns nil.
// It keeps start.Turn up to date, because each new host takes a turn.
func (l *seedLoader) load(ctx context.Context, c *store.Crawl, start *crawl.RunStart) error {
	for !l.done() {
		if complete, err := l.loadList(ctx, c, start, l.pending[0]); !complete {
			return err
		}
		l.pending = l.pending[1:]
	}
	return nil
}

// loadList reports whether it reached the end of the list.
func (l *seedLoader) loadList(ctx context.Context, c *store.Crawl, start *crawl.RunStart, list *seed.List) (bool, error) {
	const maxBytes, maxLoggedRows = 16 << 20, 10
	// Transactions are large because request keys are hashes. A small transaction would write
	// nearly a whole page of the key index for each seed, while in a large one the seeds share pages.
	maxSeeds := 30_000
	if l.sharedStore { // the run's peers have to wait for each transaction
		maxSeeds = 5_000
	}
	rows, _, err := c.SeedProgress(list.ID)
	if err != nil {
		return false, err
	}
	var seeds []*crawl.Request
	size := 0
	for row, err := range list.Rows(rows) {
		if err != nil {
			return false, err
		}
		rows++
		if row.Request != nil {
			if err := l.prepare(row.Request); err != nil {
				row.Err = fmt.Errorf("row %d of %s: %w", rows, list.Name, err)
			} else {
				seeds = append(seeds, row.Request)
				size += len(row.Request.URL) + len(row.Request.Data) + len(row.Request.Body)
			}
		}
		if row.Err != nil {
			l.badRows++
			if l.badRows <= maxLoggedRows {
				l.log.Warn("a row gives no seed", "reason", row.Err)
			}
		}
		if len(seeds) == maxSeeds || size > maxBytes || ctx.Err() != nil {
			if start.Turn, err = c.AddSeeds(list.ID, seeds, rows, false); err != nil || ctx.Err() != nil {
				return false, err
			}
			seeds, size = seeds[:0], 0
		}
	}
	start.Turn, err = c.AddSeeds(list.ID, seeds, rows, true)
	return err == nil, err
}
