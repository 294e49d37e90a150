package cli

import (
	"fmt"
	"time"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/run"
	"github.com/dogged-crawler/dogged/internal/sys/background"
	"github.com/dogged-crawler/dogged/internal/text/human"
)

// runPrinter prints the messages about one run: how it starts, its progress and its summary.
type runPrinter struct {
	stores          *storeSet
	hints           hints
	display         *display
	started         time.Time
	itemsBefore     crawl.ItemCounts
	alreadyFinished bool // the crawl was finished before this run
}

func (p *runPrinter) begin(info *run.StartInfo) (ended func()) {
	status, err := info.Status()
	if err != nil { // the run is about to meet this error too, and will report it
		return func() {}
	}
	q := status.Requests
	p.itemsBefore = status.Items
	if info.SpiderChanged {
		versions := ""
		if now := status.Runs[len(status.Runs)-1].Version; now != info.VersionBefore {
			versions = fmt.Sprintf(" (version %s, then %s)", info.VersionBefore, now)
		}
		p.display.printLine("The spider has changed since the last run%s.", versions)
	}
	if info.Abandoned != "" {
		p.display.printLine("Window %s was not finished, and is abandoned.", info.Abandoned)
	}
	if info.Replay {
		return func() {}
	}
	p.alreadyFinished = q.Left() == 0 && !info.Interrupted && !info.FirstRun && !info.Loading && !info.Waits
	counts := fmt.Sprintf("%s done, %s pending, %s stored",
		human.Number(q.Done), human.Number(q.Pending), human.Plural(status.Items.Distinct(), "item"))
	switch {
	case p.alreadyFinished:
		return func() {}
	case info.Peers > 0:
		p.display.printLine("Joining crawl %s, which has %s: %s.",
			status.Crawl, human.Plural(int64(info.Peers), "other worker"), counts)
	case info.FirstRun:
		p.display.printLine("Starting crawl %s.", status.Crawl)
	case info.NewWindow:
		p.display.printLine("Starting window %s of crawl %s.", info.Window, status.Crawl)
	case info.Interrupted:
		p.display.printLine("Resuming crawl %s, which was interrupted: recovered %s in flight; %s.",
			status.Crawl, human.Plural(info.Recovered, "request"), counts)
	default:
		p.display.printLine("Resuming crawl %s: %s.", status.Crawl, counts)
	}
	p.display.printLine("Scope: %s", info.Scope)

	return background.Go(func(done <-chan struct{}) { p.watch(info, status, done) })
}

func (p *runPrinter) watch(info *run.StartInfo, status *crawl.Status, done <-chan struct{}) {
	live, interval := p.display.terminal != nil, 10*time.Second
	if live {
		interval = 200 * time.Millisecond
		defer p.display.setLive("")
	}
	var speed speedMeter
	speed.update(status, time.Now())
	for {
		select {
		case <-done:
			return
		case <-time.After(interval):
		}
		status, err := info.Status()
		if err != nil {
			continue
		}
		now := time.Now()
		if line := progressLine(status, speed.update(status, now), now); live {
			p.display.setLive(line)
		} else {
			p.display.log.Info(line)
			interval = min(2*interval, time.Minute) // print less and less often, so that a long crawl does not fill a log
		}
	}
}

// speedMeter measures pages per second over roughly the last ten seconds.
type speedMeter []speedSample

type speedSample struct {
	at    time.Time
	pages int64
}

func (m *speedMeter) update(s *crawl.Status, now time.Time) float64 {
	pages := s.Requests.Done + s.Requests.Failed
	*m = append(*m, speedSample{now, pages})
	for len(*m) > 2 && now.Sub((*m)[1].at) >= 10*time.Second {
		*m = (*m)[1:]
	}
	first := (*m)[0]
	return float64(max(pages-first.pages, 0)) / max(now.Sub(first.at).Seconds(), 0.001)
}

func progressLine(s *crawl.Status, speed float64, now time.Time) string {
	q := s.Requests
	line := fmt.Sprintf("%s done, %s pending, %s failed, %s",
		human.Number(q.Done), human.Number(q.Left()), human.Number(q.Failed), human.Plural(s.Items.Distinct(), "item"))
	if speed < 10 {
		line += fmt.Sprintf(" | %.1f/s", speed)
	} else {
		line += fmt.Sprintf(" | %s/s", human.Number(int64(speed)))
	}
	if q.Loading {
		line += ", still loading seeds"
	} else if left := float64(q.Left()) / speed; left < 1e8 {
		line += fmt.Sprintf(", %v left", time.Duration(left+1)*time.Second)
	}
	return line + describePauses(s.Paused, now)
}

func describePauses(paused []crawl.Pause, now time.Time) string {
	switch len(paused) {
	case 0:
		return ""
	case 1:
		return fmt.Sprintf(" | paused %v: %s", paused[0].Until.Sub(now).Round(time.Second), paused[0].Host)
	}
	return fmt.Sprintf(" | %d hosts paused", len(paused))
}

func (p *runPrinter) warnOfGrowth(name, pattern string) {
	p.display.printLine("Warning: %s keeps growing the queue, as an endless calendar or facets do.", pattern)
	p.display.printLine("  To drop it: %s", p.hints.dropPattern(name, pattern))
}
