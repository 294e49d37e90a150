package jsonpath

import (
	"context"
	"strings"
)

// Work is counted in bytes read. An evaluation may do freeWork, and workPerByte more for each byte of the JSON.
const (
	freeWork    = 1 << 24
	workPerByte = 200
	matchCost   = 100 // a caller may keep every match
	copyCost    = 8   // for each byte
	checkEvery  = 1 << 20
)

// evaluation is the state of one query on one JSON text.
type evaluation struct {
	ctx        context.Context
	json       string
	last       span   // the value whose end was found last
	containers []span // nil until a descendant segment needs it
	// absolute has the results of the filters' queries that start at the root, which are the same for every value tested.
	absolute map[*query]nodes

	work, nextCheck int64
	err             error
}

// root is the whole JSON text.
const root value = 0

func newEvaluation(ctx context.Context, json string) *evaluation {
	return &evaluation{ctx: ctx, json: strings.TrimSpace(json), nextCheck: checkEvery}
}

// spend counts work, and reports whether the evaluation may go on.
func (e *evaluation) spend(work int) bool {
	e.work += int64(work)
	return e.work < e.nextCheck || e.check()
}

func (e *evaluation) check() bool {
	if e.err = e.ctx.Err(); e.work > freeWork+workPerByte*int64(len(e.json)) {
		e.err = ErrTooCostly
	}
	if e.err == nil {
		e.nextCheck = e.work + checkEvery
	}
	return e.err == nil
}

// walk yields what the segments select from v. It returns false if the evaluation is to stop.
func (e *evaluation) walk(segments []segment, v value, yield func(value) bool) bool {
	if len(segments) == 0 {
		return e.spend(matchCost) && yield(v)
	}
	if !e.isContainer(v) {
		return true
	}
	s := &segments[0]
	if s.descendant {
		e.indexContainers()
	}
	for _, selector := range s.selectors {
		if !e.apply(selector, segments[1:], v, yield) {
			return false
		}
	}
	if s.descendant {
		for c := e.children(v); c.next(); {
			if !e.walk(segments, c.value, yield) {
				return false
			}
		}
	}
	return e.err == nil
}

// apply walks the rest of the segments from each child of v that s selects.
func (e *evaluation) apply(s selector, rest []segment, v value, yield func(value) bool) bool {
	switch s := s.(type) {
	case member:
		child, ok := e.member(v, s)
		return !ok || e.walk(rest, child, yield)
	case slice:
		elements := e.elements(v)
		for i, end := s.bounds(int64(len(elements))); s.step > 0 && i < end || s.step < 0 && i > end; i += s.step {
			if !e.walk(rest, elements[i], yield) {
				return false
			}
		}
	default:
		f, isFilter := s.(*filter)
		for c := e.children(v); c.next(); {
			if (!isFilter || f.test(e, c.value)) && !e.walk(rest, c.value, yield) {
				return false
			}
		}
	}
	return true
}

func (e *evaluation) member(v value, m member) (value, bool) {
	switch kind := e.json[v]; {
	case kind == '{' && m.byName:
		for c := e.children(v); c.next(); {
			if len(c.key) >= len(m.name)+2 && c.name() == m.name {
				return c.value, true
			}
		}
	case kind == '[' && m.byIndex:
		index := m.index
		if index < 0 {
			index += int64(e.length(v))
		}
		for c := e.children(v); c.next(); index-- {
			if index == 0 {
				return c.value, true
			}
		}
	}
	return 0, false
}

// length returns the number of members of an object or an array.
func (e *evaluation) length(v value) (n int) {
	for c := e.children(v); c.next(); {
		n++
	}
	return n
}

func (e *evaluation) elements(v value) (all []value) {
	for c := e.children(v); e.json[v] == '[' && c.next(); {
		all = append(all, c.value)
	}
	return all
}

// bounds returns the first index of the slice in an array, and the index at which it stops (RFC 9535, 2.3.4.2.2).
func (s slice) bounds(length int64) (first, end int64) {
	lowest, highest := int64(0), length
	if first, end = lowest, highest; s.step < 0 {
		lowest, highest = -1, length-1
		first, end = highest, lowest
	}
	clamp := func(given *int64, otherwise int64) int64 {
		switch {
		case given == nil:
			return otherwise
		case *given < 0:
			return max(*given+length, lowest)
		}
		return min(*given, highest)
	}
	return clamp(s.start, first), clamp(s.end, end)
}
