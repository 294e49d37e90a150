package sqlite

import (
	"strings"
	"time"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/oslock"
)

// mostListed bounds the lists in a status, which must stay quick however large the crawl.
const mostListed = 1000

// Status describes the crawl as of one moment.
func (c *Crawl) Status(now time.Time) (*crawl.Status, error) {
	s := &crawl.Status{
		Crawl: c.name, Counters: map[string]int64{},
		Paused: []crawl.Pause{}, Feeds: []crawl.FeedStatus{}, Runs: []crawl.Run{},
	}
	// Looking before and after means that a run which begins or ends in between is not taken for dead.
	owned := c.lock != nil || oslock.Held(c.base+lockSuffix)
	r := c.reader
	err := r.read(func() {
		for row := range r.sql("SELECT spider, (SELECT label FROM windows WHERE id = win) FROM crawl").rows() {
			s.Spider, s.Window = row.text(), row.text()
		}
		r.readCounts(s, r.currentWindow())
		for row := range r.sql("SELECT name, value FROM spider_state WHERE counter = 1 ORDER BY name LIMIT ?").int(mostListed).rows() {
			name := row.text()
			s.Counters[name] = row.int64()
		}
		for row := range r.sql(`SELECT name, paused_until, pause_reason FROM hosts
			WHERE paused_until > 0 AND paused_until > ? ORDER BY paused_until LIMIT ?`).time(now).int(mostListed).rows() {
			s.Paused = append(s.Paused, crawl.Pause{Host: row.text(), Until: row.time(), Reason: row.text()})
		}
		for row := range r.sql("SELECT name, " + feedLag + ", error FROM feeds ORDER BY id").rows() {
			s.Feeds = append(s.Feeds, crawl.FeedStatus{Name: row.text(), Lag: row.int64(), Error: row.text()})
		}
		for row := range r.sql(`SELECT started, outcome, reason, (SELECT label FROM windows WHERE id = win), version, changed, ended
FROM runs ORDER BY id`).rows() {
			s.Runs = append(s.Runs, crawl.Run{
				Started: row.time(), Outcome: row.text(), Reason: row.text(),
				Window: row.text(), Version: row.text(), SpiderChanged: row.bool(), Ended: row.optionalTime(),
			})
		}
	})
	s.Judge(owned || oslock.Held(c.base+lockSuffix))
	return s, err
}

func (c *conn) readCounts(s *crawl.Status, win int64) {
	q := &s.Requests
	s.Failures = map[crawl.Category]int64{}
	places := map[string]*int64{
		"pending": &q.Pending, "in_flight": &q.InFlight, "done": &q.Done, "failed": &q.Failed, "dropped": &q.Dropped,
		countDiscovered: &q.Discovered, countOutOfScope: &q.OutOfScope, countTooLong: &q.TooLong,
		countItems: &s.Items.Stored, countDuplicates: &s.Items.Duplicates, countSeedsDone: &s.SeedsDone, countGone: &s.Gone,
		countWithdrawn: &s.Items.Withdrawn, countCached: &q.Cached, countNotModified: &q.NotModified,
	}
	for r := range c.sql("SELECT name, n FROM counts WHERE win = ? AND n <> 0").int64(win).rows() {
		name, n := r.text(), r.int64()
		if category, ok := strings.CutPrefix(name, countFailure); ok {
			s.Failures[crawl.Category(category)] = n
		} else if place := places[name]; place != nil {
			*place = n
		}
	}
	q.Accepted = q.Left() + q.Done + q.Failed + q.Dropped
}
