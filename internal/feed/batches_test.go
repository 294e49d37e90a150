package feed

import (
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/dogged-crawler/dogged/internal/crawl"
)

// take removes the finished batches, as their reader would, and returns their names and contents.
func (d *desk) take(pattern string) (all []string) {
	paths, _ := filepath.Glob(pattern)
	for _, path := range paths {
		all = append(all, filepath.Base(path)+" "+d.read(path))
		d.must(os.Remove(path))
	}
	return all
}

func (d *desk) wantTaken(pattern string, want ...string) {
	d.Helper()
	if got := d.take(pattern); !slices.Equal(got, want) {
		d.Errorf("got batches %q, want %q", got, want)
	}
}

func TestABatchIsFinishedAsSoonAsItIsFull(t *testing.T) {
	d := newDesk(t)
	synctest.Test(t, func(*testing.T) {
		time.Sleep(time.Until(time.Unix(1e9, 0))) // when the items are observed
		set, err := Open(d.parse("n-{batch}.csv#meta=false#batch_items=2", "s-{batch}.jsonl#meta=false#batch_size=20",
			"t-{batch}.csv#meta=false#batch_age=1m"), &d.Config)
		d.must(err)
		d.emit(`{"a":1}`, `{"a":2}`, `{"b":3}`)
		time.Sleep(time.Second)
		d.wantTaken("?-*", "n-000001.csv a\n1\n2\n", "s-000001.jsonl {\"a\":1}\n{\"a\":2}\n")
		time.Sleep(time.Minute)
		d.wantTaken("?-*", "t-000001.csv a,b\n1,\n2,\n,3\n")
		d.must(set.Close())
		d.wantTaken("?-*", "n-000002.csv a,b\n,3\n", "s-000002.jsonl {\"b\":3}\n")
		d.wantTaken(".?-*")
	})
}

func TestABatchIsDeliveredOnceWhereverItCrashes(t *testing.T) {
	const spec = "out/{batch}.csv#meta=false#batch_items=2"
	for saves, died := 0, true; died; saves++ {
		d := newDesk(t)
		d.emit(`{"a":1}`, `{"a":2}`, `{"a":3}`)
		died = d.crash(spec, saves)
		if saves == 0 && !died {
			t.Fatal("no crash was tried")
		}
		got := d.take("out/0*")
		d.emit(`{"a":4}`)
		d.must(d.write(spec))
		got = append(got, d.take("out/0*")...)
		// A last batch that was fixed before the crash keeps its one record.
		if !slices.Equal(got, []string{"000001.csv a\n1\n2\n", "000002.csv a\n3\n4\n"}) &&
			!slices.Equal(got, []string{"000001.csv a\n1\n2\n", "000002.csv a\n3\n", "000003.csv a\n4\n"}) {
			t.Errorf("after %d saves: %q", saves, got)
		}
	}
}

func TestBatchesAndWholeFilesKnowWhatIsTheirs(t *testing.T) {
	for spec, name := range map[string]string{"{batch}.csv": "000001.csv", "out.parquet": "out.parquet"} {
		d := newDesk(t)
		d.emit(`{"a":1}`)
		d.must(os.Mkdir("old", 0o700))
		d.put("old/"+name, "mine")
		if err := d.write("old/" + spec); !errors.Is(err, errForeign) || d.read("old/"+name) != "mine" {
			t.Errorf("%s: got %v", spec, err)
		}
		d.Overwrite = true
		d.must(d.write("old/" + spec))
		d.Overwrite = false
		if err := d.write("old/" + spec + "#fields=a"); err == nil || !strings.Contains(err.Error(), "other options") {
			t.Errorf("%s: got %v", spec, err)
		}
		d.must(os.Rename("old", "new"))
		d.emit(`{"a":2}`)
		d.must(d.write("new/" + spec))
		if feeds, _ := loadAll(d.store); feeds[len(feeds)-1].Cursor != 2 || len(d.take("new/*")) != 1+strings.Count(spec, "{") {
			t.Errorf("%s did not go on after a move", spec)
		}
	}
}

func TestAWebhookRepeatsABatchExactly(t *testing.T) {
	t.Setenv("HOOK_TOKEN", "s3cret")
	d := newDesk(t)
	var keys, bodies []string
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		keys = append(keys, r.Header.Get("Idempotency-Key"))
		bodies = append(bodies, string(body))
		if r.Header.Get("Authorization") != "Bearer s3cret" ||
			r.Header.Get("Content-Type") != "application/json" || r.URL.Path != "/s3cret" {
			t.Errorf("%s with %v", r.URL, r.Header)
		}
	}))
	spec := server.URL + "/s3cret#meta=false#token_env=HOOK_TOKEN"
	d.emit(`{"a":1}`)
	d.mustCrash(spec, 2) // it was posted, and that was not committed
	d.emit(`{"a":2}`)
	d.must(d.write(spec))
	server.Close()
	one := "[\n{\"a\":1}\n]\n"
	if !slices.Equal(bodies, []string{one, one, "[\n{\"a\":2}\n]\n"}) || keys[0] != keys[1] || keys[1] == keys[2] {
		t.Errorf("%q with keys %q", bodies, keys)
	}
	if feeds, _ := d.store.Feeds(); strings.Contains(feeds[0].Name+string(feeds[0].Progress), "s3cret") {
		t.Errorf("the store has %+v", feeds)
	}
}

func TestExportChangesAFileWholeOrNotAtAll(t *testing.T) {
	d := newDesk(t)
	d.emit(`{"a":1}`, `{"b":2}`)
	d.must(d.write("feed.csv"))
	d.put("out.csv", "old")
	broken := d.Config
	broken.Store = &unreadable{Store: d.store}
	if _, err := Export(d.parse("out.csv"), broken); err == nil || d.read("out.csv") != "old" {
		t.Errorf("got %v", err)
	}
	counts, err := Export(d.parse("out.csv"), d.Config)
	d.must(err)
	if counts[0].Records != 2 || !strings.HasPrefix(d.read("out.csv"), "a,b,_type,") {
		t.Errorf("%v: %s", counts, d.read("out.csv"))
	}
	d.wantTaken(".out*")
	d.must(os.Symlink(".", "here"))
	for spec, want := range map[string]string{
		"feed.csv": "--overwrite", "here/feed.csv": "--overwrite", ".dogged/c.db#format=csv": "of the store",
	} {
		if _, err := Export(d.parse(spec), d.Config); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v", spec, err)
		}
	}
}

// unreadable lets the columns be found, and fails when the records are to be written.
type unreadable struct {
	Store
	reads int
}

func (u *unreadable) Records(after, through int64) ([]crawl.Record, error) {
	u.reads++
	if u.reads > 1 {
		return nil, errDied
	}
	return u.Store.Records(after, through)
}

func TestOverwritingLeavesNoOldBatch(t *testing.T) {
	d := newDesk(t)
	d.emit(`{"a":1}`, `{"a":2}`)
	d.put("x-notes.csv", "mine")
	for _, size := range []string{"1", "2"} {
		_, err := Export(d.parse("x-{batch}.csv#meta=false#batch_items="+size), d.Config)
		d.must(err)
	}
	d.wantTaken("x-*", "x-000001.csv a\n1\n2\n", "x-notes.csv mine")
}

func TestABatchThatIsTooLargeCanBeCutAnew(t *testing.T) {
	d := newDesk(t)
	d.emit(`{"a":1}`, `{"a":2}`)
	var taken atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.ContentLength > 15 {
			w.WriteHeader(http.StatusRequestEntityTooLarge)
		} else {
			taken.Add(1)
		}
	}))
	defer server.Close()
	if err := d.write(server.URL + "#meta=false"); err == nil || !strings.Contains(err.Error(), "#batch_items") {
		t.Errorf("got %v", err)
	}
	d.must(d.write(server.URL + "#meta=false#batch_items=1"))
	if taken.Load() != 2 {
		t.Errorf("%d batches", taken.Load())
	}
}
