package server

import (
	"context"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/dogged-crawler/dogged/internal/jobs/job"
)

func newDesc(name, help string, labels ...string) *prometheus.Desc {
	return prometheus.NewDesc("dogged_"+name, help, labels, nil)
}

var (
	jobsMetric  = newDesc("jobs", "Jobs in the store, on all servers.", "project", "state")
	slotsMetric = newDesc("slots", "Jobs that this server runs at once, at most.")
	busyMetric  = newDesc("slots_busy", "Jobs that this server is running.")
	waitMetric  = newDesc("next_job_wait_seconds", "How long ago the job that is next to start was scheduled.")
	pagesMetric = newDesc("running_pages", "Pages that the running jobs have fetched so far.", "project")
	itemsMetric = newDesc("running_items", "Items that the running jobs have stored so far.", "project")
)

func (s *server) metrics() http.Handler {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), queueCollector{s})
	return promhttp.HandlerFor(registry, promhttp.HandlerOpts{})
}

type queueCollector struct{ *server }

func (queueCollector) Describe(out chan<- *prometheus.Desc) {
	for _, d := range []*prometheus.Desc{jobsMetric, slotsMetric, busyMetric, waitMetric, pagesMetric, itemsMetric} {
		out <- d
	}
}

func (c queueCollector) Collect(out chan<- prometheus.Metric) {
	v, err := c.sharedOverview(context.Background())
	if err != nil {
		out <- prometheus.NewInvalidMetric(jobsMetric, err)
		return
	}
	gauge := func(d *prometheus.Desc, value int64, labels ...string) {
		out <- prometheus.MustNewConstMetric(d, prometheus.GaugeValue, float64(value), labels...)
	}
	var busy, wait int64
	pages, items := map[string]int64{}, map[string]int64{}
	for _, j := range v.Running {
		pages[j.Project] += j.Counts.Pages
		items[j.Project] += j.Counts.Items
		if j.Server == c.queue.ServerID() {
			busy++
		}
	}
	for _, j := range v.Pending {
		wait = int64(time.Since(j.Scheduled).Seconds())
	}
	for project, counts := range v.Projects {
		for state, n := range counts {
			gauge(jobsMetric, n, project, job.StateNames[state])
		}
		gauge(pagesMetric, pages[project], project)
		gauge(itemsMetric, items[project], project)
	}
	gauge(slotsMetric, int64(c.Slots))
	gauge(busyMetric, busy)
	gauge(waitMetric, wait)
}
