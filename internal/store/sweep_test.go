package store

import (
	"cmp"
	"flag"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/sweep"
	"github.com/dogged-crawler/dogged/internal/testkit/pgtest"
)

// plain is all that the model knows of a request.
type plain struct {
	state           crawl.State
	priority, place int
	bySweep         bool
}

// model is a crawl kept in a map, beside the real one and the process that sweeps it.
type model struct {
	*fixture
	sweeper  *Crawl
	requests map[string]plain
	places   int
	held     []*crawl.Request
	undone   map[int64]bool         // sweeps that have had a change put back, and so begin anew
	sweeps   map[string]*modelSweep // by definition
}

type modelSweep struct {
	*crawl.Sweep
	plan   *sweep.Plan
	state  crawl.State
	folder string
	action sweep.Action
	// owed are the requests that matched when it began, and that nothing has touched since.
	owed map[string]bool
}

func (s *modelSweep) matches(url string, p plain) bool {
	changes := s.action.Drop && p.state != crawl.Dropped || s.action.Retry && p.state != crawl.Pending ||
		s.action.Priority != nil && *s.action.Priority != p.priority
	return p.state == s.state && strings.Contains(url, s.folder) && changes
}

func TestSweepsKillsAndACrawlAgreeWithAModel(t *testing.T) {
	defer func(size int) { sweepSize = size }(sweepSize)
	sweepSize = 2
	if checks := flag.Lookup("rapid.checks"); checks.Value.String() == checks.DefValue { // each kill costs a new connection
		check(checks.Value.Set("25"))
	}
	pgtest.OnBothStores(t, func(t *testing.T, location string) { checkSweeps(t, must(Locate(location))) })
}

func checkSweeps(t *testing.T, at *Store) {
	rapid.Check(t, func(r *rapid.T) {
		m := &model{fixture: newFixture(t, at), requests: map[string]plain{}, sweeps: map[string]*modelSweep{}}
		m.undone = map[int64]bool{}
		m.restart()
		m.sweeper = must(at.Open(m.name))
		defer func() { check(cmp.Or(m.sweeper.Close(), m.store.Close())) }()
		m.set("http://a.test/", plain{})
		m.take(r)
		m.finishAs(r, crawl.Done)
		r.Repeat(map[string]func(*rapid.T){
			"claim": m.take, "finish": m.finish, "begin a sweep": m.beginSweep,
			"sweep": m.step, "sweep on": m.step, "": m.compare,
			"kill the crawl": func(*rapid.T) {
				m.restart()
				for _, held := range m.held {
					m.move(held.URL, crawl.Pending)
				}
				m.held = nil
			},
		})
		if problems := must(m.store.Verify()); len(problems) > 0 {
			r.Fatalf("verify: %q", problems)
		}
	})
}

func (m *model) set(url string, p plain) {
	m.requests[url], m.now = p, m.now.Add(time.Second)
	for _, s := range m.sweeps {
		delete(s.owed, url)
	}
}

func (m *model) move(url string, state crawl.State) {
	p := m.requests[url]
	p.state, p.bySweep = state, false
	m.set(url, p)
}

func (m *model) take(*rapid.T) {
	for _, r := range m.claim(1) {
		m.held = append(m.held, r)
		m.move(r.URL, crawl.InFlight)
	}
}

func (m *model) finish(t *rapid.T) {
	if len(m.held) > 0 {
		m.finishAs(t, rapid.SampledFrom([]crawl.State{crawl.Done, crawl.Failed, crawl.Pending}).Draw(t, "end"))
	}
}

func (m *model) finishAs(t *rapid.T, state crawl.State) {
	outcome := &crawl.Outcome{Request: m.held[0]}
	m.held, outcome.Request.State = m.held[1:], state
	m.move(outcome.Request.URL, state)
	if state == crawl.Failed {
		outcome.Request.Category, outcome.Request.Reason = crawl.HTTP, crawl.NewReason("why")
	}
	for _, path := range rapid.SliceOfN(rapid.StringMatching(`/[ab]/[0-9]`), 6, 6).Draw(t, "links") {
		link := request(path)
		outcome.Links = append(outcome.Links, link)
		if _, known := m.requests[link.URL]; !known && state == crawl.Done { // a dropped one is not found again
			m.places++
			m.set(link.URL, plain{place: m.places})
		}
	}
	m.commit(crawl.Batch{Outcomes: []*crawl.Outcome{outcome}})
}

// beginSweep may draw a sweep that is under way, which is then one that was killed and run again.
func (m *model) beginSweep(t *rapid.T) {
	states := []crawl.State{crawl.Pending, crawl.Pending, crawl.Done, crawl.Failed, crawl.Dropped}
	s := &modelSweep{
		state:  rapid.SampledFrom(states).Draw(t, "state"),
		folder: rapid.SampledFrom([]string{"/a/", "/b/"}).Draw(t, "folder"),
		action: rapid.SampledFrom([]sweep.Action{{Drop: true}, {Retry: true}, {Priority: new(1)}}).Draw(t, "action"),
		owed:   map[string]bool{},
	}
	rule := &sweep.Rule{Action: s.action}
	for _, c := range sweep.Conditions {
		if value := map[string]string{"state": s.state.String(), "url": s.folder + "*"}[c.Name]; value != "" {
			check(rule.Add(c, value))
		}
	}
	s.plan = sweep.NewPlan([]*sweep.Rule{rule})
	s.Sweep = must(m.sweeper.BeginSweep(m.now, s.plan))
	if killed := m.sweeps[s.plan.Definition]; killed != nil && !m.undone[killed.ID] {
		s.owed = killed.owed
		if s.ID != killed.ID || s.Cursor != killed.Cursor {
			t.Fatalf("%+v did not carry on from %+v", s.Sweep, killed.Sweep)
		}
	} else {
		for url, p := range m.requests {
			s.owed[url] = s.matches(url, p)
		}
	}
	m.sweeps[s.plan.Definition] = s
}

// step lets the crawl move between the sweep's reading and its writing.
func (m *model) step(t *rapid.T) {
	if len(m.sweeps) == 0 {
		t.Skip()
	}
	s := m.sweeps[rapid.SampledFrom(slices.Sorted(maps.Keys(m.sweeps))).Draw(t, "sweep")]
	race := rapid.Bool().Draw(t, "race")
	for _, one := range must(m.sweeper.SweepSome(s.Sweep, m.now, s.plan.States, func(r *crawl.Request) crawl.Decision {
		if race {
			race = false
			m.take(t)
		}
		return s.plan.Decide(r, m.now)
	})) {
		url := one.Request.URL
		p := m.requests[url]
		switch {
		case !s.matches(url, p):
			t.Fatalf("%s changed %s, which is %+v", s.Definition, url, p)
		case one.Drop:
			p.state, p.bySweep = crawl.Dropped, true
		case one.Retry:
			m.places++
			if !p.bySweep {
				p.place = m.places
			}
			p.state, m.undone[one.Request.Sweep] = crawl.Pending, true
		default:
			p.priority = *one.Priority
		}
		m.set(url, p)
	}
	if s.Cursor >= s.Last {
		for url, owed := range s.owed {
			if owed {
				t.Fatalf("%s missed %s", s.Definition, url)
			}
		}
		delete(m.sweeps, s.plan.Definition)
	}
}

func (m *model) compare(t *rapid.T) {
	got, want, urls := map[string]string{}, map[string]string{}, map[int64]string{}
	check(m.store.EachRequest(crawl.Filter{}, func(r *crawl.Request) error {
		got[r.URL], urls[r.ID] = fmt.Sprint(r.State, r.Priority), r.URL
		return nil
	}))
	var queue, wantQueue []string
	for url, p := range m.requests {
		want[url] = fmt.Sprint(p.state, p.priority)
		if p.state == crawl.Pending {
			wantQueue = append(wantQueue, url)
		}
	}
	slices.SortFunc(wantQueue, func(a, b string) int {
		return cmp.Or(m.requests[b].priority-m.requests[a].priority, m.requests[a].place-m.requests[b].place)
	})
	for _, entry := range must(m.store.QueueEntries(aHost, 100)) {
		queue = append(queue, urls[entry.ID])
	}
	if !maps.Equal(got, want) || !slices.Equal(queue, wantQueue) {
		t.Fatalf("got %v in the order %q\nwant %v in the order %q", got, queue, want, wantQueue)
	}
}
