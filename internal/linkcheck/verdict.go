package linkcheck

import (
	"slices"
	"time"
)

// Status classifies a checked link.
type Status string

// The statuses.
const (
	Working    Status = "working"
	Redirected Status = "redirected"
	Broken     Status = "broken"
	Unknown    Status = "unknown"
	Ignored    Status = "ignored"
)

// Cause says why a link is unknown or ignored. It is zero if none of the causes applies.
type Cause int

// The causes.
const (
	_          Cause = iota
	Unanswered       // a rate limit, a timeout or the end of the run prevented a verdict
	Denied           // the host denied access, as with 401 or 403
	NotWeb           // the scheme is not checked, as with mailto:
)

// Verdict is the checker's conclusion about a link, wherever the link appears.
type Verdict struct {
	Status Status
	// Code is the HTTP status behind the verdict, or zero if there was none. For a redirected link it is the status of the last
	// redirect.
	Code int
	// Info explains the verdict. For a redirected link it is the final URL.
	Info string
	// InfoHasCode means that Info already states Code, as "404 Not Found" does, so a report need not repeat the code.
	InfoHasCode bool
	Permanent   bool // every redirect in the chain was permanent
	Cause       Cause
}

// Result is one entry of a report: a link, where it appears, and its verdict.
type Result struct {
	Source string
	Line   int
	// URL is the link as written if the source is a file, and the absolute URL if the source is a fetched page.
	URL string
	// Target is the resolved link, so it is the same however the link is written.
	Target string
	Verdict
}

// Report holds the results of a check, ordered by source and then by line.
type Report struct {
	Results []Result
	Sources int
	// Requested counts the URLs that this check requested. Remembered counts the URLs that it skipped because they worked in an
	// earlier check.
	Requested, Remembered int
	Took                  time.Duration
	// Diff is what --fix would change, under --dry-run.
	Diff string

	failOn []string
}

// Fails reports whether a verdict fails the check.
func (r *Report) Fails(v Verdict) bool {
	on := func(kind string) bool { return slices.Contains(r.failOn, kind) }
	return v.Status == Broken && !on("none") || on(string(v.Status)) ||
		v.Cause == Unanswered && on("unanswered") || v.Cause == Denied && on("denied")
}

// Failures reports which kinds of link make the check fail: unanswered links, and badLinks for all the other kinds.
func (r *Report) Failures() (badLinks, unanswered bool) {
	for _, result := range r.Results {
		if r.Fails(result.Verdict) {
			badLinks, unanswered = badLinks || result.Cause != Unanswered, unanswered || result.Cause == Unanswered
		}
	}
	return badLinks, unanswered
}
