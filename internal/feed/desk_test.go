package feed

import (
	"errors"
	"fmt"
	"log/slog"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/engine"
	"github.com/dogged-crawler/dogged/internal/store"
)

// desk is a real store in a scratch working folder.
type desk struct {
	*testing.T
	Config
	store *store.Crawl
	pages int
}

func newDesk(t *testing.T) *desk {
	t.Helper()
	return newDeskAt(t, ".dogged")
}

func newDeskAt(t *testing.T, location string) *desk {
	t.Helper()
	t.Chdir(t.TempDir())
	d := &desk{T: t, Config: Config{Log: slog.New(slog.DiscardHandler)}}
	at, err := store.Locate(location)
	d.must(err)
	d.Home = at.Home()
	d.store, err = at.OpenForRun("c", store.Options{})
	d.must(err)
	t.Cleanup(func() { d.must(d.store.Close()) })
	d.Store = d.store
	return d
}

func (d *desk) must(err error) {
	d.Helper()
	if err != nil {
		d.Fatal(err)
	}
}

// emit commits a page with an item for each object.
func (d *desk) emit(objects ...string) {
	d.Helper()
	d.pages++
	now, seed := time.Unix(1e9, 0), &crawl.Request{URL: fmt.Sprint("http://a.test/", d.pages)}
	engine.Identify(seed, nil)
	_, err := d.store.Begin(&crawl.RunSpec{Now: now, Version: "1", Seeds: []*crawl.Request{seed}})
	d.must(err)
	_, err = d.store.Commit(&crawl.Batch{Now: now}) // which takes up the host
	d.must(err)
	tickets, err := d.store.QueueEntries(seed.Host, 1)
	d.must(err)
	receipt, err := d.store.Commit(&crawl.Batch{Now: now, Claims: []int64{tickets[0].ID}})
	d.must(err)
	outcome := &crawl.Outcome{Request: receipt.Claimed[tickets[0].ID]}
	outcome.Request.State = crawl.Done
	for i, object := range objects {
		outcome.Items = append(outcome.Items, crawl.Item{Type: "t", Key: fmt.Sprint(d.pages, ".", i), Fields: []byte(object)})
	}
	_, err = d.store.Commit(&crawl.Batch{Now: now, Outcomes: []*crawl.Outcome{outcome}})
	d.must(err)
}

func (d *desk) parse(texts ...string) (specs []Spec) {
	d.Helper()
	for _, text := range texts {
		spec, err := Parse(text)
		d.must(err)
		specs = append(specs, spec.For("c", "1"))
	}
	return specs
}

// write is a whole run of the feeds.
func (d *desk) write(texts ...string) error {
	d.Helper()
	set, err := Open(d.parse(texts...), &d.Config)
	if err != nil {
		return err
	}
	return set.Close()
}

func (d *desk) read(path string) string {
	d.Helper()
	data, err := os.ReadFile(path)
	d.must(err)
	return string(data)
}

func (d *desk) put(path, content string) { d.must(os.WriteFile(path, []byte(content), 0o600)) }

func (d *desk) want(path, want string) {
	d.Helper()
	if got := d.read(path); got != want {
		d.Errorf("%s holds\n%s\nwant\n%s", path, got, want)
	}
	if d.hasProblem() {
		d.Error("verify finds a problem")
	}
}

func (d *desk) hasProblem() bool {
	d.Helper()
	findings, err := Verify(&d.Config)
	d.must(err)
	return slices.ContainsFunc(findings, func(f Finding) bool { return f.Verdict == Problem })
}

// mortal is a store whose process dies just before its nth save.
type mortal struct {
	Store
	saves int
}

var errDied = errors.New("died")

func (m *mortal) SaveFeed(f *crawl.Feed) error {
	m.saves--
	if m.saves < 0 {
		return errDied
	}
	return m.Store.SaveFeed(f)
}

// crash runs a feed until a save, and reports whether it got that far.
func (d *desk) crash(text string, saves int) bool {
	d.Store = &mortal{d.store, saves}
	defer func() { d.Store = d.store }()
	return errors.Is(d.write(text), errDied)
}

func (d *desk) mustCrash(text string, saves int) {
	d.Helper()
	if !d.crash(text, saves) {
		d.Fatalf("%s was written with no more than %d saves", text, saves)
	}
}
