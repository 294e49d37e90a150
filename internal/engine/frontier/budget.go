package frontier

import "time"

// Budget bounds the time that each host may cost: its pauses, the slower pace
// that it asks for, and requests that it leaves unanswered. A host that has used
// it up is asked no more. One budget can serve several frontiers in turn.
type Budget struct {
	limit time.Duration
	began time.Time
	hosts map[string]*account // only of those that have cost anything
}

type account struct {
	cost         time.Duration
	chargedUntil time.Time // the end of the last pause that was charged
}

// NewBudget gives each host limit, from now on.
func NewBudget(limit time.Duration, now time.Time) *Budget {
	return &Budget{limit: limit, began: now, hosts: map[string]*account{}}
}

// Spent reports whether a host has used its budget up.
func (b *Budget) Spent(host string) bool {
	a := b.hosts[host]
	return a != nil && a.cost > b.limit
}

func (b *Budget) charge(h *host, cost time.Duration) {
	if b != nil && cost > 0 {
		b.accountOf(h).cost += cost
		h.overBudget = b.Spent(h.Name)
	}
}

func (b *Budget) accountOf(h *host) *account {
	if b.hosts[h.Name] == nil {
		b.hosts[h.Name] = &account{}
	}
	return b.hosts[h.Name]
}

// chargePause charges a pause as it begins, so that none is sat out in vain.
func (b *Budget) chargePause(h *host, now time.Time) {
	if b == nil || !h.PausedUntil.After(now) {
		return
	}
	if a := b.accountOf(h); h.PausedUntil.After(a.chargedUntil) {
		b.charge(h, min(h.PausedUntil.Sub(now), h.PausedUntil.Sub(a.chargedUntil)))
		a.chargedUntil = h.PausedUntil
	}
}
