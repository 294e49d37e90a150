package extract

import (
	"bytes"
	"hash/maphash"
	"sort"
)

// A site's pages have much in common: navigation, scripts, a footer. The same bytes, from
// the same state, skim to the same result. So one page of a kind is kept as a
// model, and where another repeats a stretch of it, that is not tokenised again.

// model is a skimmed page with its checkpoints. It never changes once it is stored in a plan.
type model struct {
	text        []byte
	found       *skimmer
	checkpoints []checkpoint
	// byStart maps the hash of the startLength bytes after a checkpoint to 1 + the index of the first such checkpoint.
	byStart map[uint64]int
}

// checkpoint is an offset after an end tag at which nothing that a skim tracks is open, so a skim can jump from or to it.
type checkpoint struct{ at, depth, tags, cuts int }

const (
	startLength = 48
	// minRepeatLength is the shortest skip that pays for the new tokeniser that must follow it.
	minRepeatLength = 512
	maxModelSize    = 256 << 10
	// modelLife is the number of pages after which the model is replaced, so that it resembles the pages being crawled.
	modelLife = 256
)

var startSeed = maphash.MakeSeed()

func (s *skimmer) isAtCheckpoint() bool {
	return len(s.cut.open)+len(s.inside)+len(s.cells)+len(s.formats) == 0 && !s.unsure
}

func (m *model) addCheckpoint(s *skimmer, at int) {
	if at+minRepeatLength <= len(m.text) {
		if start := maphash.Bytes(startSeed, m.text[at:at+startLength]); m.byStart[start] == 0 {
			m.byStart[start] = len(m.checkpoints) + 1
		}
	}
	m.checkpoints = append(m.checkpoints, checkpoint{at, s.depth, len(s.tags), len(s.cuts)})
}

// skip advances a skimmer that is at a checkpoint over the start of ahead that repeats the model, and returns its length.
func (m *model) skip(s *skimmer, ahead []byte) int {
	if len(ahead) < minRepeatLength {
		return 0
	}
	i := m.byStart[maphash.Bytes(startSeed, ahead[:startLength])] - 1
	if i < 0 || m.checkpoints[i].depth != s.depth {
		return 0
	}
	from, later := m.checkpoints[i], m.checkpoints[i:]
	same := commonPrefix(ahead, m.text[from.at:])
	to := later[sort.Search(len(later), func(j int) bool { return later[j].at > from.at+same })-1]
	if to.at-from.at < minRepeatLength {
		return 0
	}
	s.depth = to.depth
	s.tags = append(s.tags, m.found.tags[from.tags:to.tags]...)
	s.cuts = append(s.cuts, m.found.cuts[from.cuts:to.cuts]...)
	return to.at - from.at
}

// commonPrefix returns the length of the common prefix of a and b, rounded down to a multiple of 64.
func commonPrefix(a, b []byte) (n int) {
	const step = 64
	for n+step <= min(len(a), len(b)) && bytes.Equal(a[n:n+step], b[n:n+step]) {
		n += step
	}
	return n
}
