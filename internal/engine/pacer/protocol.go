// Package pacer lets several processes share the pace and the pauses of the hosts that they crawl.
//
// A [Server] keeps the state of each host. Before each request, a process asks through its [Client] for a turn at the host, and
// afterwards it says how the host answered. Turns are given in the order of asking. When a process ends, so do its turns.
//
// The two talk in JSON lines over loopback. Programs that were built with one release must work with the server of a later one.
package pacer

import "time"

// lease is how long a client may be silent before it loses its turns, so that a frozen process holds up no other.
const lease = 10 * time.Second

// message goes from a client to the server. The first has only the token. Each later message has Ask, Done or
// Unpause, or is empty and only renews the lease.
type message struct {
	Token string `json:"token,omitempty"`
	// ID is the client's number for the turn that Ask or Done is about.
	ID      int64    `json:"id,omitempty"`
	Ask     *ask     `json:"ask,omitempty"`
	Done    *Result  `json:"done,omitempty"`
	Unpause []string `json:"unpause,omitempty"`
}

type ask struct {
	Host        string        `json:"host"`
	Concurrency int           `json:"concurrency"`
	Delay       time.Duration `json:"delay"`
}

// Result is how a turn ended. The zero value says nothing about the host.
type Result struct {
	Served bool `json:"served,omitempty"`
	// RateLimit, if set, is the status with which the host refused the request.
	RateLimit  string        `json:"rate_limit,omitempty"`
	RetryAfter time.Duration `json:"retry_after,omitempty"`
	// RateLimitedAt is when an earlier attempt at the request was first refused.
	RateLimitedAt time.Time `json:"rate_limited_at,omitzero"`
}

// reply answers an ask. It gives the turn, unless the host is paused or the lease has run out.
type reply struct {
	ID          int64     `json:"id"`
	PausedUntil time.Time `json:"paused_until,omitzero"`
	Reason      string    `json:"reason,omitempty"`
	AskAgain    bool      `json:"ask_again,omitempty"`
}
