//go:build unix

package server_test

import (
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/dogged-crawler/dogged/internal/jobs/server"
	"github.com/tidwall/gjson"
)

func TestConcurrentCallsWhileJobsRun(t *testing.T) {
	onBothStores(t, func(t *testing.T, location string) {
		f := serve(t, location, server.Config{Slots: 2})
		f.deploy("shop", "1")
		f.schedule("shop", "stalled", "page=stall")
		f.awaitStalled()
		stalled := f.awaitJob("stalled", "pid")

		// Each client's last two jobs wait for the stalled job's crawl, and its first takes the free slot.
		const clients = 4
		var writers, readers sync.WaitGroup
		for i := range clients {
			writers.Go(func() {
				project := fmt.Sprint("project", i)
				f.deploy(project, "1")
				f.deploy("shop", fmt.Sprint(2+i))
				f.schedule(project, project+"-runs", "")
				for _, id := range []string{project + "-waits", project + "-cancelled"} {
					f.schedule(project, id, "_crawl="+stalled.Get("crawl").Str)
				}
				f.wantBody("/cancel.json", url.Values{"project": {project}, "job": {project + "-cancelled"}}, `"prevstate":"pending"`)
			})
		}
		finished := make(chan struct{})
		stopReaders := sync.OnceFunc(func() {
			close(finished)
			readers.Wait()
		})
		defer stopReaders()
		for path, text := range map[string]string{
			"/": `<td class="id wide">stalled</td>`, "/job/1": `id="state">running<`, "/jobs": "<td>stalled</td>",
			"/listjobs.json": `"id":"stalled"`, "/new": "shop / tea", "/health": "ok",
			"/metrics": `dogged_jobs{project="shop",state="running"} 1`,
		} {
			readers.Go(func() {
				for f.wantBody(path, nil, text); !f.Failed(); f.wantBody(path, nil, text) {
					select {
					case <-finished:
						return
					case <-time.After(20 * time.Millisecond): // which leaves the jobs some CPU
					}
				}
			})
		}
		writers.Wait()
		for i := range clients {
			f.wantOutcome(fmt.Sprintf("project%d-runs", i), "succeeded")
			f.wantOutcome(fmt.Sprintf("project%d-cancelled", i), "dropped")
		}
		stopReaders()

		f.wantBody("/daemonstatus.json", nil, `"pending":4,"running":1,"finished":4`)
		f.wantBody("/listversions.json?project=shop", nil, `["1","2","3","4","5"]`)
		f.wantBody("/listprojects.json", nil, `["project0","project1","project2","project3","shop"]`)
		f.wantBody("/metrics", nil, "dogged_slots 2\n", "dogged_slots_busy 1\n", `dogged_jobs{project="project3",state="dropped"} 1`)
		for i := range clients {
			f.api("/delproject.json", url.Values{"project": {fmt.Sprint("project", i)}})
		}
		f.wantBody("/cancel.json", url.Values{"project": {"shop"}, "job": {"stalled"}, "signal": {"KILL"}}, `"prevstate":"running"`)
		f.wantOutcome("stalled", "cancelled")
		f.wantBody("/daemonstatus.json", nil, `"pending":0,"running":0,"finished":5`)
	})
}

func TestAServerThatStartsLaterRunsWhatAnEarlierOneAccepted(t *testing.T) {
	onBothStores(t, func(t *testing.T, location string) {
		first := serve(t, location, server.Config{Slots: 0})
		first.deploy("shop", "1")
		first.schedule("shop", "accepted", "")
		first.stop()
		second := serve(t, location, server.Config{Slots: 1}) // it has to unpack the store's copy of the project
		second.wantOutcome("accepted", "succeeded")
		second.wantBody("/items/shop/tea/accepted.jl", nil, `"title":"Tea `)
	})
}

func TestBadCallsGetScrapydsStatuses(t *testing.T) {
	t.Parallel()
	f := serve(t, t.TempDir(), server.Config{})
	f.deploy("shop", "1")
	for _, c := range []struct {
		path, form string
		status     int
		message    string
	}{
		{"/schedule.json", "project=shop", 200, "'spider' parameter is required"},
		{"/schedule.json", "project=shop&spider=tea&pgae=a", 200, "has no argument 'pgae'"},
		{"/schedule.json", "project=shop&spider=tea&setting=delay%3Dsoon", 200, "setting delay is invalid"},
		{"/delproject.json", "project=../p", 200, `"DirectoryTraversalError: ../p"`},
		{"/delversion.json", "project=none&version=7", 200, "version '7' not found"},
		{"/addversion.json", "project=a/b&version=2&egg=text", 400, "DirectoryTraversalError"},
		{"/listjobs.json", "", 200, "Expected one of OPTIONS, HEAD, GET"},
		{"/addversion.json", "project=shop&version=2&egg=text", 400, "not a ZIP file"},
		{"/addversion.json", "project=shop&version=2&egg=" + strings.Repeat("x", 1<<16+1), 413, "--max-upload"},
	} {
		status, body := f.send(http.MethodPost, c.path, must(url.ParseQuery(c.form)))
		if status != c.status || !strings.Contains(body, `"status":"error"`) || !strings.Contains(body, c.message) {
			t.Errorf("%s with %.50s: status %d, %s", c.path, c.form, status, body)
		}
	}
	f.wantBody("/daemonstatus.json", nil, `"pending":0`)
	f.wantBody("/listversions.json?project=shop", nil, `["1"]`)
}

func TestNamesAndVersionsAreAsInScrapyd(t *testing.T) {
	t.Parallel()
	f := serve(t, t.TempDir(), server.Config{Slots: 1})
	for _, project := range []string{"my shop", "_x"} {
		f.deploy(project, "1766732400")
		f.deploy(project, "r12-master")
		f.schedule(project, project[:2], "")
		if version := f.wantOutcome(project[:2], "succeeded").Get("version").Str; version != "r12-master" {
			t.Errorf("%s ran %s", project, version)
		}
	}
	if warning := f.deploy("_x", "r9-master").Get("warning").Str; !strings.Contains(warning, "jobs still run r12-master") {
		t.Errorf("the warning is %q", warning)
	}
	daily := url.Values{"project": {"_x"}, "spider": {"tea"}, "_cron": {"@daily"}}
	f.api("/addschedule.json", daily)
	f.wantBody("/addschedule.json?page=other&_paused=true", daily, "replaced another schedule named _x.tea", `"paused":true`)
}

func TestTheWebhookIsToldOfAJobThatFallsShort(t *testing.T) {
	onBothStores(t, func(t *testing.T, location string) {
		alerts := make(chan []byte, 9)
		hook := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { alerts <- must(io.ReadAll(r.Body)) }))
		defer hook.Close()
		f := serve(t, location, server.Config{Slots: 1, Webhook: hook.URL})
		f.deploy("shop", "1")
		f.schedule("shop", "good", "")
		f.schedule("shop", "<bad>", "page=missing&setting=header%3DX-Key:+s3cret")
		select {
		case alert := <-alerts:
			if got := gjson.GetBytes(alert, "[text,job.outcome,job.settings.header]").Raw; got !=
				`["Job &lt;bad&gt; of shop/tea fell short: no start URL was fetched","short","***"]` {
				t.Errorf("the alert is %s", alert)
			}
		case <-time.After(time.Until(f.deadline)):
			t.Fatal("no alert came")
		}
	})
}

// Every request here goes to the test's own server. The other names appear only in headers.
func TestTheGuard(t *testing.T) {
	t.Parallel()
	open := serve(t, t.TempDir(), server.Config{})
	closed := serve(t, t.TempDir(), server.Config{Username: "me", Password: "s3cret"})
	basic := func(credentials string) string {
		return "Basic " + base64.StdEncoding.EncodeToString([]byte(credentials))
	}
	for _, c := range []struct {
		server *fixture
		method string
		header []string
		want   int
	}{
		{open, "POST", nil, 200},
		{open, "POST", []string{"Host", "localhost:6800", "Origin", "http://localhost:6800"}, 200},
		{open, "GET", []string{"Host", "[::1]"}, 200},
		{open, "GET", []string{"Host", "other.test"}, 403},
		{open, "GET", []string{"Host", "localhost.other.test"}, 403},
		{open, "POST", []string{"Origin", "http://other.test"}, 403},
		{open, "POST", []string{"Sec-Fetch-Site", "cross-site"}, 403},
		{closed, "GET", nil, 401},
		{closed, "GET", []string{"Authorization", basic("me:wrong")}, 401},
		{closed, "GET", []string{"Authorization", basic("you:s3cret")}, 401},
		{closed, "GET", []string{"Authorization", basic("me:s3cret"), "Host", "server.test"}, 200},
		{closed, "POST", []string{"Authorization", basic("me:s3cret"), "Origin", "http://other.test"}, 403},
	} {
		if status, _ := c.server.send(c.method, "/cancel.json", nil, c.header...); status != c.want {
			t.Errorf("%s with %q: status %d; want %d", c.method, c.header, status, c.want)
		}
	}
}
