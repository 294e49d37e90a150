package run_test

import (
	"bytes"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"encoding/csv"
	"encoding/json"
	"encoding/xml"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/ncruces/go-sqlite3"
	"github.com/parquet-go/parquet-go"

	"github.com/dogged-crawler/dogged"
	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/feed"
	"github.com/dogged-crawler/dogged/internal/options"
	"github.com/dogged-crawler/dogged/internal/run"
	"github.com/dogged-crawler/dogged/internal/spider/bridge"
	"github.com/dogged-crawler/dogged/internal/store"
	"github.com/dogged-crawler/dogged/internal/testkit/testnet"
)

const (
	products    = 5
	concurrency = 1
)

var photo = bytes.Repeat([]byte("photo "), 300)

// shop is a tiny crawl that uses every kind of local output, in a folder of its own.
type shop struct {
	*testing.T
	dir      string
	context  string
	onFetch  func()
	consumed []string // the ids in the batch files that consumeBatches has removed
}

func newShop(t *testing.T) *shop {
	t.Helper()
	dir, err := filepath.EvalSymlinks(t.TempDir())
	s := &shop{T: t, dir: dir, onFetch: func() {}}
	s.must(err)
	return s
}

func (s *shop) fail(format string, args ...any) {
	s.Helper()
	s.Fatalf("%s: %s", s.context, fmt.Sprintf(format, args...))
}

func (s *shop) must(err error) {
	s.Helper()
	if err != nil {
		s.fail("%v", err)
	}
}

func (s *shop) path(name string) string { return filepath.Join(s.dir, name) }

func (s *shop) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.onFetch()
	switch r.URL.Path {
	case "/photo.jpg":
		http.ServeContent(w, r, "", time.Unix(1, 0), bytes.NewReader(photo))
	case "/":
		fmt.Fprint(w, `<img src="photo.jpg">`)
		for i := range products {
			fmt.Fprintf(w, `<a href="/%d"></a>`, i)
		}
	}
}

var shopSpider = &dogged.Spider{Name: "shop", Start: []string{"http://203.0.113.1/"}, Handlers: dogged.Handlers{
	"start": func(_ context.Context, p *dogged.Page) error {
		p.Download("img", "")
		p.Follow("a", "product")
		return nil
	},
	"product": func(_ context.Context, p *dogged.Page) error {
		item := map[string]string{"id": filepath.Base(p.URL), "text": strings.Repeat("two\nlines", 80)}
		if item["id"] == "3" {
			item["late"] = "makes the CSV start again"
		}
		p.State.Add("products", 1)
		return p.Emit("product", "", item)
	},
}}

// Each feed has its own folder. In a shared folder, one feed's sync of the folder would hide that another feed omits it.
var singleFeeds = []string{"a/out.jsonl", "b/out.csv", "c/out.json.gz", "d/out.xml", "e/out.parquet", "f/out.sqlite"}

func (s *shop) run() (err error) {
	spider, err := bridge.Compile(shopSpider)
	s.must(err)
	options := options.Options{
		Store: s.path("store"), Files: s.path("files"), Cache: true, Concurrency: concurrency, IgnoreRobots: true,
		Output: []string{s.path("batches/{batch}.jsonl#types=product#batch_items=2")},
	}
	for _, name := range singleFeeds {
		options.Output = append(options.Output, s.path(name)+"#types=product")
	}
	synctest.Test(s.T, func(t *testing.T) {
		var network testnet.Network
		var mu sync.Mutex
		defer network.Serve("203.0.113.1:80", http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			mu.Lock()
			defer mu.Unlock()
			s.ServeHTTP(w, r)
		}))()
		var report *run.Report
		if report, err = run.Run(t.Context(), spider, options, run.Hooks{Network: &network}); err == nil {
			err = report.DeliveryErr
		}
	})
	return err
}

type record struct {
	ID string `json:"id" xml:"id" parquet:"id,optional"`
}

func (s *shop) ids(path string) (ids []string) {
	s.Helper()
	data, err := os.ReadFile(path)
	s.must(err)
	var records []record
	switch filepath.Ext(path) {
	case ".jsonl":
		list := bytes.ReplaceAll(bytes.TrimSuffix(data, []byte("\n")), []byte("\n"), []byte(","))
		s.must(json.Unmarshal(fmt.Appendf(nil, "[%s]", list), &records))
	case ".gz":
		r, err := gzip.NewReader(bytes.NewReader(data))
		s.must(err)
		data, err = io.ReadAll(r)
		s.must(err)
		s.must(json.Unmarshal(data, &records))
	case ".xml":
		var items struct {
			Records []record `xml:"item"`
		}
		s.must(xml.Unmarshal(data, &items))
		records = items.Records
	case ".parquet":
		records, err = parquet.ReadFile[record](path)
		s.must(err)
	case ".csv":
		rows, err := csv.NewReader(bytes.NewReader(data)).ReadAll()
		s.must(err)
		for _, row := range rows[min(1, len(rows)):] {
			ids = append(ids, row[0])
		}
	case ".sqlite":
		db, err := sqlite3.Open(path)
		s.must(err)
		defer db.Close()
		rows, _, err := db.Prepare("SELECT id FROM items")
		s.must(err)
		for rows.Step() {
			ids = append(ids, rows.ColumnText(0))
		}
		s.must(rows.Close())
	}
	for _, r := range records {
		ids = append(ids, r.ID)
	}
	return ids
}

func (s *shop) glob(pattern string) []string {
	paths, _ := filepath.Glob(s.path(pattern))
	return paths
}

// consumeBatches reads and removes the finished batch files, as a downstream program would.
func (s *shop) consumeBatches() {
	s.Helper()
	for _, path := range s.glob("batches/0*") {
		s.consumed = append(s.consumed, s.ids(path)...)
		s.must(os.Remove(path))
	}
}

func (s *shop) wantNoPartialFiles() {
	s.Helper()
	for _, path := range s.glob("files/203*/*") {
		if data, _ := os.ReadFile(path); !bytes.Equal(data, photo) {
			s.fail("%s is there, and not whole", path)
		}
	}
	for _, path := range slices.Concat(s.glob("e/out.parquet"), s.glob("batches/0*")) {
		if len(s.ids(path)) == 0 && filepath.Ext(path) != ".parquet" {
			s.fail("%s is there, and empty", path)
		}
	}
}

func (s *shop) wantComplete() {
	s.Helper()
	got := map[string][]string{"batches": slices.Clone(s.consumed)}
	for _, path := range s.glob("batches/0*") {
		got["batches"] = append(got["batches"], s.ids(path)...)
	}
	for _, name := range singleFeeds {
		got[name] = s.ids(s.path(name))
	}
	for name, ids := range got {
		slices.Sort(ids)
		if !slices.Equal(ids, []string{"0", "1", "2", "3", "4"}) {
			s.fail("%s has %q", name, ids)
		}
	}
	s.wantStoreComplete()
}

func (s *shop) wantStoreComplete() {
	s.Helper()
	location, err := store.Locate(s.path("store"))
	s.must(err)
	c, err := location.Open("shop")
	s.must(err)
	defer c.Close()
	status, err := c.Status(time.Now())
	s.must(err)
	want := crawl.RequestCounts{Discovered: products + 2, Accepted: products + 2, Done: products + 2, Cached: products + 1}
	if status.Requests != want || status.Items != (crawl.ItemCounts{Stored: products + 1}) ||
		status.Counters["products"] != products {
		s.fail("%+v", status)
	}
	problems, err := c.Verify()
	s.must(err)
	findings, err := feed.Verify(&feed.Config{Store: c, Home: s.path("store")})
	s.must(err)
	if len(problems) > 0 || slices.ContainsFunc(findings, func(f feed.Finding) bool { return f.Verdict != feed.OK }) {
		s.fail("verify: %q %v", problems, findings)
	}
	records, err := c.Records(0, 1)
	s.must(err)
	var file crawl.File
	s.must(json.Unmarshal(records[0].Fields, &file))
	data, _ := os.ReadFile(s.path("files/" + file.Path))
	if !bytes.Equal(data, photo) || file.SHA256 != fmt.Sprintf("%x", sha256.Sum256(photo)) {
		s.fail("the download %+v has %d bytes", file, len(data))
	}
}
