//go:build unix

package main

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
)

const wikiSpider = `name: wiki
args: {url: %q}
start: ${url}
login: {url: "${url}login", fields: {user: ada, password: "${env:WIKI_PASSWORD}"}}
options: {cache: true, lease: 1s, max_crashes: 0, concurrency: 4}
pages:
  start:
    follow: [{css: a.list}, {css: a.page, as: page}]
  page:
    items: {type: page, css: main, key: id, fields: {id: {attr: id}, content: {content: markdown}}}
`

// wiki is the soak test's site, and its model. The lists link to the pages below firstOrphan. The others have to be added.
type wiki struct {
	mu     sync.Mutex
	random *rand.Rand
	// revisions has the pages that exist. deadLinks are some of those that do not.
	revisions map[int]int
	deadLinks map[int]bool
	// sessions has how many requests each may still make.
	sessions  map[string]int
	responses responseSignal

	logins, rateLimits int
}

const wikiLists, firstOrphan, wikiPages = 4, 40, 44

func newWiki(random *rand.Rand) *wiki {
	w := &wiki{
		random: random, revisions: map[int]int{}, deadLinks: map[int]bool{}, sessions: map[string]int{}, responses: make(responseSignal),
	}
	for id := range wikiPages {
		w.revisions[id] = 1
	}
	return w
}

// edit changes some pages. With mayRemove, it also removes some and brings some back.
func (w *wiki) edit(random *rand.Rand, revision int, mayRemove bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for id := range wikiPages {
		switch roll, exists := random.IntN(20), w.revisions[id] != 0; {
		case exists && roll < 4, !exists && mayRemove && roll < 10:
			w.revisions[id] = revision
		case exists && mayRemove && roll == 4:
			delete(w.revisions, id)
			w.deadLinks[id] = random.IntN(2) == 0
		}
	}
}

// contents returns each page's Markdown by its id.
func (w *wiki) contents() map[string]string {
	w.mu.Lock()
	defer w.mu.Unlock()
	all := map[string]string{}
	for id, revision := range w.revisions {
		all[strconv.Itoa(id)] = fmt.Sprintf("# Page %d\n\nRevision %d, café", id, revision)
	}
	return all
}

func (w *wiki) ServeHTTP(out http.ResponseWriter, r *http.Request) {
	defer w.responses.notify()
	w.mu.Lock()
	defer w.mu.Unlock()
	session, path := r.Header.Get("Cookie"), strings.Split(r.URL.Path+"/", "/")
	id, _ := strconv.Atoi(path[2])
	out.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.sessions[session]--
	switch {
	case path[1] == "robots.txt":
		http.NotFound(out, r)
	case w.random.IntN(400) == 0:
		w.rateLimits++
		out.Header().Set("Retry-After", "0")
		out.WriteHeader(http.StatusTooManyRequests)
	case path[1] == "login" && r.PostFormValue("password") == "s3cret":
		w.logins++
		session = fmt.Sprint("session=", w.logins)
		w.sessions[session] = 15 + w.random.IntN(150)
		out.Header().Set("Set-Cookie", session)
		http.Redirect(out, r, "/", http.StatusSeeOther)
	case path[1] == "login":
		fmt.Fprint(out, `<form method=post><input name=user><input name=password type=password></form>`)
	case w.sessions[session] < 0:
		delete(w.sessions, session)
		http.Redirect(out, r, "/login?next="+r.URL.Path, http.StatusFound)
	case path[1] == "":
		for list := range wikiLists {
			fmt.Fprintf(out, `<a class=list href="/list/%d">list</a>`, list)
		}
	case path[1] == "list":
		w.serveList(out, id)
	case path[1] == "go":
		http.Redirect(out, r, "/page/"+path[2], http.StatusMovedPermanently)
	default:
		w.servePage(out, r, id)
	}
}

// serveList links to a fifth of its pages through a redirect, and to some of those directly too.
func (w *wiki) serveList(out http.ResponseWriter, list int) {
	for _, id := range slices.Sorted(maps.Keys(w.deadLinks)) {
		if w.deadLinks[id] && id%wikiLists == list && id < firstOrphan {
			fmt.Fprintf(out, `<a class=page href="/page/%d">gone</a>`, id)
		}
	}
	for id := list; id < firstOrphan; id += wikiLists {
		if w.revisions[id] != 0 && id%5 == 0 {
			fmt.Fprintf(out, `<a class=page href="/go/%d">page</a>`, id)
		}
		if w.revisions[id] != 0 && id%10 != 0 {
			fmt.Fprintf(out, `<a class=page href="/page/%d">page</a>`, id)
		}
	}
}

func (w *wiki) servePage(out http.ResponseWriter, r *http.Request, id int) {
	etag := fmt.Sprintf(`"%d"`, w.revisions[id])
	body := fmt.Sprintf("<main id=%d><h1>Page %[1]d</h1><p>Revision %d, café", id, w.revisions[id])
	switch {
	case w.revisions[id] == 0:
		http.NotFound(out, r)
	case r.Header.Get("If-None-Match") == etag:
		out.WriteHeader(http.StatusNotModified)
	case w.random.IntN(5) == 0: // bare line feeds, a folded line, a line that is no header, no length, and Latin-1
		if conn, _, err := http.NewResponseController(out).Hijack(); err == nil {
			fmt.Fprint(conn, "HTTP/1.1 200\nContent-Type : text/html;\n charset=latin1\nnonsense\n\n", strings.ReplaceAll(body, "é", "\xE9"))
			_ = conn.Close()
		}
	default:
		out.Header().Set("ETag", etag)
		fmt.Fprint(out, body)
	}
}
