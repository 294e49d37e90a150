package cli

import "github.com/dogged-crawler/dogged/internal/crawl"

// dropCommand returns the sweep that drops the pending requests of a growing pattern.
func (a *app) dropCommand(name, pattern string) string {
	return a.commandLine("sweep", "requests", "--name", name, "--pattern", pattern, "--drop")
}

func (a *app) listRepeatingCommand(name string) string {
	return a.commandLine("requests", name, "--state", "dropped", "--why", crawl.RepeatingReason)
}

func (a *app) retryRepeatingCommand(name string) string {
	return a.commandLine("sweep", "requests", "--name", name, "--state", "dropped", "--why", crawl.RepeatingReason, "--retry")
}

func (a *app) listUnreadCommand(name string) string {
	return a.commandLine("requests", name, "--state", "done", "--why", crawl.UnreadNote+"*")
}

func (p *runPrinter) warnOfGrowth(name, pattern string) {
	p.display.printLine("Warning: %s keeps growing the queue, as an endless calendar or facets do.", pattern)
	p.display.printLine("  To drop it: %s", p.dropCommand(name, pattern))
}
