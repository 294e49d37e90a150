//go:build unix

package main

import (
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/dogged-crawler/dogged/internal/testkit/need"
	"github.com/dogged-crawler/dogged/internal/testkit/testsite"
)

// docBlock returns the first fenced code block in the given language after a heading of a document.
func (u user) docBlock(document, heading, language string) string {
	u.Helper()
	text, err := os.ReadFile(root + "/" + document)
	u.must(err)
	match := regexp.MustCompile("(?s)\n#+ " + heading + "\n.*?```" + language + "\n(.*?)```").FindSubmatch(text)
	if match == nil {
		u.Fatalf("%s has no %s block under %q", document, language, heading)
	}
	return string(match[1])
}

// shell runs a script with the built programs first on its PATH, and returns what it printed.
func (u user) shell(script string) string {
	u.Helper()
	shell := exec.CommandContext(u.Context(), "sh", "-c", script)
	shell.Dir, shell.Env = u.dir, []string{"PATH=" + bin + ":" + os.Getenv("PATH")}
	output, err := shell.CombinedOutput()
	if err != nil {
		u.Fatalf("%v:\n%s", err, output)
	}
	return string(output)
}

func TestTheREADMEDemonstration(t *testing.T) {
	u := newUser(t)
	u.must(os.Symlink(root+"/examples", u.dir+"/examples"))
	// The script's first line starts a site on a fixed port. The test skips that line and starts its own site instead.
	site := u.site(testsite.Config{Suppliers: 2000, Latency: 20 * time.Millisecond})
	_, script, _ := strings.Cut(u.docBlock("README.md", "Kill it", "sh"), "\n")
	output := u.shell(strings.ReplaceAll(script, "suppliers.yaml", "suppliers.yaml --name suppliers -a url="+site.URL()))
	u.wantText(output, "was interrupted", "holds its 2000 records, each once")
	u.wantDistinct("suppliers.jsonl", "id", 2000)
}

func TestTheSpidersInTheDocs(t *testing.T) {
	t.Parallel()
	for document, heading := range map[string]string{"README.md": "Write a spider", "docs/spiders.md": "The keys"} {
		u := newUser(t)
		site := u.site(testsite.Config{Suppliers: 20})
		spider := strings.ReplaceAll(u.docBlock(document, heading, "yaml"), "http://127.0.0.1:8000/", site.URL())
		u.write("s.yaml", spider)
		u.run(0, "dogged", "crawl", "s.yaml", "-o", "out.jsonl", "--delay", "0")
		u.wantDistinct("out.jsonl", "id", 20)
	}
}

func TestTheTutorial(t *testing.T) {
	t.Parallel()
	need.Program(t, "curl")
	u := newUser(t)
	site := u.site(testsite.Config{Suppliers: 600})
	text, err := os.ReadFile(root + "/docs/tutorial.md")
	u.must(err)
	script := "set -e\n"
	for _, block := range regexp.MustCompile("(?s)```(sh|yaml)\n(.*?)```").FindAllStringSubmatch(string(text), -1) {
		if block[1] == "yaml" {
			block[2] = "cat >suppliers.yaml <<'END'\n" + block[2] + "END\n"
		}
		script += strings.ReplaceAll(block[2], "http://127.0.0.1:8000/", site.URL())
	}
	u.wantText(u.shell(script), "Matched nothing:\n  .tel", "600 items new or revised", "Unchanged, and taken from the cache: 540 pages")
	changes := strings.Count(string(u.read("changes.csv")), ",changed")
	if changes != 60 || strings.Count(string(u.read("suppliers.csv")), "\n") != 1+3*600 {
		t.Errorf("%d changes", changes)
	}
}

func TestTheCheckConfigInTheDocs(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.write("dogged-check.yaml", u.docBlock("docs/check.md", "The config file", "yaml"))
	u.write("a.md", "https://www.linkedin.com/in/x")
	u.wantText(u.run(0, "dogged", "check", "a.md", "--offline", "-v"), "it matches an ignore pattern")
}
