package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"time"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/engine"
	"github.com/dogged-crawler/dogged/internal/spider"
	"github.com/dogged-crawler/dogged/internal/spider/seed"
	"github.com/dogged-crawler/dogged/internal/spider/template"
	"github.com/dogged-crawler/dogged/internal/weburl"
)

// openSeeds returns the start hosts, with the credentials that their URLs held.
func (p *plan) openSeeds(s *spider.Spider) (map[string]*url.Userinfo, error) {
	if len(s.Seeds) == 0 {
		return nil, errors.New("the spider has no start URL")
	}
	starts := map[string]*url.Userinfo{}
	for _, source := range s.Seeds {
		opened, err := source.Open(p.args, time.Now())
		if err != nil {
			return nil, err
		}
		if r := opened.First; r != nil {
			u := weburl.URL(r.URL)
			starts[u.Host()] = cmp.Or(starts[u.Host()], opened.User)
			p.startURLs = append(p.startURLs, u)
		}
		if opened.List != nil {
			p.lists = append(p.lists, opened.List)
			continue
		}
		if err := p.prepareSeed(opened.First, s); err != nil {
			return nil, err
		}
		p.seeds = append(p.seeds, opened.First)
	}
	return starts, nil
}

func (p *plan) prepareSeed(r *crawl.Request, s *spider.Spider) error {
	if len(r.URL) > p.MaxURL {
		return fmt.Errorf("start URL %.60s… is longer than %d bytes; raise --max-url", r.URL, p.MaxURL)
	}
	r.Private = true
	engine.Identify(r, s.IgnoreParams)
	return template.CheckSize(r, p.MaxData)
}

// skipLoadedLists leaves out the lists that the window has whole.
func (r *runner) skipLoadedLists() (err error) {
	r.lists = slices.DeleteFunc(r.lists, func(list *seed.List) bool {
		_, complete, readErr := r.openCrawl.SeedProgress(list.ID)
		err = cmp.Or(err, readErr)
		return complete
	})
	return err
}

// loadLists takes in the lists, from wherever an earlier run left off. It stops early if ctx ends.
func (r *runner) loadLists(ctx context.Context) error {
	for len(r.lists) > 0 {
		if complete, err := r.loadList(ctx, r.lists[0]); !complete {
			return err
		}
		r.lists = r.lists[1:]
	}
	return nil
}

func (r *runner) loadList(ctx context.Context, list *seed.List) (complete bool, _ error) {
	// Keys are hashes, so a transaction writes nearly a page of their index for
	// each seed, until it has so many that they share pages.
	const maxBytes, maxLoggedRows = 16 << 20, 10
	maxSeeds := 30_000
	if r.location.Shared() { // the other workers wait meanwhile
		maxSeeds = 5_000
	}
	rows, _, err := r.openCrawl.SeedProgress(list.ID)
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
			if err := r.prepareSeed(row.Request, r.spider); err != nil {
				row.Err = fmt.Errorf("row %d of %s: %w", rows, list.Name, err)
			} else {
				seeds = append(seeds, row.Request)
				size += len(row.Request.URL) + len(row.Request.Data) + len(row.Request.Body)
			}
		}
		if row.Err != nil {
			r.badRows++
			if r.badRows <= maxLoggedRows {
				r.Log.Warn("a row gives no seed", "reason", row.Err)
			}
		}
		if len(seeds) == maxSeeds || size > maxBytes || ctx.Err() != nil {
			if r.start.Turn, err = r.openCrawl.AddSeeds(list.ID, seeds, rows, false); err != nil || ctx.Err() != nil {
				return false, err
			}
			seeds, size = seeds[:0], 0
		}
	}
	r.start.Turn, err = r.openCrawl.AddSeeds(list.ID, seeds, rows, true)
	return err == nil, err
}
