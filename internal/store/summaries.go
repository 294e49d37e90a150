package store

import (
	"encoding/json"
	"errors"
	"runtime"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/store/driver"
	"github.com/dogged-crawler/dogged/internal/store/sqldb"
)

// Listed is a crawl's status in a list, or the reason why it could not be read.
type Listed struct {
	*crawl.Status
	Err error
}

// List returns the statuses of some crawls, in their order, and leaves out those that have stored nothing. It is much faster than
// opening each. With brief, a status may have only its name, its state and its counts.
func (s *Store) List(names []string, brief bool) []Listed {
	all := make([]Listed, len(names))
	if brief && s.Shared() {
		s.listIdle(names, all)
	}
	var group errgroup.Group
	group.SetLimit(min(2*runtime.GOMAXPROCS(0), 8))
	for i, name := range names {
		if all[i].Status == nil {
			group.Go(func() error {
				all[i].Status, all[i].Err = s.status(name)
				return nil
			})
		}
	}
	_ = group.Wait() // each has its own error
	return slices.DeleteFunc(all, func(l Listed) bool { return errors.Is(l.Err, ErrNoCrawl) })
}

// KeepSummary prepares a crawl that has stopped for [Store.List].
func (s *Store) KeepSummary(name string) {
	if !s.Shared() {
		_, _ = s.status(name) // List reports any error
	}
}

// status reads a crawl's status. Opening a SQLite file takes a hundred times as long as reading a summary of it.
func (s *Store) status(name string) (status *crawl.Status, err error) {
	read := func(open func(string) (driver.Database, error)) (*crawl.Status, error) {
		db, err := open(name)
		if err != nil {
			return nil, err
		}
		c := s.newCrawl(name, db, Options{})
		status, err := c.Status(time.Now())
		return status, errors.Join(err, c.Close())
	}
	if s.Shared() {
		return read(s.driver.Open)
	}
	summary, save := s.folder.Summary(name)
	if json.Unmarshal(summary, &status) == nil {
		return status, nil
	}
	if status, err = read(s.folder.OpenIdle); err != nil {
		return read(s.driver.Open)
	}
	if status.State != crawl.Running && len(status.Paused) == 0 {
		summary, _ = json.Marshal(status) // it has only plain values
		save(summary)
	}
	return status, nil
}

// listIdle reads the state and the counts of the crawls that have no worker, all in one transaction. If that fails, it leaves
// them to be opened one by one.
func (s *Store) listIdle(names []string, all []Listed) {
	database, err := s.driver.OpenJobs() // which belongs to no crawl
	if err != nil {
		return
	}
	defer database.Close()
	keys := mapSlice(names, func(name string) []byte { return []byte(name) })
	found, err := sqldb.Read(&sqldb.DB{Database: database, Shared: true, Constants: constants},
		func(c sqldb.Conn, found *map[string]*crawl.Status) {
			*found = map[string]*crawl.Status{}
			outcomes := map[string]string{}
			c.SQL(`SELECT convert_to(split_part(c.name, ' ', 1), 'UTF8'), c.outcome, n.name, n.n
				FROM crawls c LEFT JOIN counts n ON n.win = c.win AND n.n <> 0
				WHERE convert_to(split_part(c.name, ' ', 1), 'UTF8') = ANY(?1)
				AND c.id NOT IN (SELECT run / ?2 * ?2 FROM workers)`).
				Blobs(keys).Int64(driver.IDsPerCrawl).Each(func(r *sqldb.Row) {
				name := r.Text()
				if (*found)[name] == nil {
					(*found)[name] = &crawl.Status{Crawl: name, Failures: map[crawl.Category]int64{}}
				}
				outcomes[name] = r.Text()
				setCount((*found)[name], r.Text(), r.Int64())
			})
			for name, status := range *found {
				status.SetState(outcomes[name], false)
			}
		})
	for i, name := range names {
		if err == nil {
			all[i].Status = found[name]
		}
	}
}
