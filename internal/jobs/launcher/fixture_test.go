//go:build unix

package launcher

import (
	"archive/zip"
	"cmp"
	"context"
	"io"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"reflect"
	"sync"
	"testing"
	"time"

	"github.com/dogged-crawler/dogged/internal/jobs/job"
	"github.com/dogged-crawler/dogged/internal/jobs/project"
	"github.com/dogged-crawler/dogged/internal/jobs/queue"
	"github.com/dogged-crawler/dogged/internal/store"
	"github.com/dogged-crawler/dogged/internal/testkit/pgtest"
)

// fixture is a store with the project "shop", whose spider "fake" runs as [runFakeJob].
type fixture struct {
	*testing.T
	store    *store.Store
	queue    *queue.Queue // the test's own connection; nil until the first launcher has created the queue
	files    Files
	deadline time.Time // for everything that the test waits for
	listener net.Listener
	conns    []net.Conn
}

func onBothStores(t *testing.T, test func(*fixture)) {
	t.Parallel()
	pgtest.OnBothStores(t, func(t *testing.T, location string) { test(newFixture(t, location)) })
}

func newFixture(t *testing.T, location string) *fixture {
	listener := must(net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)}))
	f := &fixture{
		T: t, store: must(store.Locate(location)), files: Files{Logs: t.TempDir(), Items: t.TempDir()},
		deadline: time.Now().Add(time.Minute), listener: listener,
	}
	check(listener.SetDeadline(f.deadline))
	t.Cleanup(f.hangUp)
	return f
}

// hangUp makes every fake job exit.
func (f *fixture) hangUp() {
	_ = f.listener.Close()
	for _, conn := range f.conns {
		_ = conn.Close()
	}
}

// testLauncher is a launcher that has joined the queue.
type testLauncher struct {
	*Launcher
	f *fixture
	// closeQueue may be called more than once.
	closeQueue func()
}

// newLauncher completes config, and deploys the project if this is the store's first launcher.
func (f *fixture) newLauncher(config Config) *testLauncher {
	config.Store, config.Files, config.Scratch = f.store, f.files, f.TempDir()
	config.Log = slog.New(slog.NewTextHandler(f.Output(), nil))
	config.Queue = must(queue.OpenForServer(f.store, queue.ServerOptions{Options: store.Options{Lease: time.Hour}}))
	closeQueue := sync.OnceFunc(func() { check(config.Queue.Close()) })
	f.Cleanup(closeQueue)
	config.Projects = must(project.NewCache(config.Queue.Projects, filepath.Join(config.Scratch, "projects"), project.Scrapy{Python: "python3"}))
	if f.queue == nil {
		f.queue = must(queue.Open(f.store))
		f.Cleanup(func() { check(f.queue.Close()) })
		upload := must(os.Create(filepath.Join(f.TempDir(), "shop.zip")))
		defer upload.Close()
		archive := zip.NewWriter(upload)
		must(io.WriteString(must(archive.Create("fake.yaml")),
			"name: fake\nargs: {name: '', test: '', on_interrupt: ''}\nstart: http://127.0.0.1/\npages: {start: }\n"))
		check(archive.Close())
		must(config.Projects.Add(f.Context(), "shop", "1", upload))
	}
	return &testLauncher{must(New(config)), f, closeQueue}
}

// run runs the launcher in the background. The function that it returns stops the launcher and waits for Run to return.
func (l *testLauncher) run() (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan error, 1)
	go func() { done <- l.Run(ctx) }()
	stop = sync.OnceFunc(func() {
		cancel()
		if err := <-done; err != nil {
			l.f.Errorf("Run: %v", err)
		}
		l.closeQueue()
	})
	l.f.Cleanup(func() {
		l.f.hangUp() // otherwise Run would wait for the jobs that ignore interrupts
		stop()
	})
	return stop
}

// schedule adds a job with a name as its id, and returns its Seq.
func (f *fixture) schedule(name string, spec job.Spec) int64 {
	return f.scheduleWithID(name, name, spec)
}

func (f *fixture) scheduleWithID(id, name string, spec job.Spec) int64 {
	spec.Project, spec.Spider = "shop", "fake"
	spec.Args = map[string]string{"name": name, "test": f.listener.Addr().String(), "on_interrupt": spec.Args["on_interrupt"]}
	return must(f.queue.Schedule(spec, id)).Seq
}

var ignoresInterrupts = map[string]string{"on_interrupt": "ignore"}

func (f *fixture) job(seq int64) *job.Job { return must(f.queue.Job(seq)) }

// await waits until a condition holds. A commit to the store sends no event, so it has to ask again and again.
func (f *fixture) await(what string, holds func() bool) {
	f.Helper()
	for ticks := time.Tick(5 * time.Millisecond); !holds(); {
		if now := <-ticks; now.After(f.deadline) {
			f.Fatalf("timed out waiting for %s", what)
		}
	}
}

// wantOutcome waits for a job to finish, and checks its outcome and, unless that is empty, its reason.
func (f *fixture) wantOutcome(seq int64, outcome job.State, reason string) *job.Job {
	f.Helper()
	f.await("a job to finish", func() bool { return f.job(seq).State.IsTerminal() })
	j := f.job(seq)
	if j.State != outcome || j.Reason != cmp.Or(reason, j.Reason) || j.PID != 0 {
		f.Errorf("%s is %v (%q), with pid %d; want %v (%q)", j.ID, j.State, j.Reason, j.PID, outcome, reason)
	}
	return j
}

// contentOf returns a file's text, or "missing".
func contentOf(path string) string {
	data, err := os.ReadFile(path)
	if err != nil {
		return "missing"
	}
	return string(data)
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

func equal[T any](t testing.TB, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s:\n got %+v\nwant %+v", what, got, want)
	}
}
