package frontier

import (
	"time"

	"github.com/dogged-crawler/dogged/internal/crawl"
)

// host is the in-memory state of a host. Its Priority is an upper bound for the requests that have not been read into
// queue.
type host struct {
	crawl.Host
	limits HostLimits
	robots bool

	queue   []crawl.QueueEntry
	hasMore bool    // the source may have requests beyond queue
	picked  []int64 // handed out, but still pending in the source

	slots       []*Slot // taken and not yet begun
	active      int
	epoch       int // rises with each pause, so that a burst of rate limits counts once
	noResponses int // consecutive requests that got no response
	// limitsAll means that the host's current rate limit applies to all requests, not just to particular ones.
	limitsAll  bool
	meter      rateMeter
	responses  RecentCounter
	fast       bool  // it is in Frontier.fastHosts
	overBudget bool  // it has used up its Budget
	held       *hold // set while it waits for a load of seeds

	handedOver bool // it is passing to a peer
	dirty      bool
	heap       *hostHeap
	index      int
	// startsUnevenly says that other processes send the requests, each a varying time after it is given its slot.
	startsUnevenly bool
}

func (h *host) hasWork() bool {
	return !h.handedOver && !h.overBudget && h.held == nil && (len(h.queue) > 0 || h.hasMore)
}

// baseDelay is the minimum gap between requests, not counting any slowdown after a rate limit.
func (h *host) baseDelay() time.Duration {
	if h.robots {
		return max(h.limits.Delay, h.CrawlDelay)
	}
	return h.limits.Delay
}

func (h *host) delay() time.Duration { return max(h.baseDelay(), h.Pace) }

func (h *host) wakeAt() time.Time {
	if next := h.LastStart.Add(h.delay()); next.After(h.PausedUntil) {
		return next
	}
	return h.PausedUntil
}

// isBlocked reports whether the host's delay, its pause or its concurrency keeps a request from being sent now.
func (h *host) isBlocked(now time.Time) bool {
	return h.wakeAt().After(now) || h.active >= h.maxActive()
}

func (h *host) wait(now time.Time) Wait {
	return Wait{Until: h.wakeAt(), Paused: h.PausedUntil.After(now), Reason: h.PauseReason}
}

// maxActive is how many requests the host may have in flight.
func (h *host) maxActive() int {
	if h.Pauses > 0 || h.robots && h.LastServed.IsZero() {
		return 1
	}
	return h.limits.Concurrency
}

func (h *host) full() bool {
	// With a delay, only one slot may wait to begin, because the next gap is measured from when that slot really starts.
	return len(h.slots)+h.active >= h.maxActive() || len(h.slots) > 0 && h.delay() > 0
}

type rank struct {
	priority int
	turn     int64
}

func (r rank) before(other rank) bool {
	if r.priority != other.priority {
		return r.priority > other.priority
	}
	return r.turn < other.turn
}

func (h *host) rank() rank {
	if len(h.queue) > 0 {
		return rank{h.queue[0].Priority, h.Turn}
	}
	return rank{h.Priority, h.Turn}
}
