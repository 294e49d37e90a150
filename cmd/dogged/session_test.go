//go:build unix

package main

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
)

const (
	memberPages = 30
	memberForm  = `<h1>guest</h1><form method=post action=/login><input name=user><input name=pw type=password></form>`
	memberYAML  = `
name: members
start: [%[1]s/]
login:
  url: %[1]s/login?next=/
  fields: {user: ada, pw: "${env:PASSWORD}"}
pages:
  start:
    follow: [{css: a, as: start}]
    items: {type: page, fields: {title: h1}}
`
)

// memberSite needs a login. It ends the session, and asks for the crawl to be killed, at random requests.
type memberSite struct {
	sync.Mutex
	askToLogIn http.HandlerFunc
	// random is nil for a site that disturbs nothing.
	random *rand.Rand
	kill   chan struct{}

	session, logins int // session is 0 while nobody is logged in
	pagesLeft       int // in this session
}

func (m *memberSite) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	m.Lock()
	defer m.Unlock()
	if m.random != nil && m.random.IntN(25) == 0 {
		select {
		case m.kill <- struct{}{}:
		default:
		}
	}
	admitted := m.session != 0 && r.Header.Get("Cookie") == fmt.Sprint("session=", m.session)
	w.Header().Set("Content-Type", "text/html")
	switch path := r.URL.Path; {
	case path == "/robots.txt":
	case path == "/login" && r.Method == http.MethodPost && r.FormValue("pw") == "s3cret":
		m.logins++
		if m.session, m.pagesLeft = m.logins, -1; m.random != nil {
			m.pagesLeft = 5 + m.random.IntN(20)
		}
		w.Header().Set("Set-Cookie", fmt.Sprint("session=", m.session))
		http.Redirect(w, r, "/", http.StatusFound)
	case strings.HasPrefix(path, "/sso/") && !admitted:
		http.Redirect(w, r, "/login", http.StatusFound)
	case (path == "/login" || strings.HasPrefix(path, "/sso/")) && admitted: // as Django's admin does, whatever the page to return to
		http.Redirect(w, r, "/", http.StatusFound)
	case path == "/login":
		_, _ = fmt.Fprint(w, memberForm)
	case !admitted:
		m.askToLogIn(w, r)
	default:
		if m.pagesLeft--; m.pagesLeft == 0 {
			m.session = 0
		}
		serveMemberPage(w, r)
	}
}

func serveMemberPage(w http.ResponseWriter, r *http.Request) {
	if n, isOld := strings.CutPrefix(r.URL.Path, "/old/"); isOld {
		http.Redirect(w, r, "/new/"+n, http.StatusMovedPermanently)
		return
	}
	page := "<h1>" + r.URL.Path + "</h1>"
	for n := 0; n < memberPages/2 && r.URL.Path == "/"; n++ {
		page += fmt.Sprintf("<a href=/%d></a><a href=/old/%[1]d></a>", n)
	}
	_, _ = fmt.Fprint(w, page)
}

// crawlMembers runs a crawl to its end, again after each kill. It returns the items and the number of kills.
func (u user) crawlMembers(site *memberSite) (items []string, kills int) {
	server := httptest.NewServer(site)
	defer server.Close()
	u.write("members.yaml", fmt.Sprintf(memberYAML, server.URL))
	u.env = append(slices.Clone(u.env), "PASSWORD=s3cret")
	for code := -1; code != 0; {
		p := u.start("dogged", "crawl", "members.yaml", "-o", "out.jsonl", "--delay", "0", "--per-host", "8", "--max-crashes", "0")
		select {
		case <-site.kill:
			kills++
		case <-p.exited:
		}
		if code = p.kill(); code > 0 {
			u.Fatalf("seed %d: exit %d\n%s", *seed, code, &p.stderr)
		}
	}
	for _, item := range u.column("out.jsonl", "_url", "title") {
		items = append(items, strings.TrimPrefix(item, server.URL))
	}
	return items, kills
}

func TestASessionCanEndAcrossKills(t *testing.T) {
	want, _ := newUser(t).crawlMembers(&memberSite{})
	if len(want) != memberPages+1 {
		t.Fatalf("an undisturbed crawl gives %q", want)
	}
	for way, askToLogIn := range map[string]http.HandlerFunc{
		"a redirect": http.RedirectHandler("/login", http.StatusFound).ServeHTTP,
		"a redirect with next": func(w http.ResponseWriter, r *http.Request) {
			http.Redirect(w, r, "/login?next="+r.URL.Path, http.StatusFound)
		},
		// The first is queued like any redirect, and must not be followed after a new login.
		"two redirects": func(w http.ResponseWriter, r *http.Request) {
			http.Redirect(w, r, "/sso"+r.URL.Path, http.StatusFound)
		},
		"a 401":             func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusUnauthorized) },
		"the form in a 200": func(w http.ResponseWriter, _ *http.Request) { _, _ = fmt.Fprint(w, memberForm) },
	} {
		t.Run(way, func(t *testing.T) {
			random := rand.New(rand.NewPCG(*seed, uint64(len(way))))
			for done := 0; done < *kills/4; {
				got, kills := newUser(t).crawlMembers(&memberSite{askToLogIn: askToLogIn, random: random, kill: make(chan struct{})})
				if done += kills; !slices.Equal(got, want) {
					t.Fatalf("seed %d, after %d kills: got %q", *seed, kills, got)
				}
			}
		})
	}
}
