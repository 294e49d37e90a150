package htmlparse

import (
	"context"
	"fmt"
)

const (
	// MaxDepth is how many elements may be open at once.
	MaxDepth = 10_000
	// LargeTree is the number of nodes, some 10 MB, past which [Options.OnLarge] is called.
	LargeTree = 100_000

	// The standard mends misnested markup by searching the open elements and by copying them, which a page can make
	// quadratic. So a page may cause only so many steps of searching, and so many nodes, for its size.
	baseSteps, stepsPerByte = 30_000_000, 32
	baseNodes, nodesPerByte = 200_000, 1
	// A document may have any number of fragments, so each starts with little.
	baseFragmentSteps, baseFragmentNodes = 10_000, 1000

	// bytesPerNode is about the size of a node.
	bytesPerNode = 100
	// bytesPerStep is how much of a long name or value can be compared in one step.
	bytesPerStep = 64
	// checkEvery is the number of steps between two looks at the context.
	checkEvery = 1 << 14
)

// Limit is one of the parser's limits.
type Limit int

// The limits.
const (
	Depth   Limit = iota // [MaxDepth]
	Nodes                // [Options.MaxNodes]
	Repairs              // the work of mending misnested markup
)

// LimitError says which limit a page has passed.
type LimitError struct {
	Limit Limit
	value int
}

func (e *LimitError) Error() string {
	switch e.Limit {
	case Depth:
		return fmt.Sprintf("its elements are nested more than %d deep", e.value)
	case Nodes:
		return fmt.Sprintf("it has more than %d nodes", e.value)
	}
	return "its tags are so misnested that mending them passes the limit on repairs for a page of its size"
}

// abort is the panic that ends a parse. [Parse] recovers it.
type abort struct{ err error }

// meter counts the work and the nodes of a parse, and aborts it at a limit or when its context ends.
type meter struct {
	ctx     context.Context
	options *Options

	steps, nextCheck, maxSteps int64
	nodes, nodesForSize        int
}

func newMeter(ctx context.Context, size int, options *Options) meter {
	steps, nodes := int64(baseSteps), baseNodes
	if options.IsFragment {
		steps, nodes = baseFragmentSteps, baseFragmentNodes
	}
	return meter{ctx: ctx, options: options, maxSteps: steps + stepsPerByte*int64(size), nodesForSize: nodes + nodesPerByte*size}
}

// step counts steps of work. One step is a token, or a look at one open element.
func (m *meter) step(steps int) {
	if m.steps += int64(steps); m.steps > m.nextCheck {
		m.check()
	}
}

func (m *meter) check() {
	m.nextCheck = min(m.steps+checkEvery, m.maxSteps)
	if m.steps > m.maxSteps {
		panic(abort{&LimitError{Limit: Repairs}})
	}
	if err := m.ctx.Err(); err != nil {
		panic(abort{err})
	}
}

// addNodes counts memory that is about to be taken, in nodes.
func (m *meter) addNodes(count int) {
	before := m.nodes
	m.nodes += count
	switch limit := m.options.MaxNodes; {
	case limit > 0 && before >= limit:
		panic(abort{&LimitError{Nodes, limit}})
	case m.nodes > m.nodesForSize:
		panic(abort{&LimitError{Limit: Repairs}})
	case before <= LargeTree && m.nodes > LargeTree && m.options.OnLarge != nil:
		if err := m.options.OnLarge(); err != nil {
			panic(abort{err})
		}
	}
}
