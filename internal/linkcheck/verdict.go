package linkcheck

import (
	"slices"
	"time"
)

// Status is what a check found of a link.
type Status string

// The statuses.
const (
	Working    Status = "working"
	Redirected Status = "redirected"
	Broken     Status = "broken"
	Unknown    Status = "unknown"
	Ignored    Status = "ignored"
)

// Cause tells apart the links that are unknown, and those that are ignored.
type Cause int

// The causes.
const (
	_          Cause = iota
	Unanswered       // a limit, a timeout or the end of the run left it so
	Denied           // its host does not let us see
	NotWeb           // it is a mailto or the like
)

// Verdict is what is said of a link.
type Verdict struct {
	Status Status
	// Code is the HTTP status that decided it: the last redirect's, for a link
	// that is redirected. Zero means that there was none.
	Code int
	// Info says why or, for a link that is redirected, to where.
	Info string
	// InfoHasCode means that Info already states Code, as "404 Not Found" does, so a report need not repeat the code.
	InfoHasCode bool
	Permanent   bool // every redirect was
	Cause       Cause
}

// Result is the verdict on one place where a link stands.
type Result struct {
	Source string
	Line   int
	// URL is as it is written in a file, and made absolute on a fetched page.
	URL string
	// Target is the same for all the ways to write one link.
	Target string
	Verdict
}

// Report is all that a check found, by source and then by line.
type Report struct {
	Results []Result
	Sources int
	// Requested counts the URLs that hosts were asked for, and Recalled those known to work from an earlier check.
	Requested, Remembered int
	Took                  time.Duration

	failOn []string
}

// Fails reports whether a verdict fails the check.
func (r *Report) Fails(v Verdict) bool {
	on := func(kind string) bool { return slices.Contains(r.failOn, kind) }
	return v.Status == Broken && !on("none") || on(string(v.Status)) ||
		v.Cause == Unanswered && on("unanswered") || v.Cause == Denied && on("denied")
}

// Failures reports whether the check failed for what it found, and whether for what it got no answer to.
func (r *Report) Failures() (badLinks, unanswered bool) {
	for _, result := range r.Results {
		if r.Fails(result.Verdict) {
			badLinks, unanswered = badLinks || result.Cause != Unanswered, unanswered || result.Cause == Unanswered
		}
	}
	return badLinks, unanswered
}
