package frontier

import "time"

// Budget limits the total time that each host may cost. It counts pauses, the extra delay after rate limits, and the wait
// for requests that get no response. A host that is over its budget gets no more requests. Successive frontiers can share
// one budget.
type Budget struct {
	limit time.Duration
	began time.Time
	hosts map[string]*account // only the hosts that have cost something
}

type account struct {
	cost         time.Duration
	chargedUntil time.Time // the end of the last pause that was charged
}

// NewBudget returns a budget that allows each host to cost limit, counted from now.
func NewBudget(limit time.Duration, now time.Time) *Budget {
	return &Budget{limit: limit, began: now, hosts: map[string]*account{}}
}

// Exceeded reports whether a host has used its budget up.
func (b *Budget) Exceeded(host string) bool {
	a := b.hosts[host]
	return a != nil && a.cost > b.limit
}

func (b *Budget) charge(h *host, cost time.Duration) {
	if b != nil && cost > 0 {
		b.accountOf(h).cost += cost
		h.overBudget = b.Exceeded(h.Name)
	}
}

func (b *Budget) accountOf(h *host) *account {
	if b.hosts[h.Name] == nil {
		b.hosts[h.Name] = &account{}
	}
	return b.hosts[h.Name]
}

// chargePause charges for a whole pause when it begins, so that the run never waits out a pause that exceeds the budget.
func (b *Budget) chargePause(h *host, now time.Time) {
	if b == nil || !h.PausedUntil.After(now) {
		return
	}
	if a := b.accountOf(h); h.PausedUntil.After(a.chargedUntil) {
		b.charge(h, min(h.PausedUntil.Sub(now), h.PausedUntil.Sub(a.chargedUntil)))
		a.chargedUntil = h.PausedUntil
	}
}
