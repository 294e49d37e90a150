package store_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/store"
	"github.com/dogged-crawler/dogged/internal/testkit/pgtest"
)

func TestAListIsNeverOutOfDate(t *testing.T) {
	pgtest.OnBothStores(t, func(t *testing.T, location string) {
		at, err := store.Locate(location)
		fatalIf(t, err)
		want := func(summary string) {
			t.Helper()
			for range 2 { // the second time, from what the first has kept
				all := at.List([]string{"absent", "a"}, true)
				if got := fmt.Sprint(len(all), all[0].Err, all[0].State, all[0].Requests.Left()); got != summary {
					t.Fatalf("got %q, want %q", got, summary)
				}
			}
		}
		seed := func(n byte) []*crawl.Request {
			return []*crawl.Request{{URL: fmt.Sprint("http://a.test/", n), Host: "a.test", Method: "GET", Key: crawl.Key{n}}}
		}
		c, err := at.OpenForRun("a", store.Options{})
		fatalIf(t, err)
		_, err = c.Begin(&crawl.RunSpec{Now: time.Now(), Spider: "s", Seeds: seed(1)})
		fatalIf(t, err)
		want("1 <nil>running1")
		fatalIf(t, c.End(time.Now(), crawl.Stopped, ""), c.Close())
		want("1 <nil>stopped1")

		file := filepath.Join(location, "a.db")
		before, _ := os.Stat(file)
		c, err = at.Open("a")
		fatalIf(t, err)
		_, err = c.Add(seed(2))
		fatalIf(t, err, c.Close())
		if before != nil { // as on a file system whose times are coarse
			fatalIf(t, os.Chtimes(file, time.Time{}, before.ModTime()))
		}
		want("1 <nil>stopped2")
	})
}

func fatalIf(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}
