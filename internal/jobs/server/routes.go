package server

import (
	"net/http"
	"regexp"
	"strings"
)

func (s *server) routes() http.Handler {
	mux := http.NewServeMux()
	for name, e := range map[string]endpoint{
		"daemonstatus": {http.MethodGet, s.daemonStatus}, "addversion": {http.MethodPost, s.addVersion},
		"schedule": {http.MethodPost, s.schedule}, "status": {http.MethodGet, s.status}, "cancel": {http.MethodPost, s.cancel},
		"listprojects": {http.MethodGet, s.listProjects}, "listversions": {http.MethodGet, s.listVersions},
		"listspiders": {http.MethodGet, s.listSpiders}, "listjobs": {http.MethodGet, s.listJobs},
		"delversion": {http.MethodPost, s.delVersion}, "delproject": {http.MethodPost, s.delProject},
		// These are dogged's additions to Scrapyd's API.
		"jobs": {http.MethodGet, s.jobs}, "addschedule": {http.MethodPost, s.addSchedule},
		"listschedules": {http.MethodGet, s.listSchedules}, "delschedule": {http.MethodPost, s.delSchedule},
	} {
		mux.Handle("/"+name+".json", s.api(e))
	}
	mux.HandleFunc("GET /jobs", s.scrapydJobs)
	for name, folder := range map[string]string{"/logs": s.Files.Logs, "/items": s.Files.Items} {
		if folder != "" {
			mux.Handle("GET "+name, s.files(name, folder))
			mux.Handle("GET "+name+"/", s.files(name, folder))
		}
	}
	mux.Handle("GET /metrics", s.metrics())
	mux.HandleFunc("GET /health", s.health)
	s.dashboard(mux)
	return mux
}

var basePath = regexp.MustCompile(`^(/[\w.~-]+)+$`)

// base returns the path under which a reverse proxy exposes this server, or "".
func (s *server) base(r *http.Request) string {
	return basePath.FindString(strings.TrimSuffix(r.Header.Get(s.PrefixHeader), "/"))
}
