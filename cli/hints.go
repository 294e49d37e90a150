package cli

import (
	"strings"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/store"
)

// hints builds the command lines that messages suggest to the user.
type hints struct {
	program string
	store   *string // the value of --store
}

// commandLine returns a shell command line, such as "dogged retry shop". It adds --store if the user gave that flag.
func (h hints) commandLine(name, crawl string, flags ...string) string {
	words := append([]string{h.program, name, crawl}, flags...)
	if at, err := store.Locate(*h.store); *h.store != "" && err == nil {
		words = append(words, "--store", at.String())
	}
	for i, word := range words {
		words[i] = shellWord(word)
	}
	return strings.Join(words, " ")
}

// dropPattern returns the sweep that drops the pending requests of a growing pattern.
func (h hints) dropPattern(name, pattern string) string {
	return h.commandLine("sweep", "requests", "--name", name, "--pattern", pattern, "--drop")
}

func (h hints) listRepeating(name string) string {
	return h.commandLine("requests", name, "--state", "dropped", "--why", crawl.RepeatingReason)
}

func (h hints) retryRepeating(name string) string {
	return h.commandLine("sweep", "requests", "--name", name, "--state", "dropped", "--why", crawl.RepeatingReason, "--retry")
}

func (h hints) listUnread(name string) string {
	return h.commandLine("requests", name, "--state", "done", "--why", crawl.UnreadNote+"*")
}
