package engine_test

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/dogged-crawler/dogged"
)

func randomBytes(seed byte) []byte {
	data := make([]byte, 100_000)
	_, _ = rand.NewChaCha8([32]byte{seed}).Read(data)
	return data
}

// cutAfter closes the connection once it has sent n bytes of a body.
type cutAfter struct {
	http.ResponseWriter
	n int
}

func (c *cutAfter) Write(p []byte) (int, error) {
	if len(p) > c.n {
		_, _ = c.ResponseWriter.Write(p[:c.n])
		c.ResponseWriter.(http.Flusher).Flush()
		panic(http.ErrAbortHandler)
	}
	c.n -= len(p)
	return c.ResponseWriter.Write(p)
}

// file serves data and supports ranges. It cuts each response off after maxBytes.
func file(data []byte, etag string, maxBytes int) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if etag != "" {
			w.Header().Set("ETag", etag)
		}
		http.ServeContent(&cutAfter{w, maxBytes}, r, "", time.Time{}, bytes.NewReader(data))
	}
}

func withoutHeader(header string, next http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		r.Header.Del(header)
		next(w, r)
	}
}

// download crawls a page that links to refs, and returns the content of each file by its URL.
func (w *world) download(refs ...string) map[string][]byte {
	w.Helper()
	w.host("page.test", routes{"/": links(refs...)})
	w.options.Files = filepath.Join(w.TempDir(), "files")
	w.crawl(&dogged.Spider{Name: "test", Start: []string{"http://page.test/"}, Handlers: dogged.Handlers{
		"start": func(_ context.Context, p *dogged.Page) error { p.Download("a", "photo"); return nil },
	}})
	files := map[string][]byte{}
	for line := range strings.Lines(w.printed.String()) {
		item := gjson.Parse(line).Map()
		data, err := os.ReadFile(filepath.Join(w.options.Files, item["path"].Str))
		w.must(err)
		if item["sha256"].Str != fmt.Sprintf("%x", sha256.Sum256(data)) || item["size"].Int() != int64(len(data)) ||
			item["_type"].Str != "photo" || item["page"].Str != "http://page.test/" {
			w.Errorf("%d bytes are recorded as %s", len(data), line)
		}
		files[item["url"].Str] = data
	}
	if all, _ := filepath.Glob(filepath.Join(w.options.Files, "*", "*")); len(all) != len(files) {
		w.Errorf("%d items, and the files %q", len(files), all)
	}
	return files
}

func TestAnInterruptedDownloadResumes(t *testing.T) {
	const all = 1 << 30
	old, data := randomBytes(1), randomBytes(2)
	piece := func(w http.ResponseWriter, _ *http.Request) {
		respond(206, "ETag", `"v"`, "Content-Range", "bytes 0-9/100000")(w, nil)
		_, _ = w.Write(data[:10])
	}
	type responses = []http.HandlerFunc
	for name, c := range map[string]struct {
		responses responses
		ranges    []string
	}{
		"more often than there are retries": {responses{file(data, `"v"`, 15_000)},
			[]string{"", "15000-", "30000-", "45000-", "60000-", "75000-", "90000-"}},
		"with no validator": {responses{file(old, "", 500), file(data, "", all)}, []string{"", ""}},
		"with a weak one":   {responses{file(old, `W/"v"`, 500), file(data, `W/"v"`, all)}, []string{"", ""}},
		"the file changed":  {responses{file(old, `"u"`, 500), file(data, `"v"`, all)}, []string{"", "500-"}},
		"and If-Range is ignored": {
			responses{file(old, `"u"`, 500), withoutHeader("If-Range", file(data, `"v"`, all))}, []string{"", "500-", ""},
		},
		"the range is refused": {
			responses{file(old, `"u"`, 500), respond(416), file(data, `"v"`, all)}, []string{"", "500-", ""},
		},
		"the server sends in pieces": {responses{piece, file(data, `"v"`, all)}, []string{"", "10-"}},
	} {
		scenario(t, func(w *world) {
			var ranges []string
			serve := inSequence(c.responses...)
			w.host("cdn.test", routes{"/f": func(out http.ResponseWriter, r *http.Request) {
				ranges = append(ranges, strings.TrimPrefix(r.Header.Get("Range"), "bytes="))
				serve(out, r)
			}})
			got := w.download("//cdn.test/f")["http://cdn.test/f"]
			if !bytes.Equal(got, data) || !slices.Equal(ranges, c.ranges) {
				w.Errorf("%s: %d bytes, by ranges %q", name, len(got), ranges)
			}
		})
	}
}

func TestDownloadsHaveTheirOwnLimits(t *testing.T) {
	scenario(t, func(w *world) {
		drip := func(n int) http.HandlerFunc {
			return func(out http.ResponseWriter, r *http.Request) {
				for i := 0; i < n && r.Context().Err() == nil; i++ {
					_, _ = out.Write(make([]byte, 1000))
					out.(http.Flusher).Flush()
					select {
					case <-time.After(20 * time.Second):
					case <-r.Context().Done():
					}
				}
			}
		}
		w.host("cdn.test", routes{
			"/slow": drip(50), "/endless": drip(1000), "/huge": file(randomBytes(1), "", 1<<30),
			"/empty": html(""), "/moved": redirectTo("/empty"),
			"/stuck": func(out http.ResponseWriter, r *http.Request) { drip(1)(out, r); stall(out, r) },
			"/never": withoutHeader("Range", file(randomBytes(1)[:2000], `"v"`, 500)),
		})
		w.options.MaxBody, w.options.MaxFile = 1000, 60_000
		var refs []string
		for name := range strings.FieldsSeq("slow endless huge empty moved stuck never") {
			refs = append(refs, "//cdn.test/"+name)
		}
		if files := w.download(refs...); len(files) != 3 || len(files["http://cdn.test/slow"]) != 50_000 {
			w.Errorf("%d files", len(files))
		}
		w.wantRequestState("cdn.test/endless", "failed limit 1", "--max-file")
		w.wantRequestState("cdn.test/huge", "failed limit 1", "--max-file")
		w.wantRequestState("cdn.test/stuck", "failed timeout 4", "")
		w.wantRequestState("cdn.test/never", "failed network 4", "")
	})
}

func TestDownloadNamesCannotEscapeTheFolder(t *testing.T) {
	scenario(t, func(w *world) {
		w.host("cdn.test", routes{
			"*": respond(200, "Content-Type", "image/png", "Content-Disposition", `attachment; filename="../../x"`),
		})
		want := map[string]string{
			"/a/Caf%C3%A9%20menu.PDF?v=1": "Café-menu-#.pdf", "/..%2F..%2Fx.tar.gz": "x-#.tar.gz", "/..%5C..%5C%00": "file-#.png",
			"/": "file-#.png", "/show.php?id=1": "show-#.png", "/-rf": "rf-#.png",
			"/" + strings.Repeat("é", 500): strings.Repeat("é", 50) + "-#.png",
		}
		var refs, names []string
		for ref, name := range want {
			refs = append(refs, "//cdn.test"+strings.ReplaceAll(ref, "é", "%C3%A9"))
			names = append(names, "cdn.test/"+name)
		}
		w.download(refs...)
		got := strings.Fields(regexp.MustCompile(`[0-9a-f]{16}`).ReplaceAllString(strings.Join(w.values("path"), " "), "#"))
		slices.Sort(names)
		if !slices.Equal(got, names) {
			w.Errorf("got %q, want %q", got, names)
		}
	})
}

func TestAnArchiveIsKeptAsItWasSent(t *testing.T) {
	scenario(t, func(w *world) {
		packed := gzipped("plain")
		w.host("cdn.test", routes{"*": func(out http.ResponseWriter, _ *http.Request) {
			out.Header().Set("Content-Encoding", "gzip")
			_, _ = io.WriteString(out, packed)
		}})
		files := w.download("//cdn.test/a.tar.gz", "//cdn.test/a.txt")
		if string(files["http://cdn.test/a.tar.gz"]) != packed || string(files["http://cdn.test/a.txt"]) != "plain" {
			w.Errorf("got %q", files)
		}
	})
}
