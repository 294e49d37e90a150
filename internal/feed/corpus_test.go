package feed

import (
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"github.com/goccy/go-yaml"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/text/rawjson"
)

func TestPageNames(t *testing.T) {
	for path, want := range map[string]string{
		"/":                        "index.md",
		"/Docs/":                   "docs/index.md",
		"/docs/v1.2/Intro.HTML":    "docs/v1.2/intro.md",
		"/wiki.php?id=a:b&rev=2":   "wiki-id=a-b-rev=2.md",
		"/caf%C3%A9/cafe%CC%81":    "café/café.md",
		"//a.md/..%2f..%5c.git/-r": "a.md_/git/r.md",
		"/CON/aux.txt/%00%ff.":     "con_/aux_.txt/_.md",
	} {
		if got, _ := newPageNames("c/{path}.md").of("http://h"+path, "1"); filepath.ToSlash(got) != want {
			t.Errorf("%s is %s, want %s", path, got, want)
		}
	}
	if plain, unique := newPageNames("{host}/{path}.txt").of("http://h.test:8/a", "1"); plain != "h.test-8/a.txt" || unique != "h.test-8/a~1.txt" {
		t.Errorf("got %s and %s", plain, unique)
	}
}

func TestEveryPageNameIsSafe(t *testing.T) {
	pieces := strings.Fields(`/ / . .. %2e %2f %5c \ %00 %20 %ff %C3%A9 ? : * < ~ - a A con NUL lpt1 .md .html ` + strings.Repeat("%E6%97%A5", 40))
	safe := regexp.MustCompile(`^[^-. ]([^\x00-\x20<>:"\\|?*A-Z]*[^. ])?$`)
	random := rand.New(rand.NewPCG(1, 2))
	for range 5000 {
		url := "http://h/"
		for range random.IntN(20) {
			url += pieces[random.IntN(len(pieces))]
		}
		_, name := newPageNames("{path}.md").of(url, "0123456789ab")
		for part := range strings.SplitSeq(filepath.ToSlash(name), "/") {
			if !safe.MatchString(part) || windowsDevice.MatchString(part) || len(name) > 200 || !filepath.IsLocal(name) {
				t.Fatalf("%s is %q", url, name)
			}
		}
	}
}

func TestFrontMatterIsReadBackAsItWas(t *testing.T) {
	want := map[string]any{
		"title": "a: \"b\"\n---\n_dogged: # \u0085\u2028\x7f\x01\\", "no": "no", "a: b": []any{"1", map[string]any{"c": nil}}, "_dogged": "x",
	}
	fields, _ := rawjson.Marshal(want)
	r := &crawl.Record{Item: crawl.Item{Fields: fmt.Appendf(nil, `{"content":"text",%s`, fields[1:])}}
	file, _ := outputOptions{NoMeta: true}.pageFile(r)
	head, body, _ := strings.Cut(stampLine.ReplaceAllString(string(file), "\n"), "\n---\n")
	var got map[string]any
	if err := yaml.Unmarshal([]byte(head), &got); err != nil || !reflect.DeepEqual(got, want) || body != "\ntext\n" {
		t.Errorf("%v: %q\n%s", err, got, file)
	}
}
