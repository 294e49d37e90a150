//go:build unix

package main

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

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

func TestAHostThatComesBackUnderACap(t *testing.T) {
	for name, retryAfter := range map[string][]string{"a pause of a year": {"31536000"}, "maintenance": nil} {
		t.Run(name, func(t *testing.T) {
			u := newUser(t)
			var back atomic.Bool
			host := u.hostOf(func(w http.ResponseWriter, r *http.Request) {
				if back.Load() || r.URL.Path == "/robots.txt" {
					testnet.Typed("text/html", "<title>A</title>")(w, r)
					return
				}
				w.Header()["Retry-After"] = retryAfter
				w.WriteHeader(http.StatusServiceUnavailable)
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
