package feed

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/engine"
	"github.com/dogged-crawler/dogged/internal/store/sqlite"
)

// desk is a real store in a scratch working folder.
type desk struct {
	*testing.T
	Config
	store *sqlite.Crawl
	pages int
}

func newDesk(t *testing.T) *desk {
	t.Helper()
	t.Chdir(t.TempDir())
	d := &desk{T: t, Config: Config{Home: ".dogged"}}
	var err error
	d.store, err = sqlite.Folder(d.Home).Own("c")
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
	_, err := d.store.Begin(&crawl.Start{Now: now, Version: "1", Seeds: []*crawl.Request{seed}})
	d.must(err)
	tickets, err := d.store.Tickets(seed.Host, 1)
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

// write is a whole run of the feeds.
func (d *desk) write(texts ...string) error {
	d.Helper()
	var specs []Spec
	for _, text := range texts {
		spec, err := Parse(text)
		d.must(err)
		specs = append(specs, spec)
	}
	set, err := Open(specs, &d.Config)
	if err != nil {
		return err
	}
	set.Start(func() {})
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
	return slices.ContainsFunc(findings, func(f Finding) bool { return f.Problem })
}

// mortal is a store whose process dies just before its nth save.
type mortal struct {
	Store
	saves int
}

var errDied = errors.New("died")

func (m *mortal) SaveFeed(f *crawl.Feed) error {
	if m.saves--; m.saves < 0 {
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

func TestARecord(t *testing.T) {
	d := newDesk(t)
	d.emit(`{"z":9007199254740993,"a":{"b":[1,null]},"s":"x,\"y\"\nz","none":null}`)
	d.must(d.write("new/out.jsonl", "out.CSV"))
	d.want("new/out.jsonl", `{"z":9007199254740993,"a":{"b":[1,null]},"s":"x,\"y\"\nz","none":null,"_type":"t","_key":"1.0",`+
		`"_url":"http://a.test/1","_window":"1","_observed_at":"2001-09-09T01:46:40.000Z","_revision":1,"_version":"1"}`+"\n")
	d.want("out.CSV", "z,a,s,none,_type,_key,_url,_window,_observed_at,_revision,_version\n"+
		`9007199254740993,"{""b"":[1,null]}","x,""y""`+"\n"+`z",,t,1.0,http://a.test/1,1,2001-09-09T01:46:40.000Z,1,1`+"\n")
}

func TestFormulasStayText(t *testing.T) {
	d := newDesk(t)
	d.emit(`{"=h":"=1+1"}`, `{"=h":"@x"}`, `{"=h":" -A1"}`, `{"=h":"+49 30 1234"}`, `{"=h":"-1.5e3"}`, `{"=h":-2}`, `{"=h":"a;=b"}`, `{"=h":""}`)
	d.must(d.write("a.csv#meta=false", "b.csv#meta=false#raw=true"))
	d.want("a.csv", "'=h\n'=1+1\n'@x\n' -A1\n+49 30 1234\n-1.5e3\n-2\n\"a;=b\"\n\"\"\n")
	d.want("b.csv", strings.ReplaceAll(d.read("a.csv"), "'", ""))
}

func TestACrashAtEverySaveWithATornTail(t *testing.T) {
	const spec = "out.csv#meta=false"
	for saves, died := 0, true; died; saves++ {
		d := newDesk(t)
		tear := func() {
			if feeds, _ := d.store.Feeds(); len(feeds) > 0 && feeds[0].Intent != crawl.NoIntent {
				content, _ := os.ReadFile("out.csv")
				d.put("out.csv", string(content)+"\"torn\x00\nrow")
			}
		}
		d.emit(`{"a":"1\n1"}`)
		d.crash(spec, saves)
		tear()
		d.must(d.write(spec))
		d.emit(`{"a":2}`, `{"late":3,"a":3}`)
		died = d.crash(spec, saves)
		tear()
		d.must(d.write(spec))
		d.want("out.csv", "a,late\n\"1\n1\",\n2,\n3,3\n")
	}
}

func TestSomeoneElsesFileIsLeftAlone(t *testing.T) {
	const spec, ours = "out.jsonl#meta=false", "{\"a\":1}\n"
	for name, c := range map[string]struct {
		before  func(*desk)
		content string
	}{
		"never ours":      {func(*desk) {}, ours},
		"appended to":     {func(d *desk) { d.must(d.write(spec)) }, ours + "mine\n"},
		"edited":          {func(d *desk) { d.must(d.write(spec)) }, "{\"a\":2}\n"},
		"shortened":       {func(d *desk) { d.must(d.write(spec)) }, "{"},
		"edited, crashed": {func(d *desk) { d.crash(spec, 2) }, "{\"a\":2}\n"},
		"replaced early":  {func(d *desk) { d.crash(spec, 1) }, "mine\n"},
		"another's crash": {func(d *desk) { d.crash("other.jsonl#meta=false", 1) }, "mine"},
		"other options":   {func(d *desk) { d.must(d.write("out.jsonl")) }, "{\"a\":1,\"_type\":\"t\"}\n"},
	} {
		d := newDesk(t)
		d.emit(`{"a":1}`)
		c.before(d)
		d.put("out.jsonl", c.content)
		if err := d.write(spec); err == nil || !strings.Contains(err.Error(), "--overwrite") || d.read("out.jsonl") != c.content {
			t.Errorf("%s: got %v", name, err)
		}
		d.Overwrite = true
		d.must(d.write(spec))
		d.want("out.jsonl", ours)
	}
}

func TestAFeedIsKnownByItsContent(t *testing.T) {
	d := newDesk(t)
	d.emit(`{"a":1}`)
	d.must(d.write("a.csv#meta=false", "gone.csv#meta=false"))
	d.must(errors.Join(os.Rename("a.csv", "moved.csv"), os.Remove("gone.csv")))
	d.put("copy.csv", d.read("moved.csv"))
	d.put("empty.csv", "")
	d.emit(`{"a":2}`)
	absolute, _ := filepath.Abs("copy.csv")
	for _, name := range []string{"moved.csv", absolute, "gone.csv", "empty.csv"} {
		d.must(d.write(name + "#meta=false"))
		d.want(name, "a\n1\n2\n")
	}
	if d.put("copy.csv", "a\n1\n3\n"); !d.hasProblem() {
		t.Error("verify missed an edit")
	}
}

func TestOneWriterToAFile(t *testing.T) {
	d := newDesk(t)
	d.Fields = []string{"a"}
	if err := d.write("out.csv#meta=false", "./out.csv#meta=false"); err == nil || !strings.Contains(err.Error(), "another feed") {
		t.Errorf("got %v", err)
	}
	d.want("out.csv", "a\n")
}

func TestSpecs(t *testing.T) {
	for text, want := range map[string]string{
		"a#1.jsonl": "", "x#a.b=c.csv": "", "out#format=csv": "", "out.xlsx": "no known format",
		"a.csv#mta=false": `did you mean "meta"`, "a.csv#meta=nope": "true or false",
	} {
		if _, err := Parse(text); (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v", text, err)
		}
	}
}
