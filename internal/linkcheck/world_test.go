package linkcheck

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/dogged-crawler/dogged/internal/pgtest"
	"github.com/dogged-crawler/dogged/internal/testnet"
)

func TestMain(m *testing.M) {
	testnet.ForgetProxies()
	defer pgtest.Done()
	m.Run()
}

// world is a working folder and a real store, on a network in memory and under a fake clock.
type world struct {
	*testing.T
	net          testnet.Network
	store, stdin string
	stop         func()
	report       *Report

	mu      sync.Mutex
	hosts   int
	hits    []hit
	notices []string
}

type hit struct {
	text string // the method and the URL without its scheme
	at   time.Time
}

func scenario(t *testing.T, body func(w *world)) { scenarioAt(t, t.TempDir(), body) }

func scenarioAt(t *testing.T, store string, body func(w *world)) {
	t.Chdir(t.TempDir())
	synctest.Test(t, func(t *testing.T) { body(&world{T: t, store: store}) })
}

// routes are a host's pages by path. "*" stands for every other one.
type routes map[string]http.HandlerFunc

func (w *world) host(name string, pages routes) (stop func()) {
	w.hosts++
	return w.hostAt(name, fmt.Sprintf("203.0.113.%d", w.hosts), pages)
}

func (w *world) hostAt(name, addr string, pages routes) (stop func()) {
	mux := http.NewServeMux()
	for path, page := range pages {
		if strings.HasSuffix(path, "/") {
			path += "{$}"
		}
		mux.Handle(strings.Replace(path, "*", "/", 1), page)
	}
	w.net.Name(name, addr)
	stop = w.net.Serve(addr+":80", http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		w.mu.Lock()
		w.hits = append(w.hits, hit{r.Method + " " + r.Host + r.RequestURI, time.Now()})
		w.mu.Unlock()
		mux.ServeHTTP(out, r)
	}))
	w.Cleanup(stop)
	return stop
}

func typed(contentType, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", contentType)
		_, _ = io.WriteString(w, body)
	}
}

func html(body string) http.HandlerFunc { return typed("text/html", body) }

func links(refs ...string) http.HandlerFunc {
	return html(`<a href="` + strings.Join(refs, "\"></a>\n<a href=\"") + `"></a>`)
}

// status answers with a header for each further pair of strings.
func status(code int, header ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		for pair := range slices.Chunk(header, 2) {
			w.Header().Add(pair[0], pair[1])
		}
		w.WriteHeader(code)
	}
}

func hang(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }

// write takes pairs of a name and its content.
func (w *world) write(files ...string) {
	w.Helper()
	for pair := range slices.Chunk(files, 2) {
		if err := os.MkdirAll(filepath.Dir(pair[0]), 0o700); err != nil {
			w.Fatal(err)
		}
		if err := os.WriteFile(pair[0], []byte(pair[1]), 0o600); err != nil {
			w.Fatal(err)
		}
	}
}

// try runs a check with a config file of these lines.
func (w *world) try(config ...string) error {
	w.Helper()
	w.write(DefaultConfig, strings.Join(config, "\n"))
	o := NewOptions()
	if err := o.ReadConfig(""); err != nil {
		return err
	}
	w.mu.Lock()
	o.Web.Store, w.hits, w.notices = w.store, nil, nil
	w.mu.Unlock()
	ctx, stop := context.WithCancel(w.Context())
	defer stop()
	var err error
	w.stop = stop
	w.report, err = Run(ctx, o, Hooks{
		Stdin: strings.NewReader(w.stdin), Network: &w.net, Progress: func(Progress) {},
		Notice: func(text string) { w.notices = append(w.notices, text) },
	})
	return err
}

func (w *world) check(config ...string) {
	w.Helper()
	if err := w.try(config...); err != nil {
		w.Fatal(err)
	}
}

// checkURLs checks a text with the URL that starts each line, and wants the rest of the line to start its verdict.
func (w *world) checkURLs(table string, config ...string) {
	w.Helper()
	var urls []string
	for line := range strings.Lines(strings.TrimSpace(table)) {
		urls = append(urls, "http://"+strings.Fields(line)[0])
	}
	w.write("links.txt", strings.Join(urls, "\n"))
	w.check(append(config, "inputs: links.txt")...)
	w.want(table)
}

// want takes a line for each result: its URL without http://, and the start of its status, code and info.
func (w *world) want(table string) {
	w.Helper()
	var got []string
	for _, r := range w.report.Results {
		got = append(got, strings.ReplaceAll(fmt.Sprint(r.URL, " ", r.Status, " ", r.Code, " ", r.Info), "http://", ""))
	}
	want := strings.Split(strings.TrimSpace(table), "\n")
	if !slices.EqualFunc(got, want, func(got, want string) bool {
		return strings.HasPrefix(got, strings.Join(strings.Fields(want), " "))
	}) {
		w.Errorf("got\n%s\nwant%s", strings.Join(got, "\n"), table)
	}
}

func (w *world) seen(part string) (hits []hit) {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(w.hits), func(h hit) bool { return !strings.Contains(h.text, part) })
}

// wantWire checks the last check's requests, in any order.
func (w *world) wantWire(want ...string) {
	w.Helper()
	var got []string
	for _, h := range w.seen("") {
		got = append(got, h.text)
	}
	slices.Sort(got)
	if !slices.Equal(got, slices.Sorted(slices.Values(want))) {
		w.Errorf("requests\n%q, want\n%q", got, want)
	}
}

func (w *world) wantOutcome(faulty, unanswered bool) {
	w.Helper()
	if f, u := w.report.Outcome(); f != faulty || u != unanswered {
		w.Errorf("faulty %v and unanswered %v, want %v and %v", f, u, faulty, unanswered)
	}
}

func (w *world) wantTook(least, most time.Duration) {
	w.Helper()
	if took := w.report.Took; took < least || took > most {
		w.Errorf("it took %v, want %v to %v", took, least, most)
	}
}
