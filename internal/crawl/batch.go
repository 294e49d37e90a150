package crawl

import "time"

// Batch is everything that a run asks the store to commit in one transaction.
type Batch struct {
	Now time.Time
	// Outcomes are the results of the attempts that have ended since the last batch.
	Outcomes []*Outcome
	// Hosts are the hosts whose state, such as a pause or a turn, has changed since the last batch.
	Hosts []Host
	// Seeds, if set, are the next part of a list that is being loaded.
	Seeds *SeedBatch
	// Starts are seeds that were found while the run was going. Those that are new are queued.
	Starts []*Request
	// State are changes of the spider's state that belong to the batch as a whole. Each sets a value.
	State []StateChange
	// Cookies are those that belong to the batch as a whole, and not to one of its outcomes.
	Cookies []Cookie
	// Claims are the IDs of pending requests that the run wants to claim. A request that is no longer available, for
	// example because a sweep has dropped it, is left out of [CommitResult.Claimed].
	Claims []int64
	// Handling are the IDs of requests that are suspected of crashing the process, and are about to be handled alone. The
	// store marks them, so that another crash is counted against them.
	Handling []int64
	// MaxPages stops further claims once the window has this many requests done, failed or in flight. Zero means no limit.
	MaxPages int64
	// AtCapacity means that the run has reached its concurrency limit. The store may then move some of its hosts to a peer.
	AtCapacity bool
	// Idle means that the run has no request claimed, and no pending request that is worth waiting for.
	Idle bool
	// Final marks the run's last batch. The run has nothing in flight any more, so its hosts can go to its peers.
	Final bool
}

// CommitResult tells a run what its batch did.
type CommitResult struct {
	// Claimed are the requests that the run has now claimed, by ID.
	Claimed map[int64]*Request
	// Arrivals name the run's hosts at which requests have become available.
	Arrivals []Arrival
	// NextDue is the earliest [Request.NotBefore] that is still in the future, or zero if there is none.
	NextDue time.Time
	// SeedLimit is set while seeds are being loaded. Only a request with a lower position, and at least this priority, is
	// sure to be ahead of all the seeds that are still to come, and to be the duplicate of none.
	SeedLimit *QueueEntry
	// PagesUsed counts the window's requests that are done, failed, or in flight in other runs. The page limit applies to
	// this number plus the run's own claims.
	PagesUsed int64
	// Before has the window's counts as the batch found them.
	Before Status
	// QueueChanged means that the run must discard what it has read of the queue and read it again, as after a sweep.
	QueueChanged bool
	// Unpaused names the hosts that the user has unpaused since the last batch. It comes with QueueChanged.
	Unpaused []string
	// AllIdle is the reply to [Batch.Idle]. It means that no worker can add to the window any more, so this run may end.
	AllIdle bool
	// Growing has each [GrowingPattern.Pattern] to which the batch added a request, perhaps more than once.
	Growing []string

	// Workers is the size of the fleet, or zero on a store that is not shared.
	Workers int
	// HandedOver are hosts that will move to a peer as soon as this run has nothing in flight there.
	HandedOver []string
	// Cookies are the cookies that peers have stored since the run's last batch.
	Cookies []Cookie
	// ScopeAdded lists every [Outcome.AddToScope] so far. It is set only when a peer has added to the list.
	ScopeAdded []string
}
