package store

import (
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/store/sqldb"
)

const maxProblems = 10

// notPruned is the SQL condition that leaves out a window that is being pruned, and so may be half gone.
func notPruned(win string) string { return "(SELECT pruned FROM windows WHERE id = " + win + ") = 0" }

var selectURLsWhere = "SELECT r.url FROM requests r NOT INDEXED WHERE " + inCrawl("r.id") + " AND "

// Each invariant has a query for the names of whatever breaks it, and a message with a %s for such a name.
var invariants = []struct{ message, query string }{
	{"%s failed with no category or reason", selectURLsWhere + "r.state + 0 = :failed AND (r.category = '' OR r.reason = '')"},
	{"%s was dropped with no reason", selectURLsWhere + "r.state = :dropped AND r.reason = '' AND r.sweep = 0"},
	{"%s is held by a run that is over", selectURLsWhere + `r.state + 0 = :in_flight
		AND (SELECT 1 FROM workers w WHERE w.run = r.run) IS NULL`},
	{"%s was found on a page that is not done", selectURLsWhere + "r.parent <> 0 AND " + notPruned("r.win") +
		" AND (SELECT 1 FROM requests p WHERE p.id = r.parent AND p.handled = 1) IS NULL"},
	{"%s waits at a host that does not know it", selectURLsWhere + `r.state + 0 = :pending AND r.not_before = 0
		AND r.win + 0 = (SELECT win FROM crawls WHERE id = :crawl)
		AND (SELECT 1 FROM hosts h WHERE h.id = r.host AND (h.rank + 0, h.place) <= (r.rank, r.place)) IS NULL`},
	{"an item of %s came from a page that is not done", `SELECT i.url FROM items i WHERE i.crawl = :crawl
		AND (SELECT 1 FROM requests r WHERE r.id = i.request AND r.handled = 1) IS NULL`},
	{"feed %s is ahead of the item log", "SELECT name FROM feeds WHERE " + inCrawl("id") +
		" AND cursor > (SELECT last_item FROM crawls WHERE id = :crawl)"},
	{"the item log of %s does not end at the count of its records", `SELECT spider FROM crawls WHERE id = :crawl
		AND last_item <> (SELECT coalesce(sum(n), 0) FROM counts WHERE ` + inCrawl("win") + `
		AND name IN ('items', 'removals'))`},
}

// Verify checks the store's invariants and describes what breaks them, up to ten cases of each.
func (c *Crawl) Verify() ([]string, error) {
	counts := func() ([]string, error) { return sqldb.Read(c.db, verifyCounts) }
	checks := []func() ([]string, error){c.db.Check, c.verifyRecords, counts}
	for _, invariant := range invariants {
		checks = append(checks, func() ([]string, error) {
			return sqldb.Read(c.db, func(conn sqldb.Conn, found *[]string) {
				conn.SQL(invariant.query + " LIMIT ?").Int(maxProblems).Later(func(r *sqldb.Row) {
					*found = append(*found, fmt.Sprintf(invariant.message, r.Text()))
				})
			})
		})
	}
	var problems []string
	for _, check := range checks {
		found, err := check()
		problems = append(problems, found[:min(len(found), maxProblems)]...)
		if err != nil {
			return problems, err
		}
	}
	return problems, nil
}

func (c *itemLog) verifyRecords() (problems []string, _ error) {
	for after := int64(0); len(problems) < maxProblems; {
		records, err := c.Records(after, math.MaxInt64)
		if len(records) == 0 || err != nil {
			return problems, err
		}
		for _, r := range records {
			after = r.Seq
			if !json.Valid(r.Fields) || r.Fields[0] != '{' {
				problems = append(problems, fmt.Sprintf("item %d is not a JSON object", r.Seq))
			}
		}
	}
	return problems, nil
}

// verifyCounts counts the rows themselves, and compares the results with the counts that transactions have kept.
func verifyCounts(c sqldb.Conn, problems *[]string) {
	actual := map[int64]map[string]int64{}
	for _, win := range c.SQL("SELECT id FROM windows WHERE " + inCrawl("id") + " AND pruned = 0").Numbers() {
		actual[win] = map[string]int64{}
	}
	add := func(win int64, name string, n int64) {
		if counts := actual[win]; counts != nil {
			counts[name] += n
		}
	}
	c.SQL("SELECT win, state, category, count(*) FROM requests NOT INDEXED WHERE " + inCrawl("id") +
		" AND state <> :reserved GROUP BY win, state, category").Each(func(r *sqldb.Row) {
		win, state, category, n := r.Int64(), crawl.State(r.Int()), r.Text(), r.Int64()
		add(win, state.String(), n)
		if state == crawl.Failed {
			add(win, countFailure+category, n)
		}
	})
	c.SQL("SELECT win, count(*) FROM items WHERE crawl = :crawl GROUP BY win").Each(func(r *sqldb.Row) {
		add(r.Int64(), countItems, r.Int64())
	})
	names := append(slices.Clone(crawl.StateNames), countItems)
	for _, category := range crawl.Categories {
		names = append(names, countFailure+string(category))
	}
	for _, win := range slices.Sorted(maps.Keys(actual)) {
		counts, rows, label := map[string]int64{}, actual[win], windowLabel(c, win)
		c.SQL("SELECT name, n FROM counts WHERE win = ?").Int64(win).Each(func(r *sqldb.Row) {
			name := r.Text()
			counts[name] = r.Int64()
		})
		for _, name := range names {
			if counts[name] != rows[name] {
				*problems = append(*problems,
					fmt.Sprintf("the count of %s is %d, but there are %d", name, counts[name], rows[name]))
			}
		}
		want := [...]int64{rows["pending"] + rows["in_flight"], rows["done"], rows["failed"], rows["dropped"]}
		c.SQL(`SELECT CAST(sum(pending) AS bigint), CAST(sum(done) AS bigint), CAST(sum(failed) AS bigint), CAST(sum(dropped) AS bigint)
			FROM tallies WHERE win = ? GROUP BY kind = :by_host`).Int64(win).Each(func(r *sqldb.Row) {
			if [...]int64{r.Int64(), r.Int64(), r.Int64(), r.Int64()} != want {
				*problems = append(*problems, fmt.Sprintf("the tallies of window %s do not add up to its requests", label))
			}
		})
	}
}
