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
	// Handling are requests, handled alone, whose handling is about to begin.
	Handling []int64
	// MaxPages, unless zero, refuses claims once the window has this many requests done, failed or in flight.
	MaxPages int64
	// AtCapacity says that the run could take no more requests, whatever its hosts have.
	AtCapacity bool
	// Idle says that the run holds nothing, and has nothing that is worth waiting for.
	Idle bool
	// Final says that it is stopping and holds nothing more, so others may have its hosts.
	Final bool
}

// CommitResult tells a run what its batch did.
type CommitResult struct {
	Claimed  map[int64]*Request
	Arrivals []Arrival
	// NextDue is the earliest not-before time that is still to come, if any.
	NextDue time.Time
	// PagesUsed is how many of the window's requests are done, failed, or in flight in other runs.
	PagesUsed int64
	// QueueChanged says that what the run has read ahead no longer holds.
	QueueChanged bool
	// AllIdle answers Idle: no run can add to the window any more, so this one may end.
	AllIdle bool

	// Workers is the size of the fleet. The rest is what the others have brought about.
	Workers int
	// HandedOver are hosts that pass to another worker, once this one has nothing in flight there.
	HandedOver []string
	Cookies    []Cookie
	ScopeAdded []string
}
