package run_test

import (
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"net/http"
	"os"
	"testing"
	"testing/synctest"

	"github.com/dogged-crawler/dogged/internal/extract/content"
	"github.com/dogged-crawler/dogged/internal/options"
	"github.com/dogged-crawler/dogged/internal/run"
	"github.com/dogged-crawler/dogged/internal/spider"
	"github.com/dogged-crawler/dogged/internal/testkit/simdisk"
	"github.com/dogged-crawler/dogged/internal/testkit/testnet"
)

// editions has the pages of a site in two windows.
var editions = []map[string]string{
	{"/": `<a href=a/same>1</a><a href=a/changed></a><a href=b/c/gone></a>`, "/a/same": "2", "/a/changed": "3", "/b/c/gone": "4"},
	{"/": `<a href=a/same>1</a><a href=a/changed></a><a href=d/e/new></a>`, "/a/same": "2", "/a/changed": "5", "/d/e/new": "6"},
}

func (s *shop) runCorpus(edition int) {
	s.Helper()
	options := options.Options{
		Store: s.path("store"), Window: fmt.Sprint(edition), Concurrency: 1, IgnoreRobots: true, Output: []string{s.path("corpus/{path}.md")},
	}
	synctest.Test(s.T, func(t *testing.T) {
		var network testnet.Network
		defer network.Serve("203.0.113.1:80", http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			fmt.Fprint(w, "<html>", editions[edition][r.URL.Path])
		}))()
		report, err := run.Run(t.Context(), spider.ForURL("http://203.0.113.1/", content.Markdown), options, run.Hooks{Network: &network})
		if err != nil || report.DeliveryErr != nil {
			t.Fatalf("%s: %v, %+v", s.context, err, report)
		}
	})
}

// corpus returns the files that are not hidden.
func (s *shop) corpus() map[string]string {
	files, folder := map[string]string{}, os.DirFS(s.path("corpus"))
	_ = fs.WalkDir(folder, ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && name[0] != '.' { // the folder may not be there yet
			file, err := fs.ReadFile(folder, name)
			s.must(err)
			files[name] = string(file)
		}
		return nil
	})
	return files
}

func TestPowerLossInACorpus(t *testing.T) {
	random, first := rand.New(rand.NewPCG(*seed, 2)), newShop(t)
	sim := simdisk.Install(first.dir)
	var want [2]map[string]string
	var ends [2]int
	for edition := range editions {
		first.runCorpus(edition)
		want[edition], ends[edition] = first.corpus(), sim.Len()
	}
	sim.Close()
	if len(want[1]) != 4 || want[1]["d/e/new.md"] == "" {
		t.Fatalf("%q", want)
	}
	try := func(k int, loss simdisk.Loss) {
		s, edition := newShop(t), 0
		defer os.RemoveAll(s.dir)
		s.context = fmt.Sprintf("seed %d, %s, after %d of %d changes", *seed, loss, k, ends)
		s.must(sim.Image(s.dir, k, loss, random))
		if k > ends[0] {
			edition = 1
		}
		for name, file := range s.corpus() {
			if file == "" || file != want[0][name] && file != want[1][name] {
				s.fail("%s is not whole: %q", name, file)
			}
		}
		if k != ends[edition] { // what a run that has ended wrote needs no second run
			s.runCorpus(edition)
		}
		if got := s.corpus(); !maps.Equal(got, want[edition]) {
			s.fail("got %q", got)
		}
	}
	for i, k := range crashPoints(sim, 40, random) {
		for j, loss := range simdisk.Losses {
			if *every || i%len(simdisk.Losses) == j {
				try(k, loss)
			}
		}
	}
	for _, loss := range simdisk.Losses {
		try(ends[0], loss)
		try(ends[1], loss)
	}
}
