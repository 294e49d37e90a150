//go:build unix

package main

import (
	"cmp"
	"database/sql"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/dogged-crawler/dogged/internal/testkit/testnet"
	"github.com/dogged-crawler/dogged/internal/testkit/testsite"
	_ "github.com/ncruces/go-sqlite3/driver"
)

func newWhySite(t *testing.T) string {
	mux := http.NewServeMux()
	mux.Handle("/robots.txt", testnet.HTML("User-agent: *\nDisallow: /docs/secret"))
	mux.Handle("/docs/{$}", testnet.HTML(`<h1>Home</h1><a href="a?x=1&utm_source=b">.</a><a href=old>.</a><a href=gone>.</a>
		<a href=secret>.</a><a class=other href=unfollowed>.</a>`))
	mux.Handle("/docs/a", testnet.HTML(`<h1>A</h1><p class=tel>123</p><a href=deep>.</a>`))
	mux.Handle("/docs/old", http.RedirectHandler("/docs/new?token=hunter2#access_token=hunter2", http.StatusMovedPermanently))
	mux.HandleFunc("/docs/new", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Set-Cookie", "session=hunter2")
		fmt.Fprint(w, "<!doctype html><h1>New</h1>")
	})
	site := httptest.NewServer(mux)
	t.Cleanup(site.Close)
	return site.URL
}

const whySpider = `name: docs
start: SITE/docs/
scope: {paths: /docs/, exclude: "*.pdf"}
ignore_params: utm_*
options: {max_depth: 1, headers: {X-Plain: "${env:SECRET}"}}
pages:
  start: {follow: "a:not(.other)", items: {type: page, key: name, fields: {name: h1, phone: .phone}}}
`

func TestWhy(t *testing.T) {
	t.Parallel()
	onBothStores(t, func(u user) {
		site := newWhySite(u.T)
		u.env = append(u.env, "SECRET=x")
		u.write("s.yaml", strings.ReplaceAll(whySpider, "SITE", site))
		u.run(0, "dogged", "crawl", "s.yaml")
		u.wantText(u.run(0, "dogged", "why", site+"/docs/deep"), "not reached within depth 1", "with --cache")
		u.run(0, "dogged", "crawl", "s.yaml", "--cache", "--window", "second")
		for url, wants := range map[string][]string{
			site + "/docs/":                   {"as a seed", `page Home  {"name":"Home"`},
			site + "/docs/a?utm_medium=c&x=1": {"is a duplicate of " + site + "/docs/a?x=1&utm_source=b", "Found from " + site + "/docs/\n"},
			site + "/docs/new?token=hunter2":  {"is where " + site + "/docs/old leads", "301 to"},
			site + "/docs/gone":               {"failed http: 404 Not Found", "the last status was 404"},
			site + "/docs/secret":             {"dropped", "robots.txt"},
			site + "/docs/secret2":            {"never accepted: the host's robots.txt disallows it"},
			site + "/docs/a.pdf":              {"it matches *.pdf"},
			site + "/blog/":                   {"none of the scope's paths"},
			"http://elsewhere.test/docs/":     {"its host is out of scope"},
			site + "/docs/deep":               {"/docs/a?x=1&utm_source=b links to it, but is at the greatest depth"},
			site + "/docs/unfollowed":         {"the spider does not follow that link"},
			site + "/docs/unlinked":           {"no link that the spider has followed"},
		} {
			u.wantText(u.run(0, "dogged", "why", "docs", url), wants...)
		}
		u.wantText(u.run(0, "dogged", "why", site+"/blog/", "--json"), `"accepted":false,"rule":"scope"`)
		u.run(0, "dogged", "crawl", "s.yaml", "--cache", "--max-depth", "5")
		u.wantText(u.run(0, "dogged", "why", site+"/docs/deep", "--name", "docs"), "have changed in this window")

		page := site + "/docs/a?x=1"
		u.wantText(u.run(0, "dogged", "get", page, "--cached", "--source"), "<p class=tel>123</p>")
		u.wantText(u.run(0, "dogged", "get", page, "--cached", "--select", ".tel"), "123")
		output := u.run(0, "dogged", "try", "s.yaml", page, "--cached", "-v")
		if u.wantText(output, "Matched nothing:\n  .phone"); strings.Contains(output, "msg=request") {
			u.Errorf("a cached page was fetched: %s", output)
		}
		u.wantText(u.run(1, "dogged", "get", site+"/docs/gone", "--cached"), "is failed, and not in the cache")
	})
}

func TestTheLogHidesSecrets(t *testing.T) {
	t.Parallel()
	u, site := newUser(t), newWhySite(t)
	u.env = []string{"SECRET=hunter2"}
	u.write("s.yaml", strings.ReplaceAll(whySpider, "SITE", site))
	output := u.run(0, "dogged", "crawl", "s.yaml", "-vv", "--log-format", "json", "-H", "Authorization: Bearer hunter2")
	u.wantText(output, `"msg":"request","method":"GET","url":"`+site+`/docs/gone","status":404`, `"X-Plain":"***"`, `"Set-Cookie":"***"`, "Finished in")
	for line := range strings.Lines(output) {
		if !json.Valid([]byte(line)) || strings.Contains(line, "hunter2") {
			t.Error(line)
		}
	}
}

func TestAddingToACrawlThatWaits(t *testing.T) {
	t.Parallel()
	onBothStores(t, func(u user) {
		asked := make(chan string, 10)
		site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			asked <- r.URL.Path
			fmt.Fprint(w, "<!doctype html><h1>page</h1>")
		}))
		defer site.Close()
		u.write("s.yaml", strings.ReplaceAll(u.docBlock("docs/recipes.md", "Feeding a crawl from another program", "yaml"), "https://example.com", site.URL))
		await := func(want string) {
			if got := <-asked; got != want {
				u.Fatalf("the site was asked for %s, not %s", got, want)
			}
		}
		crawl := u.start("dogged", "crawl", "s.yaml", "--wait", "--ignore-robots", "-o", "out.jsonl")
		await("/")
		stream := u.command("dogged", "add", "-", "--as", "product")
		lines, err := stream.StdinPipe()
		u.must(cmp.Or(err, stream.Start()))
		for _, path := range []string{"/1", "/2"} { // each is crawled while the input is still open
			fmt.Fprint(lines, site.URL, path, "\r\n\nnonsense\n", site.URL, "/a\tb\n")
			await(path)
		}
		if u.must(lines.Close()); stream.Wait() == nil {
			u.Error("the lines that are no URLs went unreported")
		}
		crawl.kill()
		u.wantText(u.run(0, "dogged", "add", "inbox", site.URL+"/2", site.URL+"/3", "--as", "product"), "Added 1 request", "already had 1")
		u.wantText(u.run(2, "dogged", "add", site.URL+"/4", "--as", "prodcut"), `did you mean "product"`)
		u.wantText(u.run(2, "dogged", "add", site.URL+"/4", "ftp://a.test/"), "is no URL")
		u.run(0, "dogged", "crawl", "s.yaml", "--ignore-robots", "-o", "out.jsonl")
		u.wantDistinct("out.jsonl", "_url", 3)
		u.run(0, "dogged", "verify")
	})
}

func TestASinkIsExactUnderKills(t *testing.T) {
	t.Parallel()
	const suppliers = 3000
	u, gate := newUser(t), &responseGate{}
	site := u.site(testsite.Config{Suppliers: suppliers, Latency: 5 * time.Millisecond, OnResponse: gate.onResponse})
	spider, err := os.ReadFile(root + "/examples/suppliers.yaml")
	u.must(err)
	u.write("s.yaml", strings.ReplaceAll(string(spider), "http://127.0.0.1:8000/", site.URL()))
	for _, responses := range []int{300, 500, 350, 450, 400, 550} {
		gate.killAfter(responses, u, "database", "s.yaml", "own.sqlite")
	}
	u.wantText(u.run(0, "database", "s.yaml", "own.sqlite"), "0 pending, 3000 items")
	db, err := sql.Open("sqlite3", u.dir+"/own.sqlite")
	u.must(err)
	defer db.Close()
	var rows, keys int
	u.must(db.QueryRowContext(t.Context(), "SELECT count(*), count(DISTINCT key) FROM items").Scan(&rows, &keys))
	if rows != suppliers || keys != suppliers {
		t.Errorf("%d rows with %d keys", rows, keys)
	}
	u.wantText(u.run(0, "dogged", "status"), "sink://database")
	u.run(0, "dogged", "verify")
}

func TestTheProgramInTheLibraryGuide(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	site := u.site(testsite.Config{Suppliers: 20})
	u.write("main.go", strings.ReplaceAll(u.docBlock("docs/library.md", "A whole program", "go"), "http://127.0.0.1:8000/", site.URL()))
	build := exec.CommandContext(t.Context(), "go", "build", "-o", u.dir+"/guide", u.dir+"/main.go")
	if output, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	u.wantText(u.shell("./guide"), "Müller & Söhne 20")
}
