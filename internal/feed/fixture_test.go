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

// fixture is a real store in a temporary working folder, with helpers to add items and run feeds.
type fixture struct {
	*testing.T
	Config
	store *store.Crawl
	pages int
}

func newFixture(t *testing.T) *fixture {
	t.Helper()
	return newFixtureAt(t, ".dogged")
}

func newFixtureAt(t *testing.T, location string) *fixture {
	t.Helper()
	t.Chdir(t.TempDir())
	fx := &fixture{T: t, Config: Config{Log: slog.New(slog.DiscardHandler)}}
	at, err := store.Locate(location)
	fx.must(err)
	fx.Home = at.Home()
	fx.store, err = at.OpenForRun("c", store.Options{})
	fx.must(err)
	t.Cleanup(func() { fx.must(fx.store.Close()) })
	fx.Store = fx.store
	return fx
}

func (fx *fixture) must(err error) {
	fx.Helper()
	if err != nil {
		fx.Fatal(err)
	}
}

// emit commits a page with an item for each object.
func (fx *fixture) emit(objects ...string) {
	fx.Helper()
	fx.pages++
	now, seed := time.Unix(1e9, 0), &crawl.Request{URL: fmt.Sprint("http://a.test/", fx.pages)}
	engine.Identify(seed, nil)
	_, err := fx.store.Begin(&crawl.RunSpec{Now: now, Version: "1", Seeds: []*crawl.Request{seed}})
	fx.must(err)
	_, err = fx.store.Commit(&crawl.Batch{Now: now}) // an empty commit makes the run take the seed's host
	fx.must(err)
	entries, err := fx.store.QueueEntries(seed.Host, 1)
	fx.must(err)
	receipt, err := fx.store.Commit(&crawl.Batch{Now: now, Claims: []int64{entries[0].ID}})
	fx.must(err)
	outcome := &crawl.Outcome{Request: receipt.Claimed[entries[0].ID]}
	outcome.Request.State = crawl.Done
	for i, object := range objects {
		outcome.Items = append(outcome.Items, crawl.Item{Type: "t", Key: fmt.Sprint(fx.pages, ".", i), Fields: []byte(object)})
	}
	_, err = fx.store.Commit(&crawl.Batch{Now: now, Outcomes: []*crawl.Outcome{outcome}})
	fx.must(err)
}

func (fx *fixture) parse(texts ...string) (specs []Spec) {
	fx.Helper()
	for _, text := range texts {
		spec, err := Parse(text)
		fx.must(err)
		specs = append(specs, spec.forWindow("c", "1"))
	}
	return specs
}

// runFeeds opens the feeds and closes them again, as a whole run does.
func (fx *fixture) runFeeds(texts ...string) error {
	fx.Helper()
	set, err := Open(fx.parse(texts...), &fx.Config)
	if err != nil {
		return err
	}
	return set.Close()
}

func (fx *fixture) readFile(path string) string {
	fx.Helper()
	data, err := os.ReadFile(path)
	fx.must(err)
	return string(data)
}

func (fx *fixture) writeFile(path, content string) {
	fx.must(os.WriteFile(path, []byte(content), 0o600))
}

func (fx *fixture) wantFile(path, want string) {
	fx.Helper()
	if got := fx.readFile(path); got != want {
		fx.Errorf("%s holds\n%s\nwant\n%s", path, got, want)
	}
	if fx.hasProblem() {
		fx.Error("verify finds a problem")
	}
}

func (fx *fixture) hasProblem() bool {
	fx.Helper()
	findings, err := Verify(&fx.Config)
	fx.must(err)
	return slices.ContainsFunc(findings, func(f Finding) bool { return f.Verdict == Problem })
}

// crashingStore simulates a crash: it allows the given number of saves, and fails every save after that.
type crashingStore struct {
	Store
	saves int
}

var errCrashed = errors.New("died")

func (m *crashingStore) SaveFeed(f *crawl.Feed) error {
	m.saves--
	if m.saves < 0 {
		return errCrashed
	}
	return m.Store.SaveFeed(f)
}

// crash runs a feed that crashes after the given number of saves. It reports false if the feed finished first.
func (fx *fixture) crash(text string, saves int) bool {
	fx.Store = &crashingStore{fx.store, saves}
	defer func() { fx.Store = fx.store }()
	return errors.Is(fx.runFeeds(text), errCrashed)
}

func (fx *fixture) mustCrash(text string, saves int) {
	fx.Helper()
	if !fx.crash(text, saves) {
		fx.Fatalf("%s was written with no more than %d saves", text, saves)
	}
}
