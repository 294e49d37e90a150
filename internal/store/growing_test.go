package store

import (
	"fmt"
	"testing"

	"github.com/dogged-crawler/dogged/internal/crawl"
)

func TestOnlySoManyGrowingPatternsAreKept(t *testing.T) {
	f := newFixture(t, must(Locate(t.TempDir())))
	f.restart()
	// Each year's page leads to the next year in more calendars than may be kept. Only the first calendar is followed.
	for year := 2500; year < 2515; year++ {
		var links []*crawl.Request
		for i := range maxGrowing + 10 {
			links = append(links, request(fmt.Sprintf("/%c%c/%d/1", 'a'+i/26, 'a'+i%26, year)))
		}
		links[0].Priority = year
		f.discover(links...)
	}
	equal(f, "patterns", len(f.status().Growing), maxGrowing)
	check(f.store.Close())
}
