//go:build unix

package server_test

import (
	"archive/zip"
	"context"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/cookiejar"
	"net/http/httptest"
	"net/url"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/dogged-crawler/dogged/cli"
	"github.com/dogged-crawler/dogged/internal/jobs/job"
	"github.com/dogged-crawler/dogged/internal/jobs/launcher"
	"github.com/dogged-crawler/dogged/internal/jobs/server"
	"github.com/dogged-crawler/dogged/internal/store"
	"github.com/dogged-crawler/dogged/internal/testkit/pgtest"
)

// TestMain lets the test binary act as dogged, since a server runs a spider file by starting its own executable.
func TestMain(m *testing.M) {
	if os.Getenv(job.ReportEnv) != "" {
		cli.Main()
	}
	// Under the race detector, each job would otherwise wait for a second before it exits.
	check(os.Setenv("GORACE", os.Getenv("GORACE")+" atexit_sleep_ms=0"))
	// A server on PostgreSQL keeps its scratch files below the working folder.
	folder := must(os.MkdirTemp("", "dogged-server-"))
	defer os.RemoveAll(folder)
	check(os.Chdir(folder))
	defer pgtest.Done()
	m.Run()
}

// fixture is a server in this process, a client of it, and a site for its jobs to crawl.
// The methods that make requests report with Errorf, so any goroutine may call them.
type fixture struct {
	*testing.T
	url, site string
	client    *http.Client
	deadline  time.Time // for everything that the test waits for
	// stop stops the server, and waits for Serve to return.
	stop func()
	// stalled gets a value for each request for the site's /stall, which has no response until release is called.
	stalled chan struct{}
	release func()
}

func onBothStores(t *testing.T, test func(t *testing.T, location string)) {
	t.Parallel()
	pgtest.OnBothStores(t, func(t *testing.T, location string) {
		t.Parallel()
		test(t, location)
	})
}

// serve completes config, starts a server, and returns once it is listening.
func serve(t *testing.T, location string, config server.Config) *fixture {
	t.Helper()
	f := &fixture{
		T: t, deadline: time.Now().Add(time.Minute), stalled: make(chan struct{}, 100),
		client: &http.Client{Transport: &http.Transport{}, Jar: must(cookiejar.New(nil)), Timeout: time.Minute},
	}
	config.Store, config.Listen, config.Node = must(store.Locate(location)), "127.0.0.1:0", "node"
	config.MaxListed, config.MaxUpload, config.PrefixHeader = 1000, 1<<16, "X-Prefix"
	config.Files = launcher.Files{Logs: t.TempDir(), Items: t.TempDir()}
	config.Log = slog.New(slog.NewTextHandler(t.Output(), nil))
	ctx, cancel := context.WithCancel(context.Background())
	t.Cleanup(cancel)
	listening, done := make(chan string, 1), make(chan error, 1)
	go func() { done <- server.Serve(ctx, &config, func(url string) { listening <- url }) }()
	select {
	case address := <-listening:
		f.url = strings.TrimSuffix(address, "/")
	case err := <-done:
		t.Fatalf("Serve: %v", err)
	}
	f.stop = sync.OnceFunc(func() {
		f.client.CloseIdleConnections()
		cancel()
		if err := <-done; err != nil {
			t.Errorf("Serve: %v", err)
		}
	})
	f.startSite()
	return f
}

// startSite serves /stall, /missing, and at any other path a page that links to /missing.
func (f *fixture) startSite() {
	released := make(chan struct{})
	f.release = sync.OnceFunc(func() { close(released) })
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/missing":
			http.NotFound(w, r)
			return
		case "/stall":
			f.stalled <- struct{}{}
			select {
			case <-released:
			case <-r.Context().Done():
			}
		}
		w.Header().Set("Content-Type", "text/html")
		fmt.Fprint(w, `<title>Tea &lt;b&gt;</title><a href="/missing">more</a>`)
	}))
	f.site = site.URL
	f.Cleanup(func() {
		f.release()
		f.stop()
		site.Close()
	})
}

func (f *fixture) awaitStalled() {
	f.Helper()
	if f.Failed() {
		f.FailNow()
	}
	select {
	case <-f.stalled:
	case <-time.After(time.Until(f.deadline)):
		f.Fatal("no job asked for /stall")
	}
}

// send makes a request, with a header for each pair of strings, and follows redirects.
func (f *fixture) send(method, path string, form url.Values, header ...string) (status int, body string) {
	f.Helper()
	request := must(http.NewRequest(method, f.url+path, strings.NewReader(form.Encode())))
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	for pair := range slices.Chunk(header, 2) {
		request.Header.Set(pair[0], pair[1])
	}
	request.Host = request.Header.Get("Host")
	response, err := f.client.Do(request)
	if err != nil {
		f.Errorf("%s %s: %v", method, path, err)
		return 0, ""
	}
	defer response.Body.Close()
	data, err := io.ReadAll(response.Body)
	if err != nil {
		f.Errorf("%s %s: %v", method, path, err)
	}
	return response.StatusCode, string(data)
}

// wantBody makes a GET, or with a form a POST, and checks that it succeeds with each of the texts in its body.
func (f *fixture) wantBody(path string, form url.Values, texts ...string) string {
	f.Helper()
	method := http.MethodGet
	if form != nil {
		method = http.MethodPost
	}
	status, body := f.send(method, path, form)
	if status != http.StatusOK {
		f.Errorf("%s %s: status %d\n%s", method, path, status, body)
		return body
	}
	for _, text := range texts {
		if !strings.Contains(body, text) {
			f.Errorf("%s %s lacks %q:\n%s", method, path, text, body)
		}
	}
	return body
}

// api calls an endpoint that must succeed.
func (f *fixture) api(path string, form url.Values) gjson.Result {
	f.Helper()
	return gjson.Parse(f.wantBody(path, form, `"status":"ok"`))
}

// deploy uploads a project whose spider "tea" starts at the site's page that its argument "page" names.
func (f *fixture) deploy(project, version string) gjson.Result {
	f.Helper()
	var data strings.Builder
	archive := zip.NewWriter(&data)
	fmt.Fprintf(must(archive.Create("tea.yaml")), `
name: tea
args: {page: home}
start: %s/${page}
options: {ignore_robots: true}
pages:
  start:
    items: [{type: page, fields: {title: title}}]
    follow: [{css: a}]
`, f.site)
	check(archive.Close())
	return f.api("/addversion.json", url.Values{"project": {project}, "version": {version}, "egg": {data.String()}})
}

// schedule adds a job of the spider "tea", with more parameters given as a query.
func (f *fixture) schedule(project, id, query string) {
	f.Helper()
	f.api("/schedule.json?"+query, url.Values{"project": {project}, "spider": {"tea"}, "jobid": {id}})
}

// awaitJob waits until a job has a value at a gjson path. A commit to the store sends no event, so it has to ask again and again.
func (f *fixture) awaitJob(id, path string) gjson.Result {
	f.Helper()
	for ticks := time.Tick(10 * time.Millisecond); ; {
		j := f.api("/jobs.json?job="+id, nil).Get("jobs.0")
		if j.Get(path).Type != gjson.Null {
			return j
		}
		if now := <-ticks; now.After(f.deadline) || f.Failed() {
			f.Fatalf("job %s has no %s: %s", id, path, j)
		}
	}
}

func (f *fixture) wantOutcome(id, outcome string) gjson.Result {
	f.Helper()
	j := f.awaitJob(id, "outcome")
	if j.Get("outcome").Str != outcome {
		f.Errorf("want the outcome %s: %s", outcome, j)
	}
	return j
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func must[T any](v T, err error) T {
	check(err)
	return v
}
