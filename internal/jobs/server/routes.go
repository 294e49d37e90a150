package server

import (
	"context"
	"net/http"

	"github.com/dogged-crawler/dogged/internal/jobs/dashboard"
)

func (s *server) routes() http.Handler {
	mux, a := http.NewServeMux(), &api{s}
	for name, e := range map[string]endpoint{
		"daemonstatus": {http.MethodGet, a.daemonStatus},
		"addversion":   {http.MethodPost, a.addVersion},
		"schedule":     {http.MethodPost, a.schedule},
		"status":       {http.MethodGet, a.status},
		"cancel":       {http.MethodPost, a.cancel},
		"listprojects": {http.MethodGet, a.listProjects},
		"listversions": {http.MethodGet, a.listVersions},
		"listspiders":  {http.MethodGet, a.listSpiders},
		"listjobs":     {http.MethodGet, a.listJobs},
		"delversion":   {http.MethodPost, a.delVersion},
		"delproject":   {http.MethodPost, a.delProject},
		// These are dogged's additions to Scrapyd's API.
		"jobs":          {http.MethodGet, a.jobs},
		"addschedule":   {http.MethodPost, a.addSchedule},
		"listschedules": {http.MethodGet, a.listSchedules},
		"delschedule":   {http.MethodPost, a.delSchedule},
	} {
		mux.Handle("/"+name+".json", a.serve(e))
	}
	mux.Handle("GET /metrics", s.metrics())
	mux.HandleFunc("GET /health", s.health)
	dashboard.Register(mux, &dashboard.Config{
		Launcher: s.launcher, Hosts: s.pacer, PrefixHeader: s.PrefixHeader, MaxListed: s.MaxListed, MaxUpload: s.MaxUpload,
		Ping: func(ctx context.Context) error {
			_, err := s.sharedOverview(ctx)
			return err
		},
	})
	return mux
}
