// Package budget bounds the memory that the pages of a run take together.
//
// A page takes its share only when its whole body has arrived and its size is known. Until then the body is in a [Spool],
// which never waits. So a slow host holds nothing that another page could wait for, and a page that waits keeps no host
// waiting.
//
// Nothing can deadlock, because shares are taken in one order: a rendered page, then any other body, then a large yield,
// and last the memory to decode with. A [Hold] gives its body's share back before it takes another.
package budget

import (
	"context"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"
)

const (
	// SmallBody is the size up to which bodies have a part of the budget to themselves, and so never wait for large ones.
	SmallBody = 1 << 20
	// LargeYield is the size from which a page needs [Hold.TakeLargeYield].
	LargeYield = 2 << 20

	// bodyBytes is how many bytes of small bodies, and how many of large ones, are in memory at once. It is low because a
	// DOM takes some twenty times as much as its page. A body that is larger still is in memory without other large ones.
	bodyBytes = 32 << 20
	// largeYields is how many pages may have a large yield at once.
	largeYields = 2
	// decodingBytes is for the windows and buffers of the decoders that are running.
	decodingBytes = 48 << 20
	// streamingBytes is the same for decoders that read from the network, and so may be slow.
	streamingBytes = 72 << 20
)

// Use is what a body is for. Each use has its own part of the budget, since a page that is being rendered waits for its
// requests, and so for their hosts.
type Use int

// The uses of a body.
const (
	Page Use = iota
	RenderedPage
	PageRequest // a request that a rendered page makes
	uses
)

// Budget is the memory of one run. It is safe for concurrent use.
type Budget struct {
	// RecyclesBodies says that the run gives its bodies back with [Budget.Recycle]. It is set before the first use.
	RecyclesBodies bool

	small, large                         [uses]*semaphore.Weighted
	yields, decoding, streaming, spooled *semaphore.Weighted
}

// New returns a budget of which nothing is taken.
func New() *Budget {
	b := &Budget{
		yields: semaphore.NewWeighted(largeYields), decoding: semaphore.NewWeighted(decodingBytes),
		streaming: semaphore.NewWeighted(streamingBytes), spooled: semaphore.NewWeighted(spooledBytes),
	}
	for use := range uses {
		b.small[use], b.large[use] = semaphore.NewWeighted(bodyBytes), semaphore.NewWeighted(bodyBytes)
	}
	return b
}

// Hold is what one page has taken of a budget. It is safe for concurrent use.
type Hold struct {
	budget *Budget
	use    Use

	mu           sync.Mutex
	body, yield  share
	released     bool
	waited       time.Duration
	waitingSince time.Time
}

// share is an amount that was taken from a part of the budget. The zero share is nothing.
type share struct {
	from   *semaphore.Weighted
	amount int64
	isBody bool
}

func (s share) isHugeBody() bool { return s.isBody && s.amount >= hugeBody }

func (s share) release() {
	if s.isHugeBody() {
		loosenCollector()
	}
	if s.from != nil {
		s.from.Release(s.amount)
	}
}

func (s share) take(ctx context.Context) error {
	if s.from.TryAcquire(s.amount) { // Acquire would refuse a context that has ended, even with no need to wait
		return nil
	}
	return s.from.Acquire(ctx, s.amount)
}

type holdKey struct{}

// NewHold returns an empty hold, and a context that carries it to whatever reads or handles the page.
func (b *Budget) NewHold(ctx context.Context, use Use) (context.Context, *Hold) {
	h := &Hold{budget: b, use: use}
	return context.WithValue(ctx, holdKey{}, h), h
}

// From returns the hold that a context carries. Outside a run, that is a hold on a budget of its own.
func From(ctx context.Context) *Hold {
	if h, ok := ctx.Value(holdKey{}).(*Hold); ok {
		return h
	}
	return &Hold{budget: New()}
}

func (h *Hold) bodyShare(size int64) share {
	if size <= SmallBody {
		return share{from: h.budget.small[h.use], amount: size, isBody: true}
	}
	return share{from: h.budget.large[h.use], amount: min(size, bodyBytes), isBody: true}
}

// replace puts a share in one of the hold's fields, and gives back what was there.
func (h *Hold) replace(field *share, s share) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if !h.released {
		*field, s = s, *field
	}
	s.release()
}

// TakeBody waits until there is room for a body, which takes the place of any that the hold had.
func (h *Hold) TakeBody(ctx context.Context, size int64) error {
	h.replace(&h.body, share{})
	s := h.bodyShare(size)
	if err := s.take(ctx); err != nil {
		return err
	}
	if s.isHugeBody() {
		tightenCollector(size)
	}
	h.replace(&h.body, s)
	return nil
}

// TryTakeSmallBody is TakeBody, but returns false if the body is large or would have to wait.
func (h *Hold) TryTakeSmallBody(size int64) bool {
	s := h.bodyShare(size)
	taken := size <= SmallBody && s.from.TryAcquire(s.amount)
	if taken {
		h.replace(&h.body, s)
	}
	return taken
}

// TakeLargeYield waits until the page may yield more than [LargeYield] bytes.
func (h *Hold) TakeLargeYield(ctx context.Context) error {
	h.mu.Lock()
	if h.yield.from != nil {
		h.mu.Unlock()
		return nil
	}
	began := time.Now()
	h.waitingSince = began
	h.mu.Unlock()

	s := share{from: h.budget.yields, amount: 1}
	err := s.take(ctx)
	if err == nil {
		h.replace(&h.yield, s)
	}

	h.mu.Lock()
	defer h.mu.Unlock()
	h.waited, h.waitingSince = h.waited+time.Since(began), time.Time{}
	return err
}

// Waited is how long the page has spent in TakeLargeYield so far, which is not its handler's fault.
func (h *Hold) Waited() time.Duration {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.waitingSince.IsZero() {
		return h.waited
	}
	return h.waited + time.Since(h.waitingSince)
}

// IsLarge reports whether the hold has a large body or a large yield.
func (h *Hold) IsLarge() bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.body.amount > SmallBody || h.yield.from != nil
}

// Release gives everything back. Whatever the hold takes later, as for a handler that was given up on, goes back at once.
func (h *Hold) Release() {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.body.release()
	h.yield.release()
	h.body, h.yield, h.released = share{}, share{}, true
}

// Decode runs work that needs some bytes for a moment. The work must wait neither for a host nor for the budget.
func (h *Hold) Decode(ctx context.Context, bytes int64, work func() error) error {
	return share{from: h.budget.decoding, amount: min(bytes, decodingBytes)}.during(ctx, work)
}

// TryDecode is Decode, but skips the work instead of waiting.
func (h *Hold) TryDecode(bytes int64, work func() error) error {
	s := share{from: h.budget.decoding, amount: min(bytes, decodingBytes)}
	if !s.from.TryAcquire(s.amount) {
		return nil
	}
	defer s.release()
	return work()
}

// Stream runs work that needs some bytes while it reads from a host.
func (h *Hold) Stream(ctx context.Context, bytes int64, work func() error) error {
	if bytes == 0 {
		return work()
	}
	return share{from: h.budget.streaming, amount: min(bytes, streamingBytes)}.during(ctx, work)
}

func (s share) during(ctx context.Context, work func() error) error {
	if err := s.take(ctx); err != nil {
		return err
	}
	defer s.release()
	return work()
}
