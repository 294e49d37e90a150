package linkcheck

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/dogged-crawler/dogged/internal/testkit/pgtest"
	"github.com/dogged-crawler/dogged/internal/testkit/testnet"
)

func TestMain(m *testing.M) {
	testnet.ForgetProxies()
	defer pgtest.Done()
	m.Run()
}

// world is a working folder and a real store, on a network in memory and under a fake clock.
type world struct {
	*testing.T
	net          *testnet.Web
	store, stdin string
	stop         func()
	report       *Report
	notices      []string
}

func scenario(t *testing.T, body func(w *world)) { scenarioAt(t, t.TempDir(), body) }

func scenarioAt(t *testing.T, store string, body func(w *world)) {
	t.Chdir(t.TempDir())
	synctest.Test(t, func(t *testing.T) { body(&world{T: t, net: testnet.NewWeb(t), store: store}) })
}

func (w *world) host(name string, pages routes) (stop func()) { return w.net.Host(name, pages) }

type routes = testnet.Routes

var (
	typed  = testnet.Typed
	html   = testnet.HTML
	links  = testnet.Links
	status = testnet.Respond
	hang   = testnet.Stall
)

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
	o.Web.Store, w.notices = w.store, nil
	w.net.ForgetHits()
	ctx, stop := context.WithCancel(w.Context())
	defer stop()
	var err error
	w.stop = stop
	w.report, err = Run(ctx, o, Hooks{
		Stdin: strings.NewReader(w.stdin), Network: w.net, Progress: func(Progress) {},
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

func wire(h testnet.Hit) string { return h.Method + " " + h.URL }

// seen returns those of the last check's requests that have a text in their method and URL.
func (w *world) seen(part string) []testnet.Hit {
	return slices.DeleteFunc(w.net.Hits(), func(h testnet.Hit) bool { return !strings.Contains(wire(h), part) })
}

// wantWire checks the last check's requests, in any order.
func (w *world) wantWire(want ...string) {
	w.Helper()
	var got []string
	for _, h := range w.seen("") {
		got = append(got, wire(h))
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
