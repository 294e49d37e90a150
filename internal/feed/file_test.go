package feed

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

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
	d.emit(`{"=h":"=1+1"}`, `{"=h":"@x"}`, `{"=h":" -A1"}`, `{"=h":"+49 30 1234"}`,
		`{"=h":"-1.5e3"}`, `{"=h":-2}`, `{"=h":"a;=b"}`, `{"=h":""}`)
	d.must(d.write("a.csv#meta=false", "b.csv#meta=false#raw=true"))
	d.want("a.csv", "'=h\n'=1+1\n'@x\n' -A1\n+49 30 1234\n-1.5e3\n-2\n\"a;=b\"\n\"\"\n")
	d.want("b.csv", strings.ReplaceAll(d.read("a.csv"), "'", ""))
}

func TestACrashAtEverySaveWithATornTail(t *testing.T) {
	const spec = "out.csv#meta=false"
	for saves, died := 0, true; died; saves++ {
		d := newDesk(t)
		tear := func() {
			if feeds, _ := loadAll(d.store); len(feeds) > 0 && feeds[0].Intent != "" {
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
		if saves == 0 && !died {
			t.Fatal("no crash was tried")
		}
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
		"edited, crashed": {func(d *desk) { d.mustCrash(spec, 2) }, "{\"a\":2}\n"},
		"replaced early":  {func(d *desk) { d.mustCrash(spec, 1) }, "mine\n"},
		"another's crash": {func(d *desk) { d.mustCrash("other.jsonl#meta=false", 1) }, "mine"},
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
	d.put("copy.csv", "a\n1\n3\n")
	if !d.hasProblem() {
		t.Error("verify missed an edit")
	}
}

func TestOneWriterToAFile(t *testing.T) {
	d := newDesk(t)
	for _, name := range []string{"out.csv", "out.parquet", "out-{batch}.csv"} {
		if err := d.write(name, "./"+name); err == nil || !strings.Contains(err.Error(), "two feeds") {
			t.Errorf("%s twice in a run: %v", name, err)
		}
		first, err := Open(d.parse(name), &d.Config)
		d.must(err)
		if err := d.write(name); !errors.Is(err, errBusy) {
			t.Errorf("%s in two runs: %v", name, err)
		}
		d.must(first.Close())
	}
}

func TestAFinishedFileIsNotTouched(t *testing.T) {
	d := newDesk(t)
	d.emit(`{"a":1}`)
	long := time.Unix(1e9, 0)
	for _, name := range []string{"out.json", "out.parquet"} {
		d.must(errors.Join(d.write(name), os.Chtimes(name, long, long), d.write(name)))
		if info, _ := os.Stat(name); !info.ModTime().Equal(long) {
			t.Errorf("%s was written again", name)
		}
	}
}

func TestVerifySaysWhatIsBehind(t *testing.T) {
	d := newDesk(t)
	d.must(d.write("out.xml.zst"))
	d.emit(`{"a":1}`)
	findings, err := Verify(&d.Config)
	if err != nil || findings[0].Verdict != Behind || !strings.Contains(findings[0].Text, "1 behind") {
		t.Errorf("%v, %v", findings, err)
	}
}

func TestAFileIsNoDebris(t *testing.T) {
	d := newDesk(t)
	d.emit(`{"a":1}`)
	d.must(d.write("theirs.csv.gz"))
	for name, content := range map[string]string{
		"a.jsonl.gz": d.read("theirs.csv.gz"), "b.jsonl.gz": "plain text", "a.json": `{"my":"own"}`,
	} {
		d.mustCrash(name, 1)
		d.put(name, content)
		if !errors.Is(d.write(name), errForeign) || d.read(name) != content {
			t.Errorf("%s was taken", name)
		}
	}
}
