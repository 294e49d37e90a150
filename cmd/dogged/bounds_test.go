//go:build unix

package main

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
)

// codedPage serves a page in a content coding, or in none and with no Content-Length. Its ETag never changes.
func (u user) codedPage(coding, page string) http.HandlerFunc {
	u.Helper()
	var body bytes.Buffer
	var packer io.WriteCloser
	var err error
	switch coding {
	case "gzip":
		packer = gzip.NewWriter(&body)
	case "br":
		packer = brotli.NewWriterOptions(&body, brotli.WriterOptions{Quality: 1, LGWin: 24})
	case "zstd":
		packer, err = zstd.NewWriter(&body)
		u.must(err)
	default:
		body.WriteString(page)
	}
	if packer != nil {
		_, err = io.WriteString(packer, page)
		u.must(err)
		u.must(packer.Close())
	}
	return func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/html")
		w.Header().Set("ETag", `"1"`)
		if r.Header.Get("If-None-Match") != "" {
			w.WriteHeader(http.StatusNotModified)
			return
		}
		if coding != "" {
			w.Header().Set("Content-Encoding", coding)
		}
		_, _ = w.Write(body.Bytes())
	}
}

// hostOf starts a host that gives one answer to everything, robots.txt included.
func (u user) hostOf(page http.HandlerFunc) string {
	server := httptest.NewServer(page)
	u.Cleanup(server.Close)
	return server.URL + "/"
}

func (u user) writePageSpider(rules string, start ...string) {
	u.write("pages.yaml", "name: pages\nstart: ["+strings.Join(start, ", ")+"]\npages:\n  start:\n    "+rules+"\n")
}

func TestLargePagesUnderACap(t *testing.T) {
	t.Parallel()
	const pages = 32
	u, page := newUser(t), "<title>Large</title><p id=here>"+strings.Repeat("a", 17<<20)
	var start []string
	for _, coding := range []string{"", "gzip", "br", "zstd"} {
		host := u.hostOf(u.codedPage(coding, page))
		for i := range pages / 4 {
			start = append(start, fmt.Sprint(host, i))
		}
	}
	u.writePageSpider("items: [{type: page, fields: {url: {page_url: true}}}]", start...)
	u.runCapped(450, 60, 0, "dogged", "crawl", "pages.yaml", "--cache")
	u.runCapped(450, 60, 0, "dogged", "crawl", "pages.yaml", "--cache", "--window", "next")
	if q := u.status().Requests; q.Done != pages || q.NotModified != pages {
		t.Errorf("got %+v", q)
	}
	u.wantText(u.runCapped(450, 60, 0, "dogged", "replay", "pages.yaml"), "Replayed 32 pages")
	u.runCapped(450, 60, 0, "dogged", "check", "--per-host", "8", "--delay", "0", u.linksTo(start[8:16]))
}

// linksTo writes a file of links with fragments, which make the link checker read the pages, and returns its name.
func (u user) linksTo(urls []string) string {
	u.write("links.txt", strings.Join(urls, "#here\n")+"#here\n")
	return "links.txt"
}

func TestAPageWithThreeHugeFieldsUnderACap(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	host := u.hostOf(u.codedPage("gzip", "<p>"+strings.Repeat("a", 48e6)))
	u.writePageSpider("items: [{type: page, fields: {a: p, b: p, c: p}}]", host)
	u.runCapped(1000, 60, 3, "dogged", "crawl", "pages.yaml")
	u.wantText(u.run(0, "dogged", "requests"), "limit", "--max-yield")
}

func TestAMillionLinksUnderACap(t *testing.T) {
	t.Parallel()
	for want, count := range map[string]int{"--max-nodes": 1_400_000, "--max-links": 260_000} {
		u := newUser(t)
		var page strings.Builder
		for i := range count {
			fmt.Fprintf(&page, `<a href="/%d"></a>`, i)
		}
		u.runCapped(450, 30, 3, "dogged", "crawl", u.hostOf(u.codedPage("", page.String())))
		u.wantText(u.run(0, "dogged", "requests"), "limit", want)
	}
}

func TestABlockedHandlerUnderACap(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	output := u.runCapped(300, 10, 3, "blocker", "crawl", "-a", "url="+u.hostOf(u.codedPage("", "")), "--handler-timeout", "100ms")
	u.wantText(output, "left running", "--handler-timeout")
}
