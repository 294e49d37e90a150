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

// consume removes the finished batches, as their reader would, and returns their names and contents.
func (fx *fixture) consume(pattern string) (all []string) {
	paths, _ := filepath.Glob(pattern)
	for _, path := range paths {
		all = append(all, filepath.Base(path)+" "+fx.readFile(path))
		fx.must(os.Remove(path))
	}
	return all
}

func (fx *fixture) wantConsumed(pattern string, want ...string) {
	fx.Helper()
	if got := fx.consume(pattern); !slices.Equal(got, want) {
		fx.Errorf("got batches %q, want %q", got, want)
	}
}

func TestABatchIsFinishedAsSoonAsItIsFull(t *testing.T) {
	fx := newFixture(t)
	synctest.Test(t, func(*testing.T) {
		time.Sleep(time.Until(time.Unix(1e9, 0))) // when the items are observed
		set, err := Open(fx.parse("n-{batch}.csv#meta=false#batch_items=2", "s-{batch}.jsonl#meta=false#batch_size=20",
			"t-{batch}.csv#meta=false#batch_age=1m"), &fx.Config)
		fx.must(err)
		fx.emit(`{"a":1}`, `{"a":2}`, `{"b":3}`)
		time.Sleep(time.Second)
		fx.wantConsumed("?-*", "n-000001.csv a\n1\n2\n", "s-000001.jsonl {\"a\":1}\n{\"a\":2}\n")
		time.Sleep(time.Minute)
		fx.wantConsumed("?-*", "t-000001.csv a,b\n1,\n2,\n,3\n")
		fx.must(set.Close())
		fx.wantConsumed("?-*", "n-000002.csv a,b\n,3\n", "s-000002.jsonl {\"b\":3}\n")
		fx.wantConsumed(".?-*")
	})
}

func TestABatchIsDeliveredOnceWhereverItCrashes(t *testing.T) {
	const spec = "out/{batch}.csv#meta=false#batch_items=2"
	for saves, crashed := 0, true; crashed; saves++ {
		fx := newFixture(t)
		fx.emit(`{"a":1}`, `{"a":2}`, `{"a":3}`)
		crashed = fx.crash(spec, saves)
		if saves == 0 && !crashed {
			t.Fatal("no crash was tried")
		}
		got := fx.consume("out/0*")
		fx.emit(`{"a":4}`)
		fx.must(fx.runFeeds(spec))
		got = append(got, fx.consume("out/0*")...)
		// If the second batch was cut before the crash, it keeps its one record, and the fourth record starts a new batch.
		if !slices.Equal(got, []string{"000001.csv a\n1\n2\n", "000002.csv a\n3\n4\n"}) &&
			!slices.Equal(got, []string{"000001.csv a\n1\n2\n", "000002.csv a\n3\n", "000003.csv a\n4\n"}) {
			t.Errorf("after %d saves: %q", saves, got)
		}
	}
}

func TestBatchesAndWholeFilesKnowWhatIsTheirs(t *testing.T) {
	for spec, name := range map[string]string{"{batch}.csv": "000001.csv", "out.parquet": "out.parquet"} {
		fx := newFixture(t)
		fx.emit(`{"a":1}`)
		fx.must(os.Mkdir("old", 0o700))
		fx.writeFile("old/"+name, "mine")
		if err := fx.runFeeds("old/" + spec); !errors.Is(err, errForeign) || fx.readFile("old/"+name) != "mine" {
			t.Errorf("%s: got %v", spec, err)
		}
		fx.Overwrite = true
		fx.must(fx.runFeeds("old/" + spec))
		fx.Overwrite = false
		if err := fx.runFeeds("old/" + spec + "#fields=a"); err == nil || !strings.Contains(err.Error(), "other options") {
			t.Errorf("%s: got %v", spec, err)
		}
		fx.must(os.Rename("old", "new"))
		fx.emit(`{"a":2}`)
		fx.must(fx.runFeeds("new/" + spec))
		if feeds, _ := loadProgress(fx.store); feeds[len(feeds)-1].Cursor != 2 || len(fx.consume("new/*")) != 1+strings.Count(spec, "{") {
			t.Errorf("%s did not go on after a move", spec)
		}
	}
}

func TestAWebhookRepeatsABatchExactly(t *testing.T) {
	t.Setenv("HOOK_TOKEN", "s3cret")
	fx := newFixture(t)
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
	fx.emit(`{"a":1}`)
	fx.mustCrash(spec, 2) // the batch was posted, but the delivery was not committed
	fx.emit(`{"a":2}`)
	fx.must(fx.runFeeds(spec))
	server.Close()
	one := "[\n{\"a\":1}\n]\n"
	if !slices.Equal(bodies, []string{one, one, "[\n{\"a\":2}\n]\n"}) || keys[0] != keys[1] || keys[1] == keys[2] {
		t.Errorf("%q with keys %q", bodies, keys)
	}
	if feeds, _ := fx.store.Feeds(); strings.Contains(feeds[0].Name+string(feeds[0].Progress), "s3cret") {
		t.Errorf("the store has %+v", feeds)
	}
}

func TestExportChangesAFileWholeOrNotAtAll(t *testing.T) {
	fx := newFixture(t)
	fx.emit(`{"a":1}`, `{"b":2}`)
	fx.must(fx.runFeeds("feed.csv"))
	fx.writeFile("out.csv", "old")
	broken := fx.Config
	broken.Store = &failingReadStore{Store: fx.store}
	if _, err := Export(fx.parse("out.csv"), broken); err == nil || fx.readFile("out.csv") != "old" {
		t.Errorf("got %v", err)
	}
	counts, err := Export(fx.parse("out.csv"), fx.Config)
	fx.must(err)
	if counts[0].Records != 2 || !strings.HasPrefix(fx.readFile("out.csv"), "a,b,_type,") {
		t.Errorf("%v: %s", counts, fx.readFile("out.csv"))
	}
	fx.wantConsumed(".out*")
	fx.must(os.Symlink(".", "here"))
	for spec, want := range map[string]string{
		"feed.csv": "--overwrite", "here/feed.csv": "--overwrite", ".dogged/c.db#format=csv": "of the store",
	} {
		if _, err := Export(fx.parse(spec), fx.Config); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v", spec, err)
		}
	}
}

// failingReadStore allows one read, in which an export finds its columns, and fails the next, in which it writes the
// records.
type failingReadStore struct {
	Store
	reads int
}

func (u *failingReadStore) Records(after, through int64) ([]crawl.Record, error) {
	u.reads++
	if u.reads > 1 {
		return nil, errCrashed
	}
	return u.Store.Records(after, through)
}

func TestOverwritingLeavesNoOldBatch(t *testing.T) {
	fx := newFixture(t)
	fx.emit(`{"a":1}`, `{"a":2}`)
	fx.writeFile("x-notes.csv", "mine")
	for _, size := range []string{"1", "2"} {
		_, err := Export(fx.parse("x-{batch}.csv#meta=false#batch_items="+size), fx.Config)
		fx.must(err)
	}
	fx.wantConsumed("x-*", "x-000001.csv a\n1\n2\n", "x-notes.csv mine")
}

func TestABatchThatIsTooLargeCanBeCutAnew(t *testing.T) {
	fx := newFixture(t)
	fx.emit(`{"a":1}`, `{"a":2}`)
	var taken atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.ContentLength > 15 {
			w.WriteHeader(http.StatusRequestEntityTooLarge)
		} else {
			taken.Add(1)
		}
	}))
	defer server.Close()
	if err := fx.runFeeds(server.URL + "#meta=false"); err == nil || !strings.Contains(err.Error(), "#batch_items") {
		t.Errorf("got %v", err)
	}
	fx.must(fx.runFeeds(server.URL + "#meta=false#batch_items=1"))
	if taken.Load() != 2 {
		t.Errorf("%d batches", taken.Load())
	}
}
