package store

import (
	"strings"
	"testing"

	"github.com/dogged-crawler/dogged/internal/crawl"
)

func TestTheReasonsThatAReleaseStoredAreUnderstood(t *testing.T) {
	f := newFixture(t, must(Locate(t.TempDir())))
	f.restart()
	defer f.store.Close()
	for row, want := range map[string]crawl.Reason{
		"state = 0, category = '', reason = 'it waits for a new login'":    {Wait: crawl.WaitForLogin},
		"state = 1, category = '', reason = 'put off after: 429 Too Many'": {Wait: crawl.WaitForHost, Text: "429 Too Many"},
		// A handler's error may happen to have the same words.
		"state = 0, category = 'parse', reason = 'it waits for a new login'": {Text: "it waits for a new login"},
		"state = 4, category = '', reason = 'put off after: lunch'":          {Text: "put off after: lunch"},
	} {
		f.exec("UPDATE requests SET " + row)
		var got []crawl.Reason
		check(f.store.EachRequest(crawl.Filter{}, func(r *crawl.Request) error { got = append(got, r.Reason); return nil }))
		equal(f, row, got, []crawl.Reason{want})
		equal(f, "stored again as it was", strings.HasSuffix(row, "'"+encodeReason(want)+"'"), true)
	}
}
