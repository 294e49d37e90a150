//go:build unix

package main

import (
	"cmp"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"

	"github.com/tidwall/gjson"
)

const routesSpider = `name: page
args: {url: ''}
start: ${url}
options: {ignore_robots: true, timeout: 1h}
pages: {start: {items: {type: page, fields: {title: title}}}}
`

// routeCalls has a call that succeeds on a busyServer for every route, so a call that fails
// means that the route has gone. A server cannot be asked for its routes: add new ones here.
// The calls that change something come last, and their order matters.
var routeCalls = []struct{ route, path, query string }{
	{route: "GET /"},
	{route: "GET /health"},
	{route: "GET /metrics"},
	{route: "GET /jobs"},
	{route: "GET /projects"},
	{route: "GET /sweep"},
	{route: "GET /crawls"},
	{route: "GET /logs"},
	{route: "GET /logs/"},
	{route: "GET /items"},
	{route: "GET /items/"},
	{route: "GET /logs/{project}/{spider}/{job}.log", path: "/logs/shop/page/short.log"},
	{route: "GET /items/{project}/{spider}/{job}.jl", path: "/items/shop/page/short.jl"},
	{route: "GET /static/{file}", path: "/static/style.css"},
	{route: "GET /job/{seq}", path: "/job/1"},
	{route: "GET /crawl/{name}", path: "/crawl/named"},
	{route: "GET /crawl/{name}/items.csv", path: "/crawl/named/items.csv"},
	{route: "GET /crawl/{name}/items.json", path: "/crawl/named/items.json"},
	{route: "GET /crawl/{name}/items.jsonl", path: "/crawl/named/items.jsonl"},
	{route: "GET /history"},
	{route: "GET /new"},
	{route: "GET /schedules"},
	{route: "GET /crawl/{name}/failures", path: "/crawl/named/failures"},
	{route: "GET /crawl/{name}/requests", path: "/crawl/named/requests"},
	{route: "GET /crawl/{name}/request", path: "/crawl/named/request"},
	{route: "GET /crawl/{name}/items", path: "/crawl/named/items"},
	{route: "GET /crawl/{name}/hosts", path: "/crawl/named/hosts"},
	{route: "GET /crawl/{name}/runs", path: "/crawl/named/runs"},
	{route: "GET /crawl/{name}/sweep", path: "/crawl/named/sweep"},
	{route: "GET /versions", query: "project=shop"},
	{route: "GET /daemonstatus.json"},
	{route: "GET /jobs.json"},
	{route: "GET /listjobs.json"},
	{route: "GET /listprojects.json"},
	{route: "GET /listschedules.json"},
	{route: "GET /listspiders.json", query: "project=shop"},
	{route: "GET /listversions.json", query: "project=shop"},
	{route: "GET /status.json", query: "job=short"},

	{route: "POST /schedule.json", query: "project=shop&spider=page&jobid=new"},
	{route: "POST /cancel.json", query: "project=shop&job=new"},
	{route: "POST /addschedule.json", query: "project=shop&spider=page&_cron=@yearly&_crawl=running"},
	{route: "POST /delschedule.json", query: "schedule=running"},
	{route: "POST /addversion.json", query: "project=new&version=1&egg=" + url.QueryEscape(zipOf("page.yaml", routesSpider))},
	{route: "POST /delversion.json", query: "project=new&version=1"},
	{route: "POST /projects/schedule", query: "spider=shop/page&_cron=@yearly"},
	{route: "POST /schedules/pause", query: "schedule=shop.page"},
	{route: "POST /schedules/run", query: "schedule=shop.page"},
	{route: "POST /projects/unschedule", query: "schedule=shop.page"},
	{route: "POST /job/{seq}/cancel", path: "/job/1/cancel"},
	{route: "POST /crawl/{name}/retry", path: "/crawl/named/retry", query: "category=tls"},
	{route: "POST /crawl/{name}/sweep", path: "/crawl/named/sweep", query: "category=tls"},
	{route: "POST /crawl/{name}/unpause", path: "/crawl/named/unpause", query: "host=none.test"},
	{route: "POST /unpause", query: "host=none.test"},
	{route: "POST /versions/delete", query: "project=shop&version=none"},
	{route: "POST /sweep", query: "project=shop&action=priority&priority=1"},
	{route: "POST /delproject.json", query: "project=shop"},
}

// busyServer has finished, running and pending jobs, and schedules that have fired. The jobs
// keep their states, because the only slot is taken by one whose page is never answered.
func (u user) busyServer() *server {
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/":
			fmt.Fprint(w, "<title>Shop</title>")
		case "/never":
			<-r.Context().Done()
		default:
			http.NotFound(w, r)
		}
	}))
	u.Cleanup(site.Close)
	s := u.serve("--slots", "1", "--keep", "1")
	s.write("page.yaml", routesSpider)
	s.run(0, "dogged", "deploy", "page.yaml", "--project", "shop")
	schedule := func(path string, flags ...string) string {
		return s.schedule(append([]string{"shop", "page", "-a", "url=" + site.URL + path}, flags...)...)
	}
	s.wantOutcome(schedule("/", "--id", "cleared"), "succeeded", "")
	s.wantOutcome(schedule("/gone", "--id", "short", "--name", "named", "--window", "first"), "short", "")
	for _, state := range []string{"running", "pending"} {
		schedule("/never", "--cron", "@every 1s", "--name", state)
		s.await("a "+state+" job in listjobs.json", func() bool { return gjson.Get(s.get("/listjobs.json"), state+".0").Exists() })
	}
	return s
}

// callRoutes returns the answer of each route whose call succeeded.
func (s *server) callRoutes() map[string]string {
	answers := map[string]string{}
	for _, call := range routeCalls {
		method, path, _ := strings.Cut(call.route, " ")
		form, err := url.ParseQuery(call.query)
		s.must(err)
		if path = cmp.Or(call.path, path); method == http.MethodGet {
			path, form = path+"?"+call.query, nil
		}
		response, body := s.send(method, path, form)
		// As in Scrapyd, the API refuses a call or a method with a 200.
		if response.StatusCode >= 400 || gjson.Get(body, "status").Str == "error" {
			s.Errorf("%s does not work: %s %s", call.route, response.Status, gjson.Get(body, "message"))
			continue
		}
		answers[call.route] = body
	}
	return answers
}

// listRoutes lists the methods and paths that a server answers.
func listRoutes(u user) (facts []string) {
	s := u.busyServer()
	for route := range s.callRoutes() {
		facts = append(facts, route)
		_, path, _ := strings.Cut(route, " ")
		if response, _ := s.send(http.MethodOptions, path, nil); response.StatusCode < 400 {
			facts = append(facts, "OPTIONS "+path)
		}
	}
	return facts
}
