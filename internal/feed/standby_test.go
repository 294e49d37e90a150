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

// machines returns what takes the desk to a working folder of that name, as if to another machine.
func (d *desk) machines() func(name string) {
	root := d.TempDir()
	return func(name string) {
		d.must(os.MkdirAll(filepath.Join(root, name), 0o700))
		d.Chdir(filepath.Join(root, name))
	}
}

func TestASingleFileFollowsItsWriterFromMachineToMachine(t *testing.T) {
	d := newDeskAt(t, pgtest.Store(t))
	goTo, want := d.machines(), ""
	for i, machine := range []string{"a", "b", "a", "c", "b"} {
		goTo(machine)
		object := `{"n":` + strings.Repeat("1", i+1) + "}"
		d.emit(object)
		want += object + "\n"
		if i == 1 {
			d.mustCrash("out.jsonl#meta=false", 2)
			continue
		}
		d.must(d.write("out.jsonl#meta=false", "out.parquet", "out.db"))
		d.want("out.jsonl", want)
		db, err := sqlite3.Open("out.db")
		d.must(err)
		if got := d.query(db, "SELECT count(*) FROM items"); got != strconv.Itoa(i+1) {
			t.Errorf("on %s the table has %s", machine, got)
		}
		d.must(db.Close())
	}
	goTo("d")
	d.put("out.jsonl", "mine\n")
	if !errors.Is(d.write("out.jsonl#meta=false"), errForeign) {
		t.Error("someone else's file was taken for a copy")
	}
}

func TestABatchThatIsStuckOnADeadMachineIsWrittenAgain(t *testing.T) {
	const feed = "{batch}.jsonl#meta=false"
	d := newDeskAt(t, pgtest.Store(t))
	goTo := d.machines()
	goTo("a")
	d.emit(`{"n":1}`)
	s, err := open(d.parse(feed)[0], &d.Config)
	d.must(err)
	b := s.(*batches)
	b.place = unpublished{b.place}
	if err := s.advance(1, true); !errors.Is(err, errDied) {
		t.Fatal(err)
	}
	s.release()
	goTo("b")
	d.must(d.write(feed))
	d.want("000001.jsonl", `{"n":1}`+"\n")
}

// unpublished is a place whose writer dies just before it publishes.
type unpublished struct{ place }

func (unpublished) publish(string) error { return errDied }

func TestAFrozenWriterKeepsOnlyItsSingleFile(t *testing.T) {
	const batched, single = "{batch}.jsonl#meta=false", "out.jsonl#meta=false"
	location := pgtest.Store(t)
	frozen := newDeskAt(t, location)
	frozen.emit(`{"n":1}`)
	var sinks []sink
	for _, spec := range frozen.parse(batched, single) {
		s, _, err := take(spec, &frozen.Config)
		frozen.must(err)
		sinks = append(sinks, s)
	}
	dir, _ := os.Getwd()
	d := newDeskAt(t, location)
	t.Chdir(dir)
	d.pages = 1
	pgtest.Shared(t).Rows(t, "DELETE FROM "+location[strings.LastIndex(location, "=")+1:]+".leases")
	d.emit(`{"n":2}`)
	d.must(d.write(batched))
	if err := d.write(single); !errors.Is(err, errStillHeld) {
		t.Errorf("the file that is held: %v", err)
	}
	d.must(os.Remove("000001.jsonl")) // its reader has had it
	for _, s := range sinks {
		if err := s.advance(1, true); !errors.Is(err, crawl.ErrLeaseLost) {
			t.Errorf("it woke, and %v", err)
		}
		s.release()
	}
	d.must(d.write(batched, single))
	d.want("out.jsonl", `{"n":1}`+"\n"+`{"n":2}`+"\n")
	if entries, _ := os.ReadDir("."); len(entries) != 1 {
		t.Errorf("the folder has %v", entries)
	}
}
