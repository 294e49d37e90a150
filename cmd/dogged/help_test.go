//go:build unix

package main

import (
	"regexp"
	"strings"
	"testing"

	"github.com/dogged-crawler/dogged/internal/testkit/testsite"
)

// completions returns the shell completions that dogged offers after the given words.
func (u user) completions(words ...string) (all []string) {
	for line := range strings.Lines(u.run(0, append(append([]string{"dogged", "__complete"}, words...), "")...)) {
		if line[0] == ':' {
			break
		}
		all = append(all, strings.Fields(line)[0])
	}
	return all
}

func TestEveryHelpHasExamplesOfRealFlags(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	commands := u.completions()
	u.wantText(strings.Join(commands, " "), "crawl", "serve")
	for _, command := range append(commands, "sweep requests", "sweep jobs", "completion bash") {
		help := u.run(0, append([]string{"dogged"}, append(strings.Fields(command), "--help")...)...)
		_, examples, _ := strings.Cut(help, "\nExamples:\n")
		examples, rest, _ := strings.Cut(examples, "\n\n")
		if !strings.Contains(examples, "dogged "+command) {
			t.Errorf("%s has no example", command)
		}
		for _, flag := range regexp.MustCompile(` --[a-z-]+`).FindAllString(examples, -1) {
			if !strings.Contains(rest, flag) && command != "sweep" {
				t.Errorf("%s has no flag%s", command, flag)
			}
		}
	}
	output := u.run(0, "dogged", "version")
	if output != u.run(0, "dogged", "--version") || !regexp.MustCompile(`^dogged \d+\.\d+\.\d+ \(go`).MatchString(output) {
		t.Errorf("the version is %q", output)
	}
}

func TestCompletion(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.run(0, crawlSuppliers(u.site(testsite.Config{Suppliers: 1}), "--name", "mine", "--store", "other")...)
	u.wantText(strings.Join(u.completions("status", "--store", "other"), " "), "mine")
	u.wantText(strings.Join(u.completions("requests", "--state"), " "), "pending in_flight")
	u.wantText(u.run(0, "dogged", "completion", "bash"), "__complete")
}
