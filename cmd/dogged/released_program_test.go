//go:build unix

package main

import (
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/dogged-crawler/dogged/internal/testkit/testsite"
)

// firstRelease is the commit of release 0.1.0.
const firstRelease = "f733c9c"

var withFirstRelease = flag.Bool("first-release", false, "build release 0.1.0, and run it beside this one")

// buildFirstRelease builds that release's dogged and its example in Go, and returns their folder as a path from bin.
func buildFirstRelease(t *testing.T) string {
	source, folder := t.TempDir(), "0.1.0"
	build := exec.CommandContext(t.Context(), "sh", "-ec",
		`git -C "$0" archive "$1" | tar -x; go build -o "$2/" ./cmd/dogged ./examples/suppliers`, root, firstRelease, filepath.Join(bin, folder))
	build.Dir, build.Env = source, append(os.Environ(), "CGO_ENABLED=0")
	if output, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	return folder
}

func TestProgramsOfTheFirstReleaseGoOnWorking(t *testing.T) {
	if !*withFirstRelease {
		t.Skip("it runs with -first-release, since it needs the repository's history and a minute to build")
	}
	t.Parallel()
	old := buildFirstRelease(t)
	onBothStores(t, func(u user) {
		gate := &responseGate{}
		site := u.site(testsite.Config{Suppliers: 300, Paragraphs: 1, OnResponse: gate.onResponse})
		oldCrawl := []string{old + "/suppliers", "crawl", "-a", "url=" + site.URL(), "--name", "kept", "-o", "out.jsonl"}
		gate.killAfter(100, u, oldCrawl...)

		// The server migrates what it needs. The old program still has its own crawls, as a job and by itself.
		s := u.serve()
		s.run(0, "dogged", "deploy", filepath.Join(bin, old, "suppliers"), "--project", "old")
		s.schedule("old", "suppliers", "--id", "job", "-a", "url="+site.URL())
		s.wantItems(s.wantOutcome("job", "succeeded", ""), 300)
		gate.killAfter(100, u, oldCrawl...)

		// Once a newer program has run a crawl, the old one would misread it, and so cannot open it.
		u.run(0, append([]string{"suppliers"}, oldCrawl[1:]...)...)
		u.wantDistinct("out.jsonl", "id", 300)
		u.run(0, "dogged", "verify", "kept")
		u.wantText(u.run(0, "dogged", "list"), "kept")
		u.wantText(u.run(1, oldCrawl...), "newer dogged")
		if p := u.start(old+"/dogged", "export", "kept", "-o", "-"); p.wait() == 0 {
			u.Errorf("0.1.0 exported a newer crawl:\n%.300s", &p.stdout)
		}
		s.kill()
		u.run(1, old+"/dogged", "serve", "--listen", "127.0.0.1:0")
	})
}
