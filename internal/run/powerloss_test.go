package run_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/dogged-crawler/dogged/internal/sys/disk"
	"github.com/dogged-crawler/dogged/internal/testkit/simdisk"
)

var (
	every = flag.Bool("every", false, "try every change to the disk, and not a sample")
	seed  = flag.Uint64("seed", 1, "seed of the sample, and of what each power loss leaves")
)

// crashPoints returns about n points at which to fail, each as a number of disk operations. SQLite's writes far outnumber
// all other operations, so half of the sample is drawn from the points just after one of the others, such as a sync or a
// write to a feed.
func crashPoints(d *simdisk.Disk, n int, random *rand.Rand) (all []int) {
	var interesting []int
	for k := range d.Len() {
		all = append(all, k)
		if d.Op(k).Kind != disk.Write || !strings.Contains(d.Op(k).Path, ".db") {
			interesting = append(interesting, k+1)
		}
	}
	if *every {
		return all
	}
	var sample []int
	for range n / 2 {
		sample = append(sample, all[random.IntN(len(all))], interesting[random.IntN(len(interesting))])
	}
	return sample
}

func TestPowerLoss(t *testing.T) {
	random := rand.New(rand.NewPCG(*seed, 0))
	first := newShop(t)
	sim := simdisk.Install(first.dir)
	var fetchedAt []int
	first.onFetch = func() { fetchedAt = append(fetchedAt, sim.Len()) }
	err := first.run()
	sim.Close()
	first.must(err)
	first.wantComplete()

	images := 0
	try := func(k int, loss simdisk.Loss) {
		s := newShop(t)
		defer os.RemoveAll(s.dir)
		s.context = fmt.Sprintf("seed %d, %s, after %d of %d changes", *seed, loss, k, sim.Len())
		s.must(sim.Image(s.dir, k, loss, random))
		images++
		if k == sim.Len() { // the first run had ended, so everything must be there without a second run
			s.wantComplete()
		}
		s.consumeBatches()
		s.wantNoPartialFiles()
		fetched, _ := slices.BinarySearch(fetchedAt, k+1)
		s.onFetch = func() { fetched++ }
		s.must(s.run())
		s.wantComplete()
		if repeats := fetched - len(fetchedAt); repeats > 2*concurrency || k == sim.Len() && repeats > 0 {
			s.fail("%d pages were fetched again", repeats)
		}
	}
	for i, k := range crashPoints(sim, 30, random) {
		for j, loss := range simdisk.Losses {
			if *every || i%len(simdisk.Losses) == j {
				try(k, loss)
			}
		}
	}
	for _, loss := range simdisk.Losses {
		try(sim.Len(), loss)
	}
	t.Logf("%d images of %d changes", images, sim.Len())
}

// After each disk fault, a second run on the same disk must leave every output complete. The outputs must also survive a
// power loss, which would expose anything that the first run wrote and neither run synced.
func TestDiskFaults(t *testing.T) {
	random := rand.New(rand.NewPCG(*seed, 1))
	probe := newShop(t)
	healthy := simdisk.Install(probe.dir)
	err := probe.run()
	healthy.Close()
	probe.must(err)

	errors := 0
	for i, k := range crashPoints(healthy, 20, random) {
		for j, fault := range []simdisk.Fault{simdisk.Full, simdisk.ShortWrite, simdisk.FailedSync, simdisk.Dead} {
			if (*every || i%4 == j) && runWithFault(t, fault, k, random) {
				errors++
			}
		}
	}
	t.Logf("%d runs ended with an error", errors)
	if errors < 15 {
		t.Error("the faults hardly struck")
	}
}

// runWithFault breaks the disk at operation k, checks the recovery, and reports whether the first run returned an error.
func runWithFault(t *testing.T, fault simdisk.Fault, k int, random *rand.Rand) (failed bool) {
	t.Helper()
	s := newShop(t)
	defer os.RemoveAll(s.dir)
	s.context = fmt.Sprintf("seed %d, fault %d at change %d", *seed, fault, k)
	sim := simdisk.Install(s.dir)
	defer sim.Close()
	sim.Break(fault, k)
	err := s.run()
	sim.Break(simdisk.Healthy, 0)
	switch {
	case err == nil: // the fault hit only cleanup that the next run can repeat
		s.wantComplete()
	case !strings.Contains(err.Error(), s.dir) || !strings.Contains(err.Error(), "run the same command again"):
		t.Errorf("%s: the error does not name the file and the way out: %v", s.context, err)
	}
	s.wantNoPartialFiles()
	s.must(s.run())
	s.wantComplete()

	after := newShop(t)
	defer os.RemoveAll(after.dir)
	after.context, after.dir = s.context+", then a power loss", filepath.Join(after.dir, "image")
	after.must(sim.Image(after.dir, sim.Len(), simdisk.OnlySynced, random))
	sim.Close()
	after.wantComplete()
	return err != nil
}
