package crawl

import "time"

// Filter selects requests. Empty fields select everything.
type Filter struct {
	// Window is the label of an earlier window, or "" for the current one.
	Window string
	// ID, unless 0, is that of the only request that is wanted.
	ID     int64
	States []State
	// Match is given a partly loaded request: its ID, URL, label, data, priority, depth, state, attempts, status,
	// category, reason, times, sweep and hop URL. The other fields may be unset.
	Match func(*Request) bool
	// Brief says that the caller too needs only those fields.
	Brief bool
	// Deadline, unless zero, is when to give up with [os.ErrDeadlineExceeded].
	Deadline time.Time
}

// Decision is what a sweep does to one request. The zero value leaves the request unchanged.
type Decision struct {
	Drop, Retry bool // at most one of them is set
	Priority    *int // the new priority, or nil to keep the old one
	// Rules are the indexes of the sweep's rules that contributed to the decision.
	Rules []int
}

// Decider chooses what a sweep does to a request.
type Decider func(*Request) Decision

// HasEffect reports whether the decision changes anything.
func (d Decision) HasEffect() bool { return d.Drop || d.Retry || d.Priority != nil }

// Swept pairs a request, as it was before a sweep, with the decision that changed it.
type Swept struct {
	Request *Request
	Decision
}

// Sweep is the stored progress of a sweep, which drops, retries or reprioritises many requests of a window.
type Sweep struct {
	ID         int64      `json:"id"` // the sweep's number in its crawl, or 0 for a dry run
	Window     string     `json:"window"`
	Definition string     `json:"definition"` // the rules as text; a sweep with the same text resumes this one if it is unfinished
	Reason     string     `json:"reason"`     // the user's explanation
	Started    time.Time  `json:"started"`
	Ended      *time.Time `json:"ended"`   // nil while the sweep is unfinished
	Changed    int64      `json:"changed"` // requests changed so far

	// The sweep covers the request IDs in (First, Last], and has processed those up to and including Cursor.
	First    int64 `json:"-"`
	Cursor   int64 `json:"-"`
	Last     int64 `json:"-"`
	WindowID int64 `json:"-"`
	// NextPage holds the requests that the store has read ahead for the sweep's next step.
	NextPage RequestPage `json:"-"`
}

// RequestPage holds the requests for one step of a sweep: those with IDs in (After, Through] and a state that it selects.
type RequestPage struct {
	Requests       []*Request
	After, Through int64
}
