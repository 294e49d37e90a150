package store

import (
	"strconv"
	"strings"
	"sync"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/jobs/job"
)

// reserved is the state of a row that is no request, and only holds the key of the URL at which its parent's redirects ended.
const reserved = crawl.Dropped + 1

// constants are the names that a query may give to numbers. They cannot be
// parameters, since a planner has to see the number to take a partial index.
var constants = strings.NewReplacer(
	":pending", number(crawl.Pending), // which is job.Pending too
	":in_flight", number(crawl.InFlight),
	":done", number(crawl.Done),
	":failed", number(crawl.Failed),
	":dropped", number(crawl.Dropped),
	":reserved", number(reserved),
	":running", number(job.Running),
	":behind", number(job.Behind),
	":by_download", number(byDownload),
	":by_host", number(byHost),
	":fill_total", number(fillTotal),
)

func number[T ~int](n T) string { return strconv.Itoa(int(n)) }

// filledIn has the text of each query with its numbers. The queries are constants of the program, so it stays small.
var filledIn sync.Map

func fillIn(query string) string {
	text, ok := filledIn.Load(query)
	if !ok {
		text, _ = filledIn.LoadOrStore(query, constants.Replace(query))
	}
	return text.(string)
}
