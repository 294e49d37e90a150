package budget

import (
	"math"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync"
)

// hugeBody is the size of body for which a soft memory limit is set. Parsing such a page takes several times its
// size, and the collector would let the heap grow to twice that.
const hugeBody = 16 << 20

// collector counts the huge bodies of the whole process, since the runtime has only one memory limit.
var collector struct {
	sync.Mutex
	bodies int
	// limit is the one that was set here, or zero if the program has its own.
	limit int64
}

// tightenCollector frees the garbage of earlier pages, and sets the runtime's soft memory limit until loosenCollector is
// called. The limit leaves the rest of the program its usual headroom. A program that has set a limit keeps its own.
func tightenCollector(bodySize int64) {
	const parserRoom = 192 << 20
	runtime.GC()
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)

	collector.Lock()
	defer collector.Unlock()
	collector.bodies++
	if current := debug.SetMemoryLimit(-1); current == math.MaxInt64 || current == collector.limit {
		collector.limit = 2*int64(live[0].Value.Uint64()) + 2*bodySize + parserRoom
		debug.SetMemoryLimit(collector.limit)
	}
}

func loosenCollector() {
	collector.Lock()
	defer collector.Unlock()
	collector.bodies--
	if collector.bodies == 0 && debug.SetMemoryLimit(-1) == collector.limit {
		debug.SetMemoryLimit(math.MaxInt64)
	}
}
