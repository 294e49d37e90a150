//go:build unix

package main

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/dogged-crawler/dogged/internal/testkit/need"
)

var nights = flag.Int("nights", 6, "how many windows TestACorpusFollowsItsSite works")

// manual is a site whose pages a test changes. Its start page links to each of them, and has no content of its own.
type manual struct {
	url       string
	responses responseSignal
	mu        sync.Mutex
	// pages has each path's text. The text "500" is an error, and "redirect" leads to the page "notice".
	pages map[string]string
}

func (u user) manual(pages map[string]string) *manual {
	m := &manual{pages: pages, responses: make(responseSignal)}
	server := httptest.NewServer(m)
	u.Cleanup(server.Close)
	m.url = server.URL + "/"
	return m
}

func (m *manual) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	defer m.responses.notify()
	m.mu.Lock()
	defer m.mu.Unlock()
	w.Header().Set("Content-Type", "text/html")
	switch text := m.pages[r.URL.Path[1:]]; {
	case r.URL.Path == "/":
		fmt.Fprint(w, "<p>start</p><nav>")
		for path := range m.pages { // in another order each time
			fmt.Fprintf(w, "<a href=%q></a>", path)
		}
	case text == "":
		http.NotFound(w, r)
	case text == "redirect":
		http.Redirect(w, r, "/notice", http.StatusFound)
	case text == "500":
		w.WriteHeader(http.StatusInternalServerError)
	default:
		fmt.Fprintf(w, "<nav>%d</nav><p>%s", rand.Int(), text)
	}
}

func (m *manual) change(change func(pages map[string]string)) {
	m.mu.Lock()
	defer m.mu.Unlock()
	change(m.pages)
}

func (m *manual) crawl(flags ...string) []string {
	return append([]string{"dogged", "crawl", m.url, "--content", "markdown", "--retries", "0", "-o", "corpus/{path}.md"}, flags...)
}

var corpusFile = regexp.MustCompile(`(?s)^---\nurl: "http://[^/]+/(.*?)"\n.*\n---\n\n(.*)\n$`)

// corpus returns the text and the file of each page, by its path on the site.
func (u user) corpus(folder string) (texts map[string]string, files map[string]fs.FileInfo) {
	u.Helper()
	texts, files = map[string]string{}, map[string]fs.FileInfo{}
	u.must(fs.WalkDir(os.DirFS(u.dir), folder, func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		match := corpusFile.FindStringSubmatch(string(u.read(name)))
		if match == nil || files[match[1]] != nil {
			u.Fatalf("%s is no page, or a second file of one:\n%s", name, u.read(name))
		}
		texts[match[1]] = match[2]
		files[match[1]], err = entry.Info()
		return err
	}))
	return texts, files
}

// applyChanges keeps an index as a reader of a feed of changes would, and fails for a change that makes no sense to it.
func (u user) applyChanges(site *manual, name string) map[string]string {
	u.Helper()
	index := map[string]string{}
	for line := range bytes.Lines(u.read(name)) {
		var r struct {
			URL, Content string
			Change       string `json:"_change"`
		}
		u.must(json.Unmarshal(line, &r))
		path := strings.TrimPrefix(r.URL, site.url)
		if _, known := index[path]; !known && r.Change == "removed" && strings.HasPrefix(name, "late") {
			continue // the item's own record was pruned before the feed began
		}
		if before, known := index[path]; known == (r.Change == "added") || (before == r.Content) != (r.Change == "removed") {
			u.Fatalf("%s had %q, and then: %s", name, before, line)
		}
		if index[path] = r.Content; r.Change == "removed" {
			delete(index, path)
		}
	}
	return index
}

func TestACorpusFollowsItsSite(t *testing.T) {
	t.Parallel()
	onBothStores(t, func(u user) {
		u.Parallel()
		random, site := rand.New(rand.NewPCG(*seed, 18)), u.manual(map[string]string{})
		args := site.crawl("-o", "changes.jsonl#changes=true", "-o", "index.db#changes=true", "-o", "all.jsonl")
		texts, files := map[string]string{}, map[string]fs.FileInfo{}
		for night := range *nights {
			site.change(func(pages map[string]string) { editAtRandom(pages, random, night) })
			args := append(slices.Clone(args), "--window", fmt.Sprint(night))
			for range 2 {
				p := u.start(args...)
				site.responses.await(1+random.IntN(len(site.pages)), p)
				p.kill()
			}
			u.run(0, args...)
			before, filesBefore := texts, files
			texts, files = u.corpus("corpus")
			u.wantCorpusOf(site.pages, before, texts)
			for path, text := range texts {
				if before[path] == text && (!os.SameFile(filesBefore[path], files[path]) || !filesBefore[path].ModTime().Equal(files[path].ModTime())) {
					u.Errorf("night %d: the file of %s was touched", night, path)
				}
			}
			if index := u.applyChanges(site, "changes.jsonl"); !maps.Equal(index, texts) {
				u.Fatalf("night %d: the changes give\n%q\nand the corpus has\n%q", night, index, texts)
			}
			u.run(0, "dogged", "verify")
			if night%3 == 2 {
				u.run(0, "dogged", "prune", "--keep", "2")
			}
		}
		u.run(0, site.crawl("-o", "late/{path}.md", "-o", "late.jsonl#changes=true")...)
		if late, _ := u.corpus("late"); !maps.Equal(late, u.applyChanges(site, "late.jsonl")) || len(late) < len(site.pages)/2 {
			u.Errorf("feeds that were added later differ: %q", late)
		}
	})
}

// editAtRandom adds, changes, copies, breaks and removes pages. Some paths have the same name in a corpus.
func editAtRandom(pages map[string]string, random *rand.Rand, night int) {
	before := maps.Clone(pages)
	for _, path := range slices.Sorted(maps.Keys(pages)) {
		if pages[path] == "500" {
			pages[path] = []string{"", "mended " + path}[random.IntN(2)]
		}
	}
	for i := range 40 {
		path := fmt.Sprintf("d%d/p%d%s", random.IntN(5), random.IntN(8), []string{"", ".html"}[random.IntN(2)])
		switch n := random.IntN(10); {
		case n < 3:
			pages[path] = fmt.Sprint("text ", night, " ", i)
		case n < 6 || night == 0:
			pages[path] = fmt.Sprint("copy ", random.IntN(8))
		case n == 6 && before[path] != "": // a new link that is dead would put removals in doubt
			pages[path] = ""
		case n == 7:
			delete(pages, path)
		}
	}
	if night%2 == 1 {
		for _, path := range slices.Sorted(maps.Keys(pages)) {
			if strings.HasPrefix(pages[path], "text") {
				pages[path] = "500"
				break
			}
		}
	}
}

// wantCorpusOf checks a corpus against its site, and against the corpus of the night before.
func (u user) wantCorpusOf(pages, before, got map[string]string) {
	u.Helper()
	hasFailure := slices.Contains(slices.Collect(maps.Values(pages)), "500")
	holders := map[string][]string{}
	for path, text := range got {
		now, isLinked := pages[path]
		// Nothing is known of a page that fails. If any does, a page that is no longer linked may have been linked from there.
		if isInDoubt := now == "500" || !isLinked && hasFailure; path != "" && text != now && (!isInDoubt || text != before[path]) {
			u.Errorf("%s has %q, and the site %q", path, text, now)
		} else if text == now {
			holders[text] = append(holders[text], path)
		}
	}
	for path, text := range pages {
		switch {
		case text == "500" && got[path] != before[path]:
			u.Errorf("%s failed, and has changed to %q", path, got[path])
		case text != "" && text != "500" && len(holders[text]) != 1:
			u.Errorf("%q is in the corpus as %q", text, holders[text])
		}
	}
}

func TestACopyStaysTheCopy(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	site := u.manual(map[string]string{"a": "same", "b": "same", "c": "same", "d": "same"})
	var first map[string]string
	for night := range 5 {
		u.run(0, site.crawl("--window", fmt.Sprint(night), "--concurrency", "1")...)
		texts, _ := u.corpus("corpus")
		if first == nil {
			first = texts
		}
		if len(texts) != 2 || !maps.Equal(texts, first) {
			t.Fatalf("from %q to %q", first, texts)
		}
	}
	u.wantText(u.run(0, "dogged", "requests", "--state", "done"), "a copy: it has the same content as")
}

func TestACopyThatChangesIsKeptThoughNoWindowFinishes(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	site := u.manual(map[string]string{"a": "same", "b": "same"})
	u.run(0, site.crawl()...)
	const link = "<nav><a href=c></a></nav>" // to a page beyond the limit
	site.change(func(pages map[string]string) { pages["a"], pages["b"] = "1"+link, "2"+link })
	for _, window := range []string{"2", "3"} {
		u.start(site.crawl("--window", window, "--max-pages", "3", "--concurrency", "1")...).wait()
	}
	if texts, _ := u.corpus("corpus"); texts["a"] != "1" || texts["b"] != "2" {
		t.Errorf("%q", texts)
	}
}

func TestTheHiddenFilesOfACorpusAreInNobodysWay(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	args := u.manual(map[string]string{"page/2": "text"}).crawl()
	u.run(0, args...)
	u.run(0, append(args, "-o", "corpus/{path}.txt")...)
	u.wantText(string(u.read("corpus/page/2.txt")), "text")
}

func TestAPruneKeepsWhatAFeedOfChangesComparesWith(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	site := u.manual(map[string]string{"a": "1"})
	u.run(0, site.crawl("-o", "late.jsonl#changes=true")...)
	u.run(0, site.crawl("--window", "2", "-o", "{window}.parquet#changes=true")...)
	u.wantText(u.run(1, "dogged", "prune", "--keep", "1"), "late.jsonl compares")
	u.run(0, site.crawl("-o", "late.jsonl#changes=true")...)
	u.wantText(u.run(1, "dogged", "prune", "--keep", "1"), "2.parquet compares")
	u.run(0, site.crawl("--window", "3", "-o", "late.jsonl#changes=true")...)
	u.run(0, "dogged", "prune", "--keep", "1")

	// A file that begins after the prune can still be checked against the store, and be written again under a wider header.
	site.change(func(pages map[string]string) { pages["a"] = "2" })
	u.run(0, site.crawl("--window", "4", "-o", "{window}.csv#changes=true")...)
	u.wantText(u.run(0, "dogged", "verify"), "4.csv holds its 1 records", "late.jsonl is as dogged wrote it")
}

func TestACorpusLeavesOtherFilesAlone(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	site := u.manual(map[string]string{"mine": "1", "linked": "2", "edited": "3", "gone": "4", "lost": "5"})
	u.must(os.Mkdir(u.dir+"/corpus", 0o700))
	u.write("corpus/mine.md", "my own")
	u.write("outside", "my own")
	u.must(os.Symlink("../outside", u.dir+"/corpus/linked.md"))
	u.run(0, site.crawl()...)
	for _, name := range []string{"corpus/edited.md", "corpus/gone.md"} {
		u.write(name, string(u.read(name))+"my note")
	}
	u.must(os.Remove(u.dir + "/corpus/lost.md"))
	u.wantText(u.run(1, "dogged", "verify"), "2 files changed since")
	u.run(0, site.crawl()...)
	u.wantText(string(u.read("corpus/lost.md")), "\n5\n")

	site.change(func(pages map[string]string) {
		pages["mine"], pages["edited"], pages["gone"], pages["lost"] = "", "6", "", "7"
	})
	u.wantText(u.run(1, site.crawl("--window", "2")...), "2 files could not be brought up to date", "--overwrite")
	u.wantText(u.run(1, "dogged", "export", "-o", "corpus/{path}.md"), "is a feed of this crawl") // it would bring removed pages back
	u.must(os.Rename(u.dir+"/corpus", u.dir+"/moved"))
	u.wantText(u.run(1, "dogged", "export", "-o", "moved/{path}.md"), "edited.md was changed")
	u.must(os.Rename(u.dir+"/moved", u.dir+"/corpus"))
	u.wantText(string(u.read("corpus/edited.md"))+string(u.read("corpus/gone.md"))+string(u.read("corpus/lost.md")), "3\nmy note", "4\nmy note", "\n7\n")
	u.run(0, site.crawl("--overwrite")...)
	names, _ := filepath.Glob(u.dir + "/corpus/*")
	if got := string(u.read("corpus/mine.md")) + string(u.read("corpus/linked.md")); got != "my ownmy own" || len(names) != 6 {
		t.Errorf("%q in %q", got, names)
	}

	u.must(os.Symlink("..", u.dir+"/corpus/up"))
	site.change(func(pages map[string]string) { pages["up/x"] = "8" })
	u.wantText(u.run(1, site.crawl("--window", "3")...), "corpus/up has to be a folder")
}

func TestAnItemThatMovesTakesItsFileAlong(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	site := u.manual(map[string]string{"old/a": "<b>1</b> <i>ad</i>"})
	u.write("s.yaml", fmt.Sprintf(`{name: s, start: %q, pages: {start: {follow: {css: a, as: page}},
  page: {items: {type: page, key: id, fields: {url: {page_url: true}, id: b, content: {content: markdown, without: i}}}}}}`, site.url))
	for _, path := range []string{"old/a", "new/b"} {
		site.change(func(pages map[string]string) { pages["old/a"], pages[path] = "", pages["old/a"] })
		u.run(0, "dogged", "crawl", "s.yaml", "--window", path[:3], "-o", "corpus/{path}.md")
		entries, _ := os.ReadDir(u.dir + "/corpus")
		if texts, _ := u.corpus("corpus"); !maps.Equal(texts, map[string]string{path: "**1**"}) || len(entries) != 1 {
			t.Errorf("%q in %v", texts, entries)
		}
	}
}

func TestAPageThatFailsOutlastsAPrune(t *testing.T) {
	t.Parallel()
	onBothStores(t, func(u user) {
		pages := map[string]string{}
		for i := range 20 {
			pages[fmt.Sprint(i)] = fmt.Sprint("text ", i)
		}
		site := u.manual(pages)
		for night, text := range []string{"text 0", "500", "500", ""} {
			site.change(func(pages map[string]string) { pages["0"] = text })
			summary := u.run(0, site.crawl("-o", "changes.jsonl#changes=true", "--window", fmt.Sprint(night))...)
			if strings.Contains(summary, "cut short: 1 item") != (text == "500") {
				u.Errorf("night %d: %s", night, summary)
			}
			u.run(0, "dogged", "prune", "--keep", "1")
			u.run(0, "dogged", "verify")
			texts, _ := u.corpus("corpus")
			if len(texts) < 20 || (texts["0"] == "") != (text == "") || !maps.Equal(texts, u.applyChanges(site, "changes.jsonl")) {
				u.Fatalf("night %d: %q", night, texts)
			}
		}
	})
}

func TestANightOfMaintenanceRemovesNothing(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	const start = "<a href=a>0</a><a href=b></a><a href=c></a><a href=../other></a>"
	site := u.manual(map[string]string{"docs/a": "1", "docs/b": "2", "docs/c": "3", "other": "4", "notice": "Back soon"})
	site.url += "docs/"
	for night, c := range []struct {
		start, summary string
		files          int
	}{{start, "4 items", 4}, {"redirect", "far fewer items", 4}, {start, "4 items", 4}, {"Closed", "far fewer", 4}, {"Closed", "removed: 3", 1}} {
		site.change(func(pages map[string]string) { pages["docs/"] = c.start })
		u.wantText(u.run(0, site.crawl("--window", fmt.Sprint(night))...), c.summary)
		if warning := u.run(0, "dogged", "export", "--changes", "-o", "changes.csv"); strings.Contains(warning, "maintenance") != (night%2 == 1) {
			t.Errorf("night %d: %s", night, warning)
		}
		u.run(0, "dogged", "export", "-o", fmt.Sprint(night, "/{path}.md"))
		texts, _ := u.corpus("corpus")
		if exported, _ := u.corpus(fmt.Sprint(night)); len(texts) != c.files || !maps.Equal(texts, exported) {
			t.Fatalf("night %d: %q, exported %q", night, texts, exported)
		}
	}
}

func TestAnUnchangedItemIsNotStoredAgain(t *testing.T) {
	t.Parallel()
	u, pages := newUser(t), map[string]string{}
	for i := range 50 {
		pages[fmt.Sprint(i)] = strings.Repeat(fmt.Sprint("text ", i), 5000)
	}
	site := u.manual(pages)
	var sizes []int
	for _, window := range []string{"1", "2"} {
		u.run(0, site.crawl("--name", "m", "--window", window)...)
		sizes = append(sizes, len(u.read(".dogged/m.db")))
	}
	u.run(0, "dogged", "export", "--history", "-o", "all.jsonl")
	if contents := u.column("all.jsonl", "content"); sizes[1] > sizes[0]*11/10 || len(contents) != 102 || len(slices.Compact(contents)) != 51 {
		t.Errorf("sizes %d, %d records", sizes, len(contents))
	}
}

func TestGetRenders(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	chromium := need.Program(t, "chromium")
	u.env = append(u.env, "PATH="+os.Getenv("PATH"))
	const script = `document.body.innerHTML = "<h1>Made <a href=b>here</a></h1>"`
	site := u.manual(map[string]string{"a": "<script>" + script + "</script>"})
	u.wantText(u.run(0, "dogged", "get", site.url+"a", "--render", "--chromium", chromium), "# Made [here]("+site.url+"b)")
	u.write("saved.html", `<body><script src="app.js"></script>`)
	u.write("secret.txt", "secret")
	u.write("app.js", script+`; fetch("secret.txt").then(r => document.body.append("status " + r.status))`)
	u.wantText(u.run(1, "dogged", "get", "saved.html"), "--render")
	u.wantText(u.run(0, "dogged", "get", "saved.html", "--render", "--chromium", chromium), "# Made [here](b)", "status 404")
}
