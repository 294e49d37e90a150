package launcher

import (
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/dogged-crawler/dogged/internal/jobs/job"
)

// A chart has chartPoints points, and each point covers one ChartStep.
const (
	chartPoints = 90
	ChartStep   = 2 * time.Second
)

// Meter tracks how many pages a second the running jobs of all servers have recently fetched. It is safe for concurrent use.
type Meter struct {
	mu    sync.Mutex
	total series
	jobs  map[int64]*jobSeries
}

// series counts the pages fetched in each step. Steps are numbered from 1970.
type series map[int64]int64

type jobSeries struct {
	series
	pages int64
}

func stepOf(t time.Time) int64 { return t.UnixNano() / int64(ChartStep) }

func (s series) add(n int64, now time.Time) {
	s[stepOf(now)] += n
	if len(s) > 2*chartPoints {
		maps.DeleteFunc(s, func(step, _ int64) bool { return step < stepOf(now)-chartPoints-2 })
	}
}

// observe takes the pages that a job's process has fetched, and adds any growth since the last call to the present step.
func (m *Meter) observe(seq, pages int64, now time.Time) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.jobs == nil {
		m.total, m.jobs = series{}, map[int64]*jobSeries{}
	}
	s := m.jobs[seq]
	if s == nil {
		s = &jobSeries{series{}, pages}
		m.jobs[seq] = s
	}
	if n := pages - s.pages; n > 0 {
		s.add(n, now)
		m.total.add(n, now)
	}
	s.pages = pages
}

// observeAll observes the running jobs, and forgets all others.
func (m *Meter) observeAll(running []*job.Job, now time.Time) {
	for _, j := range running {
		m.observe(j.Seq, j.Counts.Pages-j.PagesBefore, now)
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	maps.DeleteFunc(m.jobs, func(seq int64, _ *jobSeries) bool {
		return !slices.ContainsFunc(running, func(j *job.Job) bool { return j.Seq == seq })
	})
}

// Rates returns a job's pages a second in each of the last chartPoints complete steps. A seq of 0 means all jobs together.
func (m *Meter) Rates(seq int64, now time.Time) []float64 {
	m.mu.Lock()
	defer m.mu.Unlock()
	s := m.total
	if seq != 0 {
		s = nil
		if m.jobs[seq] != nil {
			s = m.jobs[seq].series
		}
	}
	rates := make([]float64, chartPoints)
	for i := range rates {
		// Counts arrive in bursts, so each point is the mean of three steps.
		step := stepOf(now) - chartPoints + int64(i)
		rates[i] = float64(s[step]+s[step-1]+s[step-2]) / (3 * ChartStep.Seconds())
	}
	return rates
}
