package crawl

import "time"

// Filter selects requests. Empty fields select everything.
type Filter struct {
	States []State
	// Match sees a request's ID, URL, label, data, priority, depth, state, attempts,
	// status, category, reason, times, sweep and hop URL. The rest may be unset.
	Match func(*Request) bool
}

// Decision is what a sweep does to one request. The zero value leaves it alone.
type Decision struct {
	Drop, Retry bool // at most one
	Priority    *int
	// Rules are the numbers of the rules that led to it.
	Rules []int
}

// Decider says what a sweep is to do to a request.
type Decider func(*Request) Decision

// Acts reports whether the decision changes anything.
func (d Decision) Acts() bool { return d.Drop || d.Retry || d.Priority != nil }

// Swept is a request, as it was, with what a sweep did to it.
type Swept struct {
	Request *Request
	Decision
}

// Sweep is the record of a pass over a window's requests.
type Sweep struct {
	ID         int64      `json:"id"`
	Window     string     `json:"window"`
	Definition string     `json:"definition"`
	Reason     string     `json:"reason"`
	Started    time.Time  `json:"started"`
	Ended      *time.Time `json:"ended"`
	Changed    int64      `json:"changed"`

	// It covers the ids in (First, Last], and has passed those up to Cursor.
	First    int64 `json:"-"`
	Cursor   int64 `json:"-"`
	Last     int64 `json:"-"`
	WindowID int64 `json:"-"`
	// NextPage is what the store has read for the next step.
	NextPage RequestPage `json:"-"`
}

// RequestPage is the requests with ids in (After, Through] that a sweep has to look at.
type RequestPage struct {
	Requests       []*Request
	After, Through int64
}
