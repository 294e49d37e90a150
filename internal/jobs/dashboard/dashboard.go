// Package dashboard has the job server's pages: dogged's own, and those of Scrapyd that other programs read.
//
// A page is a [handler], which returns a [view] for render.go to show. Everything works without scripts: static/live.js only
// keeps pages fresh, and follows the links with which a long search goes on (scan.go).
package dashboard

import (
	"context"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/dogged-crawler/dogged/internal/engine/pacer"
	"github.com/dogged-crawler/dogged/internal/jobs/launcher"
	"github.com/dogged-crawler/dogged/internal/jobs/params"
)

// Config is what the pages are made from.
type Config struct {
	*launcher.Launcher
	// Hosts is nil if the jobs keep their own pace.
	Hosts *pacer.Server
	// PrefixHeader names the header in which a reverse proxy gives the path under which it exposes the server.
	PrefixHeader string
	// MaxListed is the most finished jobs that Scrapyd's page shows.
	MaxListed int
	MaxUpload int64
	// Ping returns an error, and soon, if the store does not answer.
	Ping func(context.Context) error
}

// Register adds the pages to a mux, and a page for every path that it does not know.
func Register(mux *http.ServeMux, c *Config) {
	jobs, specs, schedules, sweeps := jobPages{c}, specPages{c}, schedulePages{c}, jobSweepPages{c}
	projects, crawls, requests := projectPages{c}, crawlPages{c}, requestPages{c}
	for pattern, h := range map[string]handler{
		"GET /{$}":                  jobs.queue,
		"GET /history":              jobs.history,
		"GET /jobs":                 jobs.forScrapyd,
		"GET /job/{seq}":            jobs.job,
		"POST /job/{seq}/cancel":    jobs.cancel,
		"POST /unpause":             jobs.unpause,
		"GET /new":                  specs.form,
		"POST /projects/schedule":   specs.submit,
		"GET /schedules":            schedules.list,
		"POST /schedules/pause":     schedules.pause,
		"POST /schedules/run":       schedules.runNow,
		"POST /projects/unschedule": schedules.remove,
		"GET /projects":             projects.list,
		"POST " + deployPath:        projects.deploy,
		"GET /versions":             projects.versions,
		"POST /versions/delete":     projects.deleteVersion,
		"GET /sweep":                sweeps.preview,
		"POST /sweep":               sweeps.apply,
		"GET /crawls":               crawls.list,
	} {
		mux.Handle(pattern, c.serve(h))
	}
	for pattern, h := range map[string]crawlHandler{
		"GET ":          crawls.overview,
		"GET /hosts":    crawls.hosts,
		"POST /unpause": crawls.unpause,
		"GET /runs":     crawls.runs,
		"GET /failures": requests.failures,
		"GET /requests": requests.list,
		"GET /request":  requests.why,
		"GET /sweep":    requests.preview,
		"POST /sweep":   requests.apply,
		"POST /retry":   requests.apply,
		"GET /items":    listItems,
		"GET /item":     showItem,
		"GET /{file}":   downloadItems,
	} {
		method, path, _ := strings.Cut(pattern, " ")
		mux.Handle(method+" /crawl/{name}"+path, c.serve(c.withCrawl(h)))
	}
	for name, folder := range map[string]string{"/logs": c.Files.Logs, "/items": c.Files.Items} {
		if folder != "" {
			mux.Handle("GET "+name, c.files(name, folder))
			mux.Handle("GET "+name+"/", c.files(name, folder))
		}
	}
	mux.Handle("GET /static/{file}", http.FileServerFS(assets))
	mux.HandleFunc("/", c.notFound)
}

// request is a request for a page, or a form that was sent.
type request struct {
	*params.Call
	// writer is for the few handlers that send something other than a page. They return an empty view.
	writer http.ResponseWriter
}

// number returns a parameter that the dashboard's own links give, or 0.
func (r request) number(name string) int64 {
	n, _ := strconv.ParseInt(r.Params.Get(name), 10, 64)
	return max(n, 0)
}

// text returns a parameter without the spaces around it.
func (r request) text(name string) string { return strings.TrimSpace(r.Params.Get(name)) }

// query returns the request's own query, with a question mark, after setting some names to values. An empty value removes a name.
func (r request) query(pairs ...string) string {
	values := url.Values{}
	for name := range r.Params {
		values[name] = r.Values(name)
	}
	for pair := range slices.Chunk(pairs, 2) {
		if values[pair[0]] = pair[1:]; pair[1] == "" {
			delete(values, pair[0])
		}
	}
	return "?" + values.Encode()
}

// restartQuery is query, for a search that starts again from the first row.
func (r request) restartQuery(name, value string) string {
	return r.query(name, value, "from", "", "found", "")
}

type handler func(request) (view, error)

func (c *Config) serve(handle handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if err := c.Ping(r.Context()); err != nil {
			c.show(w, r, errorView(http.StatusServiceUnavailable, err), nil)
			return
		}
		call := &params.Call{Request: r}
		defer call.Close()
		var err error
		if r.URL.Path != deployPath { // which reads its upload by itself
			err = call.Read(w, nil, 0)
		}
		var v view
		if err == nil {
			v, err = handle(request{call, w})
		}
		if r.Method == http.MethodPost {
			c.Wake()
		}
		c.show(w, r, v, err)
	}
}
