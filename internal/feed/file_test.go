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
	fx := newFixture(t)
	fx.emit(`{"z":9007199254740993,"a":{"b":[1,null]},"s":"x,\"y\"\nz","none":null}`)
	fx.must(fx.runFeeds("new/out.jsonl", "out.CSV"))
	fx.wantFile("new/out.jsonl", `{"z":9007199254740993,"a":{"b":[1,null]},"s":"x,\"y\"\nz","none":null,"_type":"t","_key":"1.0",`+
		`"_url":"http://a.test/1","_window":"1","_observed_at":"2001-09-09T01:46:40.000Z","_revision":1,"_version":"1"}`+"\n")
	fx.wantFile("out.CSV", "z,a,s,none,_type,_key,_url,_window,_observed_at,_revision,_version\n"+
		`9007199254740993,"{""b"":[1,null]}","x,""y""`+"\n"+`z",,t,1.0,http://a.test/1,1,2001-09-09T01:46:40.000Z,1,1`+"\n")
}

func TestFormulasStayText(t *testing.T) {
	fx := newFixture(t)
	fx.emit(`{"=h":"=1+1"}`, `{"=h":"@x"}`, `{"=h":" -A1"}`, `{"=h":"+49 30 1234"}`,
		`{"=h":"-1.5e3"}`, `{"=h":-2}`, `{"=h":"a;=b"}`, `{"=h":""}`)
	fx.must(fx.runFeeds("a.csv#meta=false", "b.csv#meta=false#raw=true"))
	fx.wantFile("a.csv", "'=h\n'=1+1\n'@x\n' -A1\n+49 30 1234\n-1.5e3\n-2\n\"a;=b\"\n\"\"\n")
	fx.wantFile("b.csv", strings.ReplaceAll(fx.readFile("a.csv"), "'", ""))
}

func TestACrashAtEverySaveWithATornTail(t *testing.T) {
	const spec = "out.csv#meta=false"
	for saves, crashed := 0, true; crashed; saves++ {
		fx := newFixture(t)
		tear := func() {
			if feeds, _ := loadProgress(fx.store); len(feeds) > 0 && feeds[0].Intent != "" {
				content, _ := os.ReadFile("out.csv")
				fx.writeFile("out.csv", string(content)+"\"torn\x00\nrow")
			}
		}
		fx.emit(`{"a":"1\n1"}`)
		fx.crash(spec, saves)
		tear()
		fx.must(fx.runFeeds(spec))
		fx.emit(`{"a":2}`, `{"late":3,"a":3}`)
		crashed = fx.crash(spec, saves)
		if saves == 0 && !crashed {
			t.Fatal("no crash was tried")
		}
		tear()
		fx.must(fx.runFeeds(spec))
		fx.wantFile("out.csv", "a,late\n\"1\n1\",\n2,\n3,3\n")
	}
}

func TestSomeoneElsesFileIsLeftAlone(t *testing.T) {
	const spec, ours = "out.jsonl#meta=false", "{\"a\":1}\n"
	for name, c := range map[string]struct {
		before  func(*fixture)
		content string
	}{
		"never ours":      {func(*fixture) {}, ours},
		"appended to":     {func(fx *fixture) { fx.must(fx.runFeeds(spec)) }, ours + "mine\n"},
		"edited":          {func(fx *fixture) { fx.must(fx.runFeeds(spec)) }, "{\"a\":2}\n"},
		"shortened":       {func(fx *fixture) { fx.must(fx.runFeeds(spec)) }, "{"},
		"edited, crashed": {func(fx *fixture) { fx.mustCrash(spec, 2) }, "{\"a\":2}\n"},
		"replaced early":  {func(fx *fixture) { fx.mustCrash(spec, 1) }, "mine\n"},
		"another's crash": {func(fx *fixture) { fx.mustCrash("other.jsonl#meta=false", 1) }, "mine"},
		"other options":   {func(fx *fixture) { fx.must(fx.runFeeds("out.jsonl")) }, "{\"a\":1,\"_type\":\"t\"}\n"},
	} {
		fx := newFixture(t)
		fx.emit(`{"a":1}`)
		c.before(fx)
		fx.writeFile("out.jsonl", c.content)
		if err := fx.runFeeds(spec); err == nil || !strings.Contains(err.Error(), "--overwrite") || fx.readFile("out.jsonl") != c.content {
			t.Errorf("%s: got %v", name, err)
		}
		fx.Overwrite = true
		fx.must(fx.runFeeds(spec))
		fx.wantFile("out.jsonl", ours)
	}
}

func TestAFeedIsKnownByItsContent(t *testing.T) {
	fx := newFixture(t)
	fx.emit(`{"a":1}`)
	fx.must(fx.runFeeds("a.csv#meta=false", "gone.csv#meta=false"))
	fx.must(errors.Join(os.Rename("a.csv", "moved.csv"), os.Remove("gone.csv")))
	fx.writeFile("copy.csv", fx.readFile("moved.csv"))
	fx.writeFile("empty.csv", "")
	fx.emit(`{"a":2}`)
	absolute, _ := filepath.Abs("copy.csv")
	for _, name := range []string{"moved.csv", absolute, "gone.csv", "empty.csv"} {
		fx.must(fx.runFeeds(name + "#meta=false"))
		fx.wantFile(name, "a\n1\n2\n")
	}
	fx.writeFile("copy.csv", "a\n1\n3\n")
	if !fx.hasProblem() {
		t.Error("verify missed an edit")
	}
}

func TestOneWriterToAFile(t *testing.T) {
	fx := newFixture(t)
	for _, name := range []string{"out.csv", "out.parquet", "out-{batch}.csv"} {
		if err := fx.runFeeds(name, "./"+name); err == nil || !strings.Contains(err.Error(), "two feeds") {
			t.Errorf("%s twice in a run: %v", name, err)
		}
		first, err := Open(fx.parse(name), &fx.Config)
		fx.must(err)
		if err := fx.runFeeds(name); !errors.Is(err, errLocked) {
			t.Errorf("%s in two runs: %v", name, err)
		}
		fx.must(first.Close())
	}
}

func TestAFinishedFileIsNotTouched(t *testing.T) {
	fx := newFixture(t)
	fx.emit(`{"a":1}`)
	long := time.Unix(1e9, 0)
	for _, name := range []string{"out.json", "out.parquet"} {
		fx.must(errors.Join(fx.runFeeds(name), os.Chtimes(name, long, long), fx.runFeeds(name)))
		if info, _ := os.Stat(name); !info.ModTime().Equal(long) {
			t.Errorf("%s was written again", name)
		}
	}
}

func TestVerifySaysWhatIsBehind(t *testing.T) {
	fx := newFixture(t)
	fx.must(fx.runFeeds("out.xml.zst"))
	fx.emit(`{"a":1}`)
	findings, err := Verify(&fx.Config)
	if err != nil || findings[0].Verdict != Behind || !strings.Contains(findings[0].Text, "1 behind") {
		t.Errorf("%v, %v", findings, err)
	}
}

func TestAForeignFileIsNotTakenForATornWrite(t *testing.T) {
	fx := newFixture(t)
	fx.emit(`{"a":1}`)
	fx.must(fx.runFeeds("theirs.csv.gz"))
	for name, content := range map[string]string{
		"a.jsonl.gz": fx.readFile("theirs.csv.gz"), "b.jsonl.gz": "plain text", "a.json": `{"my":"own"}`,
	} {
		fx.mustCrash(name, 1)
		fx.writeFile(name, content)
		if !errors.Is(fx.runFeeds(name), errForeign) || fx.readFile(name) != content {
			t.Errorf("%s was taken", name)
		}
	}
}
