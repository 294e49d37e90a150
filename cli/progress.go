package cli

import (
	"fmt"
	"time"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/run"
	"github.com/dogged-crawler/dogged/internal/sys/background"
	"github.com/dogged-crawler/dogged/internal/text/human"
)

// session tells the user about one run.
type session struct {
	*app
	display     *display
	started     time.Time
	itemsBefore crawl.ItemCounts
	idle        bool // the crawl was finished before this run
}

func (s *session) begin(b *run.Beginning) (ended func()) {
	status, err := b.Status()
	if err != nil { // the run is about to meet this error too, and will report it
		return func() {}
	}
	q := status.Requests
	s.itemsBefore = status.Items
	if b.SpiderChanged {
		versions := ""
		if now := status.Runs[len(status.Runs)-1].Version; now != b.VersionBefore {
			versions = fmt.Sprintf(" (version %s, then %s)", b.VersionBefore, now)
		}
		s.display.say("The spider has changed since the last run%s.", versions)
	}
	if b.Abandoned != "" {
		s.display.say("Window %s was not finished, and is abandoned.", b.Abandoned)
	}
	if b.Replay {
		return func() {}
	}
	s.idle = q.Left() == 0 && !b.Interrupted && !b.FirstRun && !b.Loading
	stands := fmt.Sprintf("%s done, %s pending, %s stored",
		human.Number(q.Done), human.Number(q.Pending), human.Plural(status.Items.Stored, "item"))
	switch {
	case s.idle:
		return func() {}
	case b.Peers > 0:
		s.display.say("Joining crawl %s, which has %s: %s.", status.Crawl, human.Plural(int64(b.Peers), "other worker"), stands)
	case b.FirstRun:
		s.display.say("Starting crawl %s.", status.Crawl)
	case b.NewWindow:
		s.display.say("Starting window %s of crawl %s.", b.Window, status.Crawl)
	case b.Interrupted:
		s.display.say("Resuming crawl %s, which was interrupted: recovered %s in flight; %s.",
			status.Crawl, human.Plural(b.Recovered, "request"), stands)
	default:
		s.display.say("Resuming crawl %s: %s.", status.Crawl, stands)
	}
	s.display.say("Scope: %s", b.Scope)

	return background.Go(func(done <-chan struct{}) { s.watch(b, status, done) })
}

func (s *session) watch(b *run.Beginning, status *crawl.Status, done <-chan struct{}) {
	live, interval := s.display.terminal != nil, 10*time.Second
	if live {
		interval = 200 * time.Millisecond
		defer s.display.setLive("")
	}
	var speed speedometer
	speed.read(status, time.Now())
	for {
		select {
		case <-done:
			return
		case <-time.After(interval):
		}
		status, err := b.Status()
		if err != nil {
			continue
		}
		now := time.Now()
		if line := progressLine(status, speed.read(status, now), now); live {
			s.display.setLive(line)
		} else {
			s.display.say("%s %s", human.Clock(now), line)
			interval = min(2*interval, time.Minute) // a long crawl should not fill a log
		}
	}
}

// speedometer gives the pages a second over the last ten seconds or so.
type speedometer []reading

type reading struct {
	at    time.Time
	pages int64
}

func (m *speedometer) read(s *crawl.Status, now time.Time) float64 {
	pages := s.Requests.Done + s.Requests.Failed
	*m = append(*m, reading{now, pages})
	for len(*m) > 2 && now.Sub((*m)[1].at) >= 10*time.Second {
		*m = (*m)[1:]
	}
	first := (*m)[0]
	return float64(max(pages-first.pages, 0)) / max(now.Sub(first.at).Seconds(), 0.001)
}

func progressLine(s *crawl.Status, speed float64, now time.Time) string {
	q := s.Requests
	line := fmt.Sprintf("%s done, %s pending, %s failed, %s",
		human.Number(q.Done), human.Number(q.Left()), human.Number(q.Failed), human.Plural(s.Items.Stored, "item"))
	if speed < 10 {
		line += fmt.Sprintf(" | %.1f/s", speed)
	} else {
		line += fmt.Sprintf(" | %s/s", human.Number(int64(speed)))
	}
	if left := float64(q.Left()) / speed; left < 1e8 {
		line += fmt.Sprintf(", %v left", time.Duration(left+1)*time.Second)
	}
	return line + pauses(s.Paused, now)
}

func pauses(paused []crawl.Pause, now time.Time) string {
	switch len(paused) {
	case 0:
		return ""
	case 1:
		return fmt.Sprintf(" | paused %v: %s", paused[0].Until.Sub(now).Round(time.Second), paused[0].Host)
	}
	return fmt.Sprintf(" | %d hosts paused", len(paused))
}
