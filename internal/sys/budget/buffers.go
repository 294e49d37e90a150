package budget

import (
	"math/bits"
	"sync"
)

// buffers has a pool for each power of two up to SmallBody. A new buffer for each body would have to be zeroed and brought
// into the processor's cache, and would make most of a crawl's garbage.
var buffers [21]sync.Pool

// smallestBuffer keeps small bodies in one pool.
const smallestBuffer = 16 << 10

// bufferSize is the capacity of the buffer that newBuffer gives for a size.
func (b *Budget) bufferSize(size int64) int64 {
	if !b.RecyclesBodies || size > SmallBody {
		return size
	}
	return 1 << bits.Len64(uint64(max(size, smallestBuffer)-1))
}

func (b *Budget) newBuffer(size int64) []byte {
	if pool := b.poolOf(b.bufferSize(size)); pool != nil {
		if buffer, ok := pool.Get().(*[]byte); ok {
			return *buffer
		}
	}
	return make([]byte, 0, b.bufferSize(size))
}

// poolOf returns the pool for buffers of a capacity, or nil.
func (b *Budget) poolOf(capacity int64) *sync.Pool {
	if !b.RecyclesBodies || capacity > SmallBody || capacity != b.bufferSize(capacity) {
		return nil
	}
	return &buffers[bits.Len64(uint64(capacity-1))]
}

// NewBuffer returns an empty buffer with room for a body of the given size.
func (h *Hold) NewBuffer(size int64) []byte { return h.budget.newBuffer(size) }

// Recycle lets a later body overwrite a buffer. Nothing may refer to the buffer any more, not even a string.
func (b *Budget) Recycle(buffer []byte) {
	if pool := b.poolOf(int64(cap(buffer))); pool != nil {
		pool.Put(new(buffer[:0]))
	}
}
