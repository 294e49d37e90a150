//go:build unix

package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/dogged-crawler/dogged/internal/testkit/need"
	"github.com/dogged-crawler/dogged/internal/testkit/testnet"
)

// runSmall runs dogged under the caps that any small crawl must stay within.
func (u user) runSmall(code int, args ...string) string {
	u.Helper()
	return u.runCapped(300, 20, code, append([]string{"dogged"}, args...)...)
}

const titleRule = "items: {type: page, fields: {title: title}}"

func TestMoreHostsThanOpenFilesUnderACap(t *testing.T) {
	u := newUser(t)
	var start []string
	for range 600 {
		start = append(start, u.hostOf(u.codedPage("", "<title>A</title>")))
	}
	u.writePageSpider(titleRule, start...)
	u.wantText(u.runSmall(0, "crawl", "pages.yaml", "--retries", "0", "--concurrency", "300"), "600 done, 0 failed")
}

func TestMoreHTTP2HostsThanOpenFilesUnderACap(t *testing.T) {
	u := newUser(t)
	var start []string
	for range 300 {
		host := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			testnet.Typed("text/html", "<title>"+r.Proto+"</title>")(w, r)
		}))
		host.EnableHTTP2 = true
		host.StartTLS()
		t.Cleanup(host.Close)
		start = append(start, host.URL)
	}
	u.writePageSpider(titleRule, start...)
	u.runSmall(0, "crawl", "pages.yaml", "--retries", "0", "--insecure", "-o", "pages.csv")
	if got := strings.Count(string(u.read("pages.csv")), "HTTP/2.0"); got != len(start) {
		t.Errorf("%d pages came by HTTP/2", got)
	}
}

func TestAHostThatComesBackUnderACap(t *testing.T) {
	for name, refusal := range map[string]struct {
		status     int
		retryAfter []string
	}{
		"a pause of a year": {http.StatusTooManyRequests, []string{"31536000"}},
		"maintenance":       {http.StatusServiceUnavailable, nil},
	} {
		t.Run(name, func(t *testing.T) {
			u := newUser(t)
			var back atomic.Bool
			host := u.hostOf(func(w http.ResponseWriter, r *http.Request) {
				if back.Load() || r.URL.Path == "/robots.txt" {
					testnet.Typed("text/html", "<title>A</title>")(w, r)
					return
				}
				w.Header()["Retry-After"] = refusal.retryAfter
				w.WriteHeader(refusal.status)
			})
			var start []string
			for n := range 200 {
				start = append(start, fmt.Sprint(host, n))
			}
			u.writePageSpider(titleRule, start...)
			u.runSmall(3, "crawl", "pages.yaml", "--patience", "100ms")
			if q := u.status().Requests; q.Pending != 200 {
				u.Errorf("got %+v", q)
			}
			back.Store(true)
			u.runSmall(0, "unpause")
			u.wantText(u.runSmall(0, "crawl", "pages.yaml"), "200 done, 0 failed")
		})
	}
}

func TestARemovedStoreUnderACap(t *testing.T) {
	u := newUser(t)
	u.writePageSpider(titleRule, u.hostOf(func(http.ResponseWriter, *http.Request) {
		if err := os.RemoveAll(filepath.Join(u.dir, ".dogged")); err != nil {
			u.Error(err)
		}
	}))
	u.runSmall(1, "crawl", "pages.yaml")
}

func TestASeedListWithAHeadingUnderACap(t *testing.T) {
	u := newUser(t)
	u.write("seeds.txt", strings.ReplaceAll("URL1\nURL2\nlinks\nURL3\n", "URL", u.hostOf(u.codedPage("", "<title>A</title>"))))
	u.writePageSpider(titleRule, "{file: seeds.txt}")
	u.wantText(u.runSmall(0, "crawl", "pages.yaml"), "3 done")
}

func TestAPanicUnderACap(t *testing.T) {
	u := newUser(t).capped(300, 20)
	p := u.start("killer", "crawl", "-a", "url="+u.hostOf(u.codedPage("", "")), "--name", "by-panic")
	if p.wait(); p.ProcessState.Sys().(syscall.WaitStatus).Signal() != syscall.SIGABRT {
		t.Errorf("it ended with %v", p.ProcessState)
	}
	u.wantText(p.stderr.String(), "panic: on a goroutine of the spider's own")
}

func TestAStoreThatCannotBeWrittenUnderACap(t *testing.T) {
	for remedy, forbidWrites := range map[string]func(u user) user{
		"make room":      func(u user) user { return u.capped(300, 20, "--fsize=0") },
		"copy the store": func(u user) user { return u.capped(300, 20).withReadOnlyStore() },
	} {
		t.Run(remedy, func(t *testing.T) {
			u := newUser(t)
			u.writePageSpider(titleRule, u.hostOf(u.codedPage("", "<title>Kept</title>")))
			u.run(0, "dogged", "crawl", "pages.yaml")
			u = forbidWrites(u)
			u.wantText(u.run(0, "dogged", "status"), "1 done")
			u.wantText(u.run(0, "dogged", "verify"), "is consistent")
			u.wantText(u.run(0, "dogged", "export", "-o", "-"), `"title":"Kept"`)
			u.wantText(u.run(1, "dogged", "crawl", "pages.yaml", "--window", "next"), remedy)
		})
	}
}

// withReadOnlyStore takes away the right to write the store. Root also loses the capability that overrides permissions.
func (u user) withReadOnlyStore() user {
	store := filepath.Join(u.dir, ".dogged")
	files, err := filepath.Glob(store + "/*")
	u.must(err)
	for _, name := range append(files, store) {
		u.must(os.Chmod(name, 0o500))
		u.Cleanup(func() { u.must(os.Chmod(name, 0o700)) })
	}
	if os.Geteuid() == 0 {
		u.wrapper = append(u.wrapper, need.Program(u.T, "setpriv"), "--bounding-set=-dac_override", "--inh-caps=-dac_override")
	}
	return u
}

func TestTheSpidersOwnStoreUnderACap(t *testing.T) {
	u := newUser(t).capped(300, 20)
	u.env = append(u.env, "KILLER_STORE=own")
	u.run(0, "killer", "crawl", "-a", "url="+u.hostOf(u.codedPage("", "")))
	u.wantText(u.run(0, "dogged", "status", "--store", "own"), "1 done")
	for command, want := range map[string]string{"status": "1 done", "list": "killer", "verify": "is consistent", "requests --state done": "http"} {
		u.wantText(u.run(0, strings.Fields("killer "+command)...), want)
	}
}

func TestSecretJobArgumentsUnderACap(t *testing.T) {
	u := newUser(t).capped(300, 20)
	received := make(chan string, 10)
	host := u.hostOf(func(_ http.ResponseWriter, r *http.Request) { received <- r.Header.Get("X-Sent") })
	u.write("own.yaml", "name: own\nargs: {jwt: '', session: '', colour: ''}\nstart: "+host+"\npages: {start: }\n"+
		"options: {ignore_robots: true, headers: {X-Sent: '${jwt} ${session}'}}\n")
	s := u.serve()
	s.run(0, "dogged", "deploy", "own.yaml")
	id := s.schedule("own", "own", "-a", "jwt=s3cret1", "-a", "session=s3cret2", "-a", "colour=green")
	s.wantOutcome(id, "succeeded", "")
	if len(received) == 0 || <-received != "s3cret1 s3cret2" {
		t.Error("the spider did not get the real values")
	}
	shown := s.run(0, "dogged", "jobs", "--json") + s.run(0, "dogged", "logs", id) + s.get("/listjobs.json") + s.get("/jobs.json")
	u.wantText(shown, `"jwt":"***"`, `"session":"***"`, `"colour":"green"`)
	if strings.Contains(shown, "s3cret") {
		t.Errorf("a secret is shown:\n%s", shown)
	}
}
