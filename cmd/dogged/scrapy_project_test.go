//go:build unix

package main

import (
	"os"
	"os/exec"
	"slices"
	"strings"

	"github.com/dogged-crawler/dogged/internal/testkit/need"
)

// python runs a Python that has Scrapy, and returns its standard output.
func (u user) python(args ...string) string {
	u.Helper()
	command := exec.CommandContext(u.Context(), need.Python(u, "scrapy, PIL"), args...)
	var log strings.Builder
	command.Dir, command.Env, command.Stderr = u.dir, u.env, &log
	output, err := command.Output()
	if err != nil {
		u.Fatalf("python %v: %v\n%s", args, err, &log)
	}
	return string(output)
}

// inBazaarProject returns a copy of u in a new folder that has the project.
func (u user) inBazaarProject() user {
	u.dir = u.TempDir()
	u.must(os.CopyFS(u.dir, os.DirFS(root+"/cmd/dogged/testdata/bazaar")))
	return u
}

// scrapy returns the start of a dogged scrapy command.
func (u user) scrapy(args ...string) []string {
	return append([]string{"dogged", "scrapy", "--python", need.Python(u, "scrapy, PIL")}, args...)
}

func bazaarArgs(site *bazaar) []string {
	return []string{"crawl", "bazaar", "-a", "url=" + site.URL, "-O", "out/all.jsonl"}
}

func (u user) crawlBazaar(site *bazaar, flags ...string) []string {
	return slices.Concat(u.scrapy(flags...), bazaarArgs(site))
}

// bazaarFeeds parses all that the project has written, and returns it as lines that can be compared.
func (u user) bazaarFeeds() string { return u.python(root+"/cmd/dogged/testdata/read_feeds.py", "out") }

// plainScrapyFeeds is bazaarFeeds after an undisturbed run without dogged.
func (u user) plainScrapyFeeds(site *bazaar) string {
	u = u.inBazaarProject()
	u.python(slices.Concat([]string{"-m", "scrapy"}, bazaarArgs(site), []string{"-s", "JOBDIR=job"})...)
	feeds := u.bazaarFeeds()
	u.wantText(feeds, "visitor=3", `"missing": 4`, "images/thumbs/small/", "batch-009.jsonl", "/about/below5")
	return feeds
}

func (u user) wantSameLines(got, want string) {
	u.Helper()
	counts := map[string]int{}
	for line := range strings.Lines(got) {
		counts[line]++
	}
	for line := range strings.Lines(want) {
		counts[line]--
	}
	shown := 0
	for line, surplus := range counts {
		if surplus != 0 && shown < 12 {
			shown++
			u.Errorf("%+d of %.400s", surplus, line)
		}
	}
	if shown > 0 {
		u.FailNow()
	}
}

// needScrapy skips the test unless a Python condition holds of v, which is Scrapy's version as a tuple.
func (u user) needScrapy(condition, why string) {
	if u.python("-c", "from scrapy import version_info as v; print("+condition+", end='')") != "True" {
		u.Skip(why)
	}
}
