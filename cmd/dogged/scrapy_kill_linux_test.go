package main

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"
)

var scrapyKills = flag.Int("scrapy-kills", 4, "how many times TestKillScrapy kills the spider on each store")

func TestKillScrapy(t *testing.T) {
	t.Parallel()
	onBothStores(t, func(u user) {
		u.Parallel()
		site, random := u.bazaar(60), rand.New(rand.NewPCG(*seed, uint64(len(u.Name()))))
		want := u.plainScrapyFeeds(site)
		for round, kills := 0, 0; kills < *scrapyKills; round++ {
			u := u.inBazaarProject()
			crawl := u.crawlBazaar(site, "--name", fmt.Sprint("round", round))
			finished := false
			for ; kills < *scrapyKills && !finished; kills++ {
				if finished = u.killScrapy(u.start(crawl...), site, random); finished {
					kills--
				}
			}
			if !finished {
				u.run(0, crawl...)
			}
			u.wantSameLines(u.bazaarFeeds(), want)
			u.run(0, "dogged", "verify", fmt.Sprint("round", round))
		}
	})
}

// killScrapy kills the command, its Python or its queue at a random moment. It reports whether the command finished first.
func (u user) killScrapy(p *process, site *bazaar, random *rand.Rand) (finished bool) {
	// These sleeps do not wait for an event. They choose the random moment of the kill.
	if random.IntN(6) == 0 { // while the queue starts, recovers, or repairs the feeds
		for len(descendants(p.Process.Pid, "scrapy-queue")) == 0 && !p.hasExited() {
			time.Sleep(time.Millisecond)
		}
		time.Sleep(time.Duration(random.Int64N(int64(80 * time.Millisecond))))
	} else {
		site.responses.await(1+random.IntN(100), p)
		time.Sleep(time.Duration(random.Int64N(int64(20 * time.Millisecond))))
	}
	python, queue := descendants(p.Process.Pid, "dogged_scrapy"), descendants(p.Process.Pid, "scrapy-queue")
	all := append(append([]int{p.Process.Pid}, python...), queue...)
	for _, pid := range [][]int{{p.Process.Pid}, python, queue, all}[random.IntN(4)] {
		_ = syscall.Kill(pid, syscall.SIGKILL) // it may have ended already
	}
	code := p.wait()
	for _, pid := range all[1:] {
		u.awaitGone(pid)
	}
	if log := p.stderr.String(); code > 0 && !strings.Contains(log, "run the same command to carry on") {
		u.Fatalf("seed %d: exit %d\n%s", *seed, code, log)
	}
	return code == 0
}

func (p *process) hasExited() bool {
	select {
	case <-p.exited:
		return true
	default:
		return false
	}
}

// descendants returns the processes below pid that have a word in their command line.
func descendants(pid int, word string) (found []int) {
	lists, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", pid))
	for _, list := range lists {
		children, _ := os.ReadFile(list) // a process that has ended has none
		for field := range strings.FieldsSeq(string(children)) {
			child, _ := strconv.Atoi(field)
			if line, _ := os.ReadFile("/proc/" + field + "/cmdline"); strings.Contains(string(line), word) {
				found = append(found, child)
			}
			found = append(found, descendants(child, word)...)
		}
	}
	return found
}
