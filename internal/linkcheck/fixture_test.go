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

// fixture runs checks in a temporary working folder, with a real store, an in-memory network and a fake clock.
type fixture struct {
	*testing.T
	net          *testnet.Web
	store, stdin string
	stop         func()
	report       *Report
	notices      []string
}

func scenario(t *testing.T, body func(f *fixture)) { scenarioAt(t, t.TempDir(), body) }

func scenarioAt(t *testing.T, store string, body func(f *fixture)) {
	t.Chdir(t.TempDir())
	synctest.Test(t, func(t *testing.T) { body(&fixture{T: t, net: testnet.NewWeb(t), store: store}) })
}

func (f *fixture) host(name string, pages routes) (stop func()) { return f.net.Host(name, pages) }

type routes = testnet.Routes

var (
	typed  = testnet.Typed
	html   = testnet.HTML
	links  = testnet.Links
	status = testnet.Respond
	hang   = testnet.Stall
)

// write creates files from pairs of a name and its content.
func (f *fixture) write(files ...string) {
	f.Helper()
	for pair := range slices.Chunk(files, 2) {
		if err := os.MkdirAll(filepath.Dir(pair[0]), 0o700); err != nil {
			f.Fatal(err)
		}
		if err := os.WriteFile(pair[0], []byte(pair[1]), 0o600); err != nil {
			f.Fatal(err)
		}
	}
}

// try runs a check with a config file of these lines.
func (f *fixture) try(config ...string) error {
	f.Helper()
	f.write(DefaultConfig, strings.Join(config, "\n"))
	o := NewOptions()
	if err := o.ReadConfig(""); err != nil {
		return err
	}
	o.Web.Store, f.notices = f.store, nil
	f.net.ForgetHits()
	ctx, stop := context.WithCancel(f.Context())
	defer stop()
	var err error
	f.stop = stop
	f.report, err = Run(ctx, o, Hooks{
		Stdin: strings.NewReader(f.stdin), Network: f.net, Progress: func(Progress) {},
		Notify: func(text string) { f.notices = append(f.notices, text) },
	})
	return err
}

func (f *fixture) check(config ...string) {
	f.Helper()
	if err := f.try(config...); err != nil {
		f.Fatal(err)
	}
}

// checkURLs takes a table like that of want. It checks a file that links to each line's URL, and compares the results.
func (f *fixture) checkURLs(table string, config ...string) {
	f.Helper()
	var urls []string
	for line := range strings.Lines(strings.TrimSpace(table)) {
		urls = append(urls, "http://"+strings.Fields(line)[0])
	}
	f.write("links.txt", strings.Join(urls, "\n"))
	f.check(append(config, "inputs: links.txt")...)
	f.want(table)
}

// want compares the last report with a table that has one line for each result, such as "a.test/x broken 404". A line is the
// URL without http://, then the status, code and info, and may stop early.
func (f *fixture) want(table string) {
	f.Helper()
	var got []string
	for _, r := range f.report.Results {
		got = append(got, strings.ReplaceAll(fmt.Sprint(r.URL, " ", r.Status, " ", r.Code, " ", r.Info), "http://", ""))
		if r.InfoHasCode != (r.Code != 0 && strings.Contains(r.Info, fmt.Sprint(r.Code, " "))) {
			f.Errorf("InfoHasCode is wrong in %+v", r)
		}
	}
	want := strings.Split(strings.TrimSpace(table), "\n")
	if !slices.EqualFunc(got, want, func(got, want string) bool {
		return strings.HasPrefix(got, strings.Join(strings.Fields(want), " "))
	}) {
		f.Errorf("got\n%s\nwant%s", strings.Join(got, "\n"), table)
	}
}

func requestLine(h testnet.Hit) string { return h.Method + " " + h.URL }

// requestsMatching returns the last check's requests whose "METHOD URL" line contains part.
func (f *fixture) requestsMatching(part string) []testnet.Hit {
	return slices.DeleteFunc(f.net.Hits(), func(h testnet.Hit) bool { return !strings.Contains(requestLine(h), part) })
}

// wantRequests checks the last check's requests, in any order.
func (f *fixture) wantRequests(want ...string) {
	f.Helper()
	var got []string
	for _, h := range f.requestsMatching("") {
		got = append(got, requestLine(h))
	}
	slices.Sort(got)
	if !slices.Equal(got, slices.Sorted(slices.Values(want))) {
		f.Errorf("requests\n%q, want\n%q", got, want)
	}
}

func (f *fixture) wantFailures(badLinks, unanswered bool) {
	f.Helper()
	if b, u := f.report.Failures(); b != badLinks || u != unanswered {
		f.Errorf("faulty %v and unanswered %v, want %v and %v", b, u, badLinks, unanswered)
	}
}

func (f *fixture) wantTook(minTook, maxTook time.Duration) {
	f.Helper()
	if took := f.report.Took; took < minTook || took > maxTook {
		f.Errorf("it took %v, want %v to %v", took, minTook, maxTook)
	}
}
