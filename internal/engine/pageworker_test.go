package engine_test

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/engine"
	"github.com/dogged-crawler/dogged/internal/engine/frontier"
	"github.com/dogged-crawler/dogged/internal/fetch"
	"github.com/dogged-crawler/dogged/internal/options"
	"github.com/dogged-crawler/dogged/internal/run"
	"github.com/dogged-crawler/dogged/internal/store"
	"github.com/dogged-crawler/dogged/internal/testkit/testnet"
	"github.com/dogged-crawler/dogged/internal/weburl"
)

// childResult is what the child process reports about a page.
type childResult struct {
	Status int
	Yield  crawl.Yield
}

const childEnv = "DOGGED_TEST_PAGE_WORKER"

// visitAsChild runs in the child process. It imitates an external program that fetches and handles the request on its
// standard input.
func visitAsChild() error {
	var r crawl.Request
	if err := json.NewDecoder(os.Stdin).Decode(&r); err != nil {
		return err
	}
	result := childResult{Status: http.StatusOK}
	result.Yield.Items = []crawl.Item{{Type: "page", Key: r.URL, Fields: []byte("{}")}}
	switch r.URL {
	case "http://a.test/":
		for _, u := range []string{"http://a.test/", "http://a.test/next", "http://a.test/gone", "http://other.test/"} {
			result.Yield.Links = append(result.Yield.Links, &crawl.Request{URL: u, Label: r.Label})
		}
	case "http://a.test/gone":
		result.Status = http.StatusNotFound
	}
	return json.NewEncoder(os.Stdout).Encode(result)
}

// childWorker starts a child process for each page.
type childWorker struct{}

func (childWorker) Visit(ctx context.Context, t *engine.Task) {
	t.BeginHandling(ctx)
	request, _ := json.Marshal(t.Request)
	child := exec.CommandContext(ctx, os.Args[0])
	child.Env, child.Stdin = append(os.Environ(), childEnv+"=1"), bytes.NewReader(request)
	output, err := child.Output()
	var result childResult
	if err = cmp.Or(err, json.Unmarshal(output, &result)); err != nil {
		t.FetchFailed(fetch.Result{Err: &fetch.Error{Fatal: err}})
		return
	}
	response := &crawl.Response{URL: t.Request.URL, Status: result.Status}
	if result.Status != http.StatusOK {
		t.FetchFailed(fetch.Result{Response: response})
		return
	}
	t.Fetched()
	t.Handled(ctx, engine.HandledPage{Response: response, Yield: result.Yield})
}

// crawlWith crawls a.test with a worker of the test's own.
func crawlWith(t *testing.T, pages engine.PageWorker) (*world, crawl.Status, error) {
	w := &world{T: t, net: testnet.NewWeb(t), store: t.TempDir()}
	at, err := store.Locate(w.store)
	w.must(err)
	c, err := at.OpenForRun("test", store.Options{})
	w.must(err)
	defer c.Close()
	seed := &crawl.Request{URL: "http://a.test/", Label: crawl.StartLabel}
	engine.Identify(seed, nil)
	start, err := c.Begin(&crawl.RunSpec{Now: time.Now(), Seeds: []*crawl.Request{seed}})
	w.must(err)
	access, err := run.NewAccess(options.Options{IgnoreRobots: true}, frontier.HostLimits{Concurrency: 2}, nil)
	w.must(err)
	client := access.NewClient(w.net, nil)
	defer client.Close()

	config := access.EngineConfig(client, at, c, start)
	config.Scope, config.Pages = weburl.Scope{}.With("http://a.test/"), pages
	runErr := engine.Run(t.Context(), config)
	status, err := c.Status(time.Now())
	w.must(err)
	return w, *status, runErr
}

func TestPagesCanBeVisitedInAnotherProcess(t *testing.T) {
	w, status, err := crawlWith(t, childWorker{})
	w.must(err)
	w.wantRequestState("a.test/next", "done 1", "")
	w.wantRequestState("a.test/gone", "failed http 1", "404")
	w.wantRequests("")
	if q := status.Requests; q.Accepted != 3 || q.OutOfScope != 1 || status.Items.Stored != 2 {
		t.Errorf("got %+v and %+v", q, status.Items)
	}
}

type visitFunc func(context.Context, *engine.Task)

func (f visitFunc) Visit(ctx context.Context, t *engine.Task) { f(ctx, t) }

func TestAWorkerThatReportsNothingStopsTheRun(t *testing.T) {
	_, status, err := crawlWith(t, visitFunc(func(context.Context, *engine.Task) {}))
	if err == nil || !strings.Contains(err.Error(), "without a result") || status.Requests.Pending != 1 {
		t.Errorf("got %v and %+v", err, status.Requests)
	}
}

func TestOnlyAWorkersFirstResultCounts(t *testing.T) {
	w, _, err := crawlWith(t, visitFunc(func(ctx context.Context, t *engine.Task) {
		t.Handled(ctx, engine.HandledPage{Response: &crawl.Response{URL: t.Request.URL, Status: http.StatusOK}})
		t.Fetched()
		t.FetchFailed(fetch.Result{Response: &crawl.Response{Status: http.StatusNotFound}})
	}))
	w.must(err)
	w.wantRequestState("a.test/", "done 1", "")
}
