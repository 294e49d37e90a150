//go:build unix

package browser_test

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/dogged-crawler/dogged"
	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/fetch/browser"
	"github.com/dogged-crawler/dogged/internal/options"
	"github.com/dogged-crawler/dogged/internal/run"
	"github.com/dogged-crawler/dogged/internal/spider/bridge"
	"github.com/dogged-crawler/dogged/internal/store"
	"github.com/dogged-crawler/dogged/internal/testkit/need"
	"github.com/dogged-crawler/dogged/internal/testkit/testnet"
)

func TestMain(m *testing.M) {
	testnet.ForgetProxies()
	m.Run()
}

// world is a real Chromium and a few hosts on an in-memory network, which only the engine can reach.
type world struct {
	*testing.T
	net     *testnet.Web
	mux     http.ServeMux
	pidFile string
}

func newWorld(t *testing.T) *world {
	w := &world{T: t, net: testnet.NewWeb(t), pidFile: t.TempDir() + "/pid"}
	w.net.Host("a.test", &w.mux)
	w.net.Host("cdn.test", &w.mux)
	w.net.HostAt("inside.a.test", "10.0.0.1", &w.mux)
	return w
}

// times returns the times at which a URL was requested, ignoring the query.
func (w *world) times(url string) (all []time.Duration) {
	for _, h := range w.net.Hits() {
		if bare, _, _ := strings.Cut(h.URL, "?"); bare == url {
			all = append(all, h.At)
		}
	}
	return all
}

// script serves a page that runs some JavaScript, which can call show.
func (w *world) script(path, script string) {
	const start = `<body><noscript><h1>no</h1></noscript><img src=/image><script src="http://cdn.test/lib.js"></script>`
	w.mux.Handle("a.test"+path, testnet.HTML(start+"<script>(async () => {"+script+"})()</script>"))
}

// crawl renders the paths. It returns each page's heading, or the reason why the page failed, by path.
func (w *world) crawl(options options.Options, waitFor string, paths ...string) map[string]string {
	w.Helper()
	program, err := browser.Find("")
	need.That(w.T, "Chromium", err)
	options.Store, options.Output, options.Chromium = w.TempDir(), []string{"-"}, w.TempDir()+"/chromium"
	w.must(os.WriteFile(options.Chromium,
		fmt.Appendf(nil, "#!/bin/sh\necho $$ > %s\nexec %s \"$@\"\n", w.pidFile, program), 0o700))
	w.mux.HandleFunc("cdn.test/lib.js", func(out http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(out,
			`function show(text) { document.body.appendChild(document.createElement("h1")).textContent = text }
			const get = (url, options) => fetch(url, options).then(r => r.text(), () => "refused")`)
	})
	spider := &dogged.Spider{Name: "test", Render: map[string]string{"start": waitFor}, Handlers: dogged.Handlers{
		"start": func(_ context.Context, p *dogged.Page) error {
			return p.Emit("page", "", map[string]string{"h1": p.Text("h1")})
		},
	}}
	for _, path := range paths {
		spider.Start = append(spider.Start, "http://a.test"+path)
	}
	compiled, err := bridge.Compile(spider)
	w.must(err)
	var printed bytes.Buffer
	_, err = run.Run(w.Context(), compiled, options, run.Hooks{Network: w.net, Stdout: &printed})
	w.must(err)
	found := map[string]string{}
	for line := range strings.Lines(printed.String()) {
		found[strings.TrimPrefix(gjson.Get(line, "_url").Str, "http://a.test")] = gjson.Get(line, "h1").Str
	}
	at, err := store.Locate(options.Store)
	w.must(err)
	c, err := at.Open("test")
	w.must(err)
	defer c.Close()
	notDone := crawl.Filter{States: []crawl.State{crawl.Failed, crawl.Dropped, crawl.Pending}}
	w.must(c.EachRequest(notDone, func(r *crawl.Request) error {
		found[strings.TrimPrefix(r.URL, "http://a.test")] = fmt.Sprint(r.State, " ", r.Category, ": ", r.Reason)
		return nil
	}))
	return found
}

func (w *world) must(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

func (w *world) want(found, want map[string]string) {
	w.Helper()
	for path, text := range want {
		if !strings.HasPrefix(found[path], text) {
			w.Errorf("%s: got %q, want %q", path, found[path], text)
		}
	}
}

func TestPagesShareTheCrawlsRules(t *testing.T) {
	w := newWorld(t)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	w.must(err)
	defer listener.Close()
	go func() {
		if conn, err := listener.Accept(); err == nil {
			t.Error("the browser opened a connection of its own")
			_ = conn.Close()
		}
	}()
	w.mux.HandleFunc("/robots.txt", func(out http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(out, "User-agent: *\nDisallow: /secret")
	})
	w.mux.HandleFunc("/set", func(out http.ResponseWriter, _ *http.Request) {
		out.Header()["Set-Cookie"] = []string{"open=1", "shut=2; HttpOnly"}
	})
	w.mux.HandleFunc("/echo", func(out http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		fmt.Fprintf(out, "%s %s %s", r.Header.Get("Cookie"), r.Header.Get("X-A"), body)
	})
	w.mux.HandleFunc("/limited", func(out http.ResponseWriter, _ *http.Request) {
		if len(w.times("a.test/limited")) == 1 {
			out.Header().Set("Retry-After", "1")
			out.WriteHeader(http.StatusTooManyRequests)
		}
		fmt.Fprint(out, len(w.times("a.test/limited")))
	})
	w.script("/cookies",
		`await get("/set"); const seen = document.cookie; document.cookie = "own=3"; localStorage.a = sessionStorage.a = name = 1; show(seen + "|" + await get("/echo", {method: "POST", body: "é", headers: {"X-A": "b"}}))`)
	w.script("/later", `show(localStorage.length + sessionStorage.length + name + document.cookie)`)
	w.script("/blocked", `await new Promise(done => new WebSocket("ws://`+listener.Addr().String()+`").onerror = done);
		show(await Promise.all(["http://inside.a.test/", "http://cdn.test/data", "/secret"].map(url => get(url))))`)
	w.script("/paced", `await Promise.all([1, 2, 3].map(n => get("/data?" + n))); alert("hello"); show("paced")`)
	w.script("/backoff", `show(await get("/limited"))`)
	w.script("/moves", `location = "/moved"`)
	w.script("/moved", `show("moved")`)
	w.script("/posts", `document.body.innerHTML = "<form method=post></form>"; document.forms[0].submit()`)
	w.script("/large", `show("x".repeat(1e5))`)
	const delay = 50 * time.Millisecond
	options := options.Options{Delay: delay, Tabs: 1, Concurrency: 1, MaxBody: 1 << 16, Retries: options.Zero}
	found := w.crawl(options, "h1", "/cookies", "/later", "/blocked", "/paced", "/backoff", "/moves", "/posts", "/large")
	w.want(found, map[string]string{
		"/cookies": "open=1|open=1; shut=2; own=3 b é", "/later": "0open=1; own=3",
		"/posts": "failed parse: the page sends a form", "/blocked": "refused,refused,refused",
		"/paced": "paced", "/backoff": "2", "/moved": "moved", "/large": "failed limit: rendered, it is larger",
	})
	for url, want := range map[string]int{
		"inside.a.test/": 0, "cdn.test/data": 0, "a.test/secret": 0, "a.test/image": 0,
		"cdn.test/lib.js": 1, "a.test/cookies": 1, "a.test/data": 3,
	} {
		if got := len(w.times(url)); got != want {
			t.Fatalf("%s was asked for %d times, want %d", url, got, want)
		}
	}
	// A request arrives some time after it starts, so each arrival is compared with an event that preceded the start.
	paced, data, limited := w.times("a.test/paced"), w.times("a.test/data"), w.times("a.test/limited")
	if data[2]-paced[0] < 2*delay || limited[1]-limited[0] < time.Second {
		t.Errorf("too soon: %v, %v", data, limited)
	}
}

func TestWithNothingToWaitForAPageFallsQuiet(t *testing.T) {
	w := newWorld(t)
	w.script("/", `await get("/a"); await get("/b"); show("quiet")`)
	w.want(w.crawl(options.Options{Delay: options.Zero}, "", "/"), map[string]string{"/": "quiet"})
}

func TestAnXPathThatOnlyDoggedKnowsFailsAtOnce(t *testing.T) {
	const selector = `//h1[ends-with(., "a")]`
	w := newWorld(t)
	w.script("/", `show("a")`)
	w.want(w.crawl(options.Options{Delay: options.Zero}, selector, "/"), map[string]string{
		"/": "failed parse: a browser does not know the selector " + selector,
	})
}

func TestCSSThatOnlyDoggedKnowsIsWaitedFor(t *testing.T) {
	for _, selector := range []string{"> body > h1::text", `:root:has(base[href$="/new/"]) :is(h2, h1:contains("o"))`} {
		w := newWorld(t)
		// The heading stays empty until the page has been read, which makes a copy of it. That must leave the page as it is.
		w.script("/", `show(""); history.pushState(null, "", "/new/");
			await new Promise(read => document.cloneNode = () => (read(), Node.prototype.cloneNode.call(document, true)));
			document.querySelector("body > h1").textContent = "loaded " + document.querySelectorAll("noscript").length`)
		w.want(w.crawl(options.Options{Delay: options.Zero}, selector, "/"), map[string]string{"/": "loaded 1"})
	}
}

func TestCSSThatTheBrowserKnowsSeesThePagesState(t *testing.T) {
	w := newWorld(t)
	w.script("/", `show("a"); Object.assign(document.body.appendChild(document.createElement("input")), {type: "radio", checked: true})`)
	w.want(w.crawl(options.Options{Delay: options.Zero}, "h2, body > input:checked", "/"), map[string]string{"/": "a"})
}

func TestAnErrorThatMentionsSyntaxErrorIsNotBlamedOnTheSelector(t *testing.T) {
	w := newWorld(t)
	w.script("/", `document.querySelector = () => { delete document.querySelector; throw new Error("SyntaxError") }; show("a")`)
	w.want(w.crawl(options.Options{Delay: options.Zero}, "h1", "/"), map[string]string{"/": "a"})
}

func TestABrowserThatCrashesOrHangsIsReplaced(t *testing.T) {
	w := newWorld(t)
	pids := make(chan int, 2)
	for name, signal := range map[string]syscall.Signal{"kill": syscall.SIGKILL, "stop": syscall.SIGSTOP} {
		w.script("/"+name, `show(await get("/do/`+name+`"))`)
		w.mux.HandleFunc("/do/"+name, func(out http.ResponseWriter, _ *http.Request) {
			if len(w.times("a.test/do/"+name)) == 1 {
				text, _ := os.ReadFile(w.pidFile) // the browser that this test started
				if pid, _ := strconv.Atoi(strings.TrimSpace(string(text))); pid > 1 {
					pids <- pid
					_ = syscall.Kill(pid, signal)
				}
			}
			fmt.Fprint(out, "after ", name)
		})
	}
	w.script("/spins", `for (;;);`)
	w.script("/never", `await get("/secret"); await get("http://cdn.test/data")`)
	w.script("/fine", `show("fine")`)
	options := options.Options{Delay: options.Zero, Concurrency: 1, Retries: 1, Timeout: 2 * time.Second}
	found := w.crawl(options, "//h1", "/kill", "/stop", "/spins", "/never", "/fine")
	w.want(found, map[string]string{
		"/kill": "after kill", "/stop": "after stop", "/spins": "failed timeout", "/fine": "fine",
		"/never": "failed timeout: nothing matched //h1 within 2s (--timeout); the page went without http://cdn.test/data (out of scope)",
	})
	if len(pids) != 2 {
		t.Errorf("%d browsers were signalled, want 2", len(pids))
	}
	for range len(pids) {
		if pid := <-pids; syscall.Kill(pid, 0) == nil {
			t.Errorf("browser %d is still there", pid)
		}
	}
}
