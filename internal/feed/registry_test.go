package feed

import (
	"bytes"
	"io"
	"mime"
	"os"
	"strings"
	"testing"

	"github.com/dogged-crawler/dogged/internal/feed/format"
)

// TestEveryFormat checks what feeds rely on in each entry of the registry, so a format is tested by being registered.
// The exact bytes of each format are checked in format_test.go and file_test.go.
func TestEveryFormat(t *testing.T) {
	docs, err := os.ReadFile("../../docs/feeds.md")
	if err != nil {
		t.Fatal(err)
	}
	names := map[string]bool{sqliteFormat: true, postgresFormat: true}
	for _, f := range format.All() {
		t.Run(f.Name, func(t *testing.T) {
			if names[f.Name] || len(f.Extensions) == 0 || f.Appendable() == f.WholeOnly() {
				t.Fatal("an entry needs a name of its own, an extension, and exactly one way to be written")
			}
			names[f.Name] = true
			if _, _, err := mime.ParseMediaType(f.ContentType); err != nil {
				t.Errorf("content type %q: %v", f.ContentType, err)
			}
			wantFormat(t, "out#format="+f.Name, f)
			for _, extension := range f.Extensions {
				wantFormat(t, "out"+extension, f)
				if !bytes.Contains(docs, []byte("`"+extension+"`")) {
					t.Errorf("docs/feeds.md does not mention `%s`", extension)
				}
			}
			want := checkResumes(t, f.Extensions[0])
			checkOtherTargets(t, f, want)
		})
	}
}

func wantFormat(t *testing.T, text string, want format.Format) {
	t.Helper()
	if spec, err := Parse(text); err != nil || spec.output.Format != want.Name {
		t.Errorf("%s has the format %q: %v", text, spec.output.Format, err)
	}
}

// samplePages has the items of two pages. The second page brings a new field, and a new type for an old field.
var samplePages = [][]string{
	{`{"n":9007199254740993,"text":"a,\"b\"\n<é>"}`, `{"n":null}`},
	{`{"n":0.5,"late":{"list":[1,true]}}`},
}

// checkResumes checks that a file gets the same bytes from several runs, which may crash at any save, as from one run.
// It returns those bytes.
func checkResumes(t *testing.T, extension string) (want string) {
	resumed, atOnce := "resumed"+extension, "at-once"+extension
	for saves, crashed := 0, true; crashed; saves++ {
		fx := newFixture(t)
		fx.must(fx.runFeeds(resumed)) // a feed with no records is a document too
		crashed = false
		for _, page := range samplePages {
			before := fx.readFile(resumed)
			fx.emit(page...)
			crashed = fx.crash(resumed, saves) || crashed
			fx.must(fx.runFeeds(resumed))
			if fx.readFile(resumed) == before {
				t.Fatalf("%s did not change with the records %s", resumed, page)
			}
		}
		fx.must(fx.runFeeds(atOnce))
		want = fx.readFile(atOnce)
		fx.wantFile(resumed, want)
	}
	return want
}

// checkOtherTargets checks that a batch holds the same document as a single file. So must standard output and a
// compressed file if the format is appendable; if it is not, both must be rejected.
func checkOtherTargets(t *testing.T, f format.Format, want string) {
	fx, extension := newFixture(t), f.Extensions[0]
	for _, page := range samplePages {
		fx.emit(page...)
	}
	fx.must(fx.runFeeds("{batch}" + extension))
	fx.wantFile("000001"+extension, want)

	var printed strings.Builder
	fx.Stdout = &printed
	for _, text := range []string{"-#format=" + f.Name, "out" + extension + ".gz", "out" + extension + ".zst"} {
		spec, err := Parse(text)
		if f.WholeOnly() {
			if err == nil || !strings.Contains(err.Error(), "text formats") {
				t.Errorf("%s: got %v", text, err)
			}
			continue
		}
		fx.must(fx.runFeeds(text))
		got := printed.String()
		if spec.kind == toFile {
			content, err := spec.output.decompress(strings.NewReader(fx.readFile(text)))
			fx.must(err)
			data, err := io.ReadAll(content)
			fx.must(err)
			fx.must(content.Close())
			got = string(data)
		}
		if got != want {
			t.Errorf("%s holds\n%s\nwant\n%s", text, got, want)
		}
	}
}
