package crawl

import "time"

// Batch is one transaction of a run.
type Batch struct {
	Now      time.Time
	Outcomes []*Outcome
	Hosts    []Host
	// Claims are pending requests to take. One that another process has changed
	// since it was read is left out of the receipt.
	Claims []int64
	// Marks are requests, handled alone, whose handling is about to begin.
	Marks []int64
	// MaxPages, unless zero, refuses claims once the window has this many requests done, failed or in flight.
	MaxPages int64
	// Full says that the run could take no more requests, whatever its hosts have.
	Full bool
	// Idle says that the run holds nothing, and has nothing that is worth waiting for.
	Idle bool
	// Last says that it is stopping and holds nothing more, so others may have its hosts.
	Last bool
}

// Receipt tells a run what its batch did.
type Receipt struct {
	Claimed  map[int64]*Request
	Arrivals []Arrival
	// NextDue is the earliest not-before time that is still to come, if any.
	NextDue time.Time
	// Settled is how many of the window's requests are done, failed, or in flight in other runs.
	Settled int64
	// Swept says that what the run has read ahead no longer holds.
	Swept bool
	// Quiet answers Idle: no run can add to the window any more, so this one may end.
	Quiet bool

	// Workers is the size of the fleet. The rest is what the others have brought about.
	Workers int
	// Leaving are hosts that pass to another worker, once this one has nothing in flight there.
	Leaving []string
	Cookies []Cookie
	Widened []string
}
