package feed

import (
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/ncruces/go-sqlite3"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/testkit/pgtest"
)

func TestMain(m *testing.M) {
	defer pgtest.Done()
	m.Run()
}

// machines returns a function that changes to the working folder of the named machine. Each machine is simulated by a
// folder.
func (fx *fixture) machines() func(name string) {
	root := fx.TempDir()
	return func(name string) {
		fx.must(os.MkdirAll(filepath.Join(root, name), 0o700))
		fx.Chdir(filepath.Join(root, name))
	}
}

func TestASingleFileFollowsItsWriterFromMachineToMachine(t *testing.T) {
	fx := newFixtureAt(t, pgtest.Store(t))
	goTo, want := fx.machines(), ""
	for i, machine := range []string{"a", "b", "a", "c", "b"} {
		goTo(machine)
		object := `{"n":` + strings.Repeat("1", i+1) + "}"
		fx.emit(object)
		want += object + "\n"
		if i == 1 {
			fx.mustCrash("out.jsonl#meta=false", 2)
			continue
		}
		fx.must(fx.runFeeds("out.jsonl#meta=false", "out.parquet", "out.db"))
		fx.wantFile("out.jsonl", want)
		db, err := sqlite3.Open("out.db")
		fx.must(err)
		if got := fx.query(db, "SELECT count(*) FROM items"); got != strconv.Itoa(i+1) {
			t.Errorf("on %s the table has %s", machine, got)
		}
		fx.must(db.Close())
	}
	goTo("d")
	fx.writeFile("out.jsonl", "mine\n")
	if !errors.Is(fx.runFeeds("out.jsonl#meta=false"), errForeign) {
		t.Error("someone else's file was taken for a copy")
	}
}

func TestABatchThatIsStuckOnADeadMachineIsWrittenAgain(t *testing.T) {
	const feed = "{batch}.jsonl#meta=false"
	fx := newFixtureAt(t, pgtest.Store(t))
	goTo := fx.machines()
	goTo("a")
	fx.emit(`{"n":1}`)
	s, err := open(fx.parse(feed)[0], &fx.Config)
	fx.must(err)
	b := s.(*batchSink)
	b.destination = crashBeforePublish{b.destination}
	if err := s.advance(1, true); !errors.Is(err, errCrashed) {
		t.Fatal(err)
	}
	s.release()
	goTo("b")
	fx.must(fx.runFeeds(feed))
	fx.wantFile("000001.jsonl", `{"n":1}`+"\n")
}

// crashBeforePublish is a destination whose writer crashes after staging a document, just before publishing it.
type crashBeforePublish struct{ destination }

func (crashBeforePublish) publish(string) error { return errCrashed }

func TestAFrozenWriterKeepsOnlyItsSingleFile(t *testing.T) {
	const batched, single = "{batch}.jsonl#meta=false", "out.jsonl#meta=false"
	location := pgtest.Store(t)
	frozen := newFixtureAt(t, location)
	frozen.emit(`{"n":1}`)
	var sinks []sink
	for _, spec := range frozen.parse(batched, single) {
		s, _, err := acquire(spec, &frozen.Config)
		frozen.must(err)
		sinks = append(sinks, s)
	}
	dir, _ := os.Getwd()
	fx := newFixtureAt(t, location)
	t.Chdir(dir)
	fx.pages = 1
	pgtest.Shared(t).Rows(t, "DELETE FROM "+location[strings.LastIndex(location, "=")+1:]+".leases")
	fx.emit(`{"n":2}`)
	fx.must(fx.runFeeds(batched))
	if err := fx.runFeeds(single); !errors.Is(err, errLockedByStalledWorker) {
		t.Errorf("the file that is held: %v", err)
	}
	fx.must(os.Remove("000001.jsonl")) // as the reader does once it has consumed the batch
	for _, s := range sinks {
		if err := s.advance(1, true); !errors.Is(err, crawl.ErrLeaseLost) {
			t.Errorf("it woke, and %v", err)
		}
		s.release()
	}
	fx.must(fx.runFeeds(batched, single))
	fx.wantFile("out.jsonl", `{"n":1}`+"\n"+`{"n":2}`+"\n")
	if entries, _ := os.ReadDir("."); len(entries) != 1 {
		t.Errorf("the folder has %v", entries)
	}
}
