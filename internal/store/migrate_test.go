package store

import (
	"archive/zip"
	"io/fs"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"testing"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/sys/disk"
	"github.com/dogged-crawler/dogged/internal/testkit/simdisk"
)

// A kill leaves what the loss TornTails does between two writes, so this covers kills too.
func TestPowerLossWhileMigrating(t *testing.T) {
	archive := must(zip.OpenReader("../../cmd/dogged/testdata/released/0.1.0-sqlite.zip"))
	defer archive.Close()
	folder := must(filepath.EvalSymlinks(t.TempDir()))
	sim := simdisk.Install(folder)
	for _, name := range must(fs.Glob(archive, ".dogged/pages.db*")) {
		file := must(disk.Open(filepath.Join(folder, filepath.Base(name)), os.O_CREATE))
		must(file.Write(must(fs.ReadFile(archive, name))))
		check(file.Sync())
		check(file.Close())
	}
	check(disk.SyncFolder(folder))
	start := sim.Len()
	records := func(c *Crawl) []crawl.Record {
		defer func() { check(c.Close()) }()
		if problems := must(c.Verify()); len(problems) > 0 {
			t.Fatal(problems)
		}
		return must(c.Records(0, math.MaxInt64))
	}
	want := records(must(must(Locate(folder)).Open("pages")))
	check(must(must(Locate(folder)).OpenForRun("pages", Options{})).Close())
	sim.Close()

	random, formats := rand.New(rand.NewPCG(1, 2)), map[bool]int{}
	for k := start; k <= sim.Len(); k++ {
		image := t.TempDir()
		check(sim.Image(image, k, simdisk.Losses[k%len(simdisk.Losses)], random))
		read := must(must(Locate(image)).Open("pages"))
		formats[read.db.IsOutdated()]++
		if !reflect.DeepEqual(records(read), want) || !reflect.DeepEqual(records(must(must(Locate(image)).OpenForRun("pages", Options{}))), want) {
			t.Fatalf("the records differ after %d changes", k)
		}
	}
	if len(want) < 20 || len(formats) != 2 {
		t.Errorf("%d records, formats %v", len(want), formats)
	}
}
