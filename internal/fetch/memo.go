package fetch

import (
	"context"
	"sync"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"
)

// memo remembers a bounded number of results, each for a time. Callers that want the same key at once share one load.
type memo[K comparable, V any] struct {
	mu      sync.Mutex
	entries *simplelru.LRU[K, *memoEntry[V]]
}

type memoEntry[V any] struct {
	loaded  chan struct{}
	value   V
	err     error
	expires time.Time
}

func newMemo[K comparable, V any](size int) *memo[K, V] {
	entries, _ := simplelru.NewLRU[K, *memoEntry[V]](size, nil) // it fails only if size is not positive
	return &memo[K, V]{entries: entries}
}

// get returns the result for key, and calls load if it has none. load also says how long its result may be kept. A result
// that may not be kept, or whose load was cancelled, goes to no other caller.
func (m *memo[K, V]) get(ctx context.Context, key K, load func() (V, time.Duration, error)) (value V, err error) {
	for {
		m.mu.Lock()
		entry, found := m.entries.Get(key)
		if !found {
			entry = &memoEntry[V]{loaded: make(chan struct{})}
			m.entries.Add(key, entry)
		}
		m.mu.Unlock()
		if !found {
			var keep time.Duration
			if entry.value, keep, entry.err = load(); ctx.Err() == nil {
				entry.expires = time.Now().Add(keep)
			}
			close(entry.loaded)
			return entry.value, entry.err
		}
		select {
		case <-entry.loaded:
		case <-ctx.Done():
			return value, ctx.Err()
		}
		if time.Now().Before(entry.expires) {
			return entry.value, entry.err
		}
		m.mu.Lock()
		if current, _ := m.entries.Peek(key); current == entry {
			m.entries.Remove(key)
		}
		m.mu.Unlock()
	}
}
