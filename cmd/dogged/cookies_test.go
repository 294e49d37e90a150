//go:build unix

package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
)

func TestListingAndClearingCookies(t *testing.T) {
	t.Parallel()
	onBothStores(t, func(u user) {
		var logins atomic.Int64
		held, release := make(chan struct{}, 1), make(chan struct{})
		site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Content-Type", "text/html")
			switch {
			case r.Method == http.MethodPost:
				logins.Add(1)
				w.Header()["Set-Cookie"] = []string{"session=s3cret; HttpOnly", "theme=s3cret; Path=/app; Max-Age=3600", "s3cret"}
			case r.URL.Path == "/login":
				fmt.Fprint(w, `<form method=post><input name=password type=password></form>`)
			case r.URL.Path == "/":
				select {
				case held <- struct{}{}:
				default:
				}
				select {
				case <-release:
				case <-r.Context().Done():
				}
			}
		}))
		u.Cleanup(site.Close)
		u.write("s.yaml", fmt.Sprintf(cookieSpider, site.URL))
		u.env = append(u.env, "PASSWORD=open-sesame")
		crawl := u.start("dogged", "crawl", "s.yaml", "--delay", "0")
		select {
		case <-held:
		case <-crawl.exited:
			u.Fatal(&crawl.stderr)
		}
		listed := u.run(0, "dogged", "cookies") + u.run(0, "dogged", "cookies", "--json", "--site", site.URL)
		u.wantText(listed, "127.0.0.1  session", "(no name)", `"name":"theme","path":"/app","expires":"2`, `"expires":null`)
		if strings.Contains(listed, "s3cret") {
			u.Errorf("a value is listed:\n%s", listed)
		}
		u.wantText(u.run(0, "dogged", "cookies", "--site", "a.test"), "has no cookies for a.test")
		u.wantText(u.run(1, "dogged", "cookies", "--clear"), "no cookie was cleared", "is running")
		close(release)
		if crawl.wait() != 0 {
			u.Fatal(&crawl.stderr)
		}

		u.wantText(u.run(2, "dogged", "cookies", "--clear", "--site", ""), "--site takes a domain")
		u.wantText(u.run(0, "dogged", "cookies", "--clear", "--site", "www.a.test"), "Cleared 0 cookies", "for a.test")
		u.wantText(u.run(0, "dogged", "cookies", "--clear"), "Cleared 3 cookies")
		u.wantText(u.run(0, "dogged", "cookies"), "has no cookies")
		u.run(0, "dogged", "refresh")
		u.run(0, "dogged", "crawl", "s.yaml", "--delay", "0")
		u.wantText(u.run(0, "dogged", "cookies", "--clear", "--json", "--site", "127.0.0.1"), `{"cleared":3}`)
		if logins.Load() != 2 {
			u.Errorf("%d logins", logins.Load())
		}
	})
}

func TestEvictionsSurviveKills(t *testing.T) {
	t.Parallel()
	const pages = 150
	var served atomic.Int64
	killNow := make(chan struct{}, pages)
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/html")
		switch header := r.Header.Get("Cookie"); {
		case r.URL.Path == "/robots.txt":
		case r.URL.Path == "/":
			w.Header().Set("Set-Cookie", "session=1")
			for i := range pages {
				fmt.Fprintf(w, "<a href=/%d></a>", i)
			}
		case len(header) > 8190 || !strings.Contains(header, "session=1"):
			w.WriteHeader(http.StatusForbidden)
		default:
			w.Header().Set("Set-Cookie", "seen"+r.URL.Path[1:]+"="+strings.Repeat("x", 500))
			if served.Add(1)%50 == 0 {
				killNow <- struct{}{}
			}
		}
	}))
	t.Cleanup(site.Close)
	u, command := newUser(t), []string{"dogged", "crawl", site.URL, "--delay", "0", "-o", "pages.jsonl"}
	for range 2 {
		p := u.start(command...)
		select {
		case <-killNow:
		case <-p.exited:
		}
		p.kill()
	}
	u.run(0, command...)
	kept := strings.Count(u.run(0, "dogged", "cookies", "--json"), "\n")
	if q := u.status().Requests; q.Done != pages+1 || kept > 7<<10/500+1 {
		t.Errorf("%+v, and %d cookies", q, kept)
	}
}

const cookieSpider = `name: members
start: [%[1]s/]
login: {url: "%[1]s/login", fields: {password: "${env:PASSWORD}"}}
pages: {start: {items: {type: page, fields: {title: h1}}}}
`
