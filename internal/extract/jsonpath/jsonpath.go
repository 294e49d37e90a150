// Package jsonpath evaluates JSONPath, as RFC 9535 defines it, on the text of a JSON value. Matches are slices of that text,
// so numbers keep their digits and objects their order, which libraries that decode into Go maps lose.
//
// It accepts a little more than the RFC. A name after a dot may have -, @, $ and :, and may start with a digit. And outside
// filters, a number that is a step by itself, as in $.a.0, $.a[0] or $.a['0'], is both an index and a name.
package jsonpath

import (
	"context"
	"errors"
	"slices"
)

// Path is a compiled query. It is safe for concurrent use.
type Path struct{ query }

// query is a list of segments that starts at the root ($) or, in a filter, at the current value (@).
type query struct {
	segments []segment
	relative bool
}

// segment applies its selectors to a value or, if it is a descendant segment (..), to the value and everything in it.
type segment struct {
	selectors  []selector
	descendant bool
}

// selector is a member, a wildcard, a slice or a filter.
type selector any

type (
	// member selects by name in an object, by index in an array, or both.
	member struct {
		name            string
		index           int64
		byName, byIndex bool
	}
	wildcard struct{ bracketed bool }
	slice    struct {
		start, end *int64
		step       int64
	}
	filter struct{ test }
)

// ErrTooCostly is the error for a query whose work on some JSON is out of proportion to the size of that JSON, as that of
// $..a..a..a can be.
var ErrTooCostly = errors.New("it would have to read the JSON more than 200 times over")

// IsSingular reports whether the path has only names and indexes, and so at most one match.
func (q query) IsSingular() bool {
	return !slices.ContainsFunc(q.segments, func(s segment) bool { _, ok := s.only().(member); return !ok })
}

// only returns the selector of a child segment that has just one, and otherwise nil.
func (s segment) only() selector {
	if s.descendant || len(s.selectors) > 1 {
		return nil
	}
	return s.selectors[0]
}

// IsList reports whether the path asks for several values by [*], a slice or a list of selectors. Other paths that are not
// singular search for a value.
func (p *Path) IsList() bool {
	return slices.ContainsFunc(p.segments, func(s segment) bool {
		_, isSlice := s.selectors[0].(slice)
		return len(s.selectors) > 1 || isSlice || s.selectors[0] == wildcard{bracketed: true}
	})
}

// FirstName returns the name that the path starts with, or "".
func (p *Path) FirstName() string {
	if len(p.segments) == 0 {
		return ""
	}
	first, _ := p.segments[0].only().(member)
	return first.name
}

// Select calls yield with each match in json, in the RFC's order, until yield returns false. The JSON must be valid for the
// matches to mean anything. The error is [ErrTooCostly] or that of the context.
func (p *Path) Select(ctx context.Context, json string, yield func(string) bool) error {
	e := newEvaluation(ctx, json)
	if e.json != "" {
		e.walk(p.segments, root, func(v value) bool { return yield(e.text(v)) })
	}
	return e.err
}

// Array returns the matches as one JSON array, or "" if the path leads nowhere. A path of only names, indexes and [*] keeps
// the shape of the data, with an array for each [*]. It fails with [ErrTooCostly] if the array is far larger than json.
func (p *Path) Array(ctx context.Context, json string) (string, error) {
	e := newEvaluation(ctx, json)
	if e.json == "" {
		return "", nil
	}
	if !slices.ContainsFunc(p.segments, func(s segment) bool {
		_, isMember := s.only().(member)
		return !isMember && s.only() != wildcard{bracketed: true}
	}) {
		nested := e.appendNested(nil, p.segments, root)
		return string(nested), e.err
	}
	var out []byte
	e.walk(p.segments, root, func(v value) bool {
		out = append(append(out, ','), e.text(v)...)
		return e.spend(copyCost * len(e.text(v)))
	})
	if out == nil || e.err != nil {
		return "", e.err
	}
	return "[" + string(out[1:]) + "]", nil
}

func (e *evaluation) appendNested(out []byte, segments []segment, v value) []byte {
	if len(segments) == 0 {
		return append(out, e.text(v)...)
	}
	if m, ok := segments[0].only().(member); ok {
		if child, ok := e.member(v, m); ok {
			return e.appendNested(out, segments[1:], child)
		}
		return out
	}
	if !e.isContainer(v) {
		return out
	}
	out = append(out, '[')
	for c := e.children(v); c.next(); {
		before := len(out)
		if out = e.appendNested(out, segments[1:], c.value); len(out) > before {
			out = append(out, ',')
		}
	}
	if out[len(out)-1] == ',' {
		out = out[:len(out)-1]
	}
	return append(out, ']')
}
