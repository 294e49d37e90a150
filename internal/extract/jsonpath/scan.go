package jsonpath

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// value is the offset at which a JSON value starts in the text that is being searched. Its end is found only when it is needed,
// so a path reads no further than its match.
type value int

// span is where a value starts and ends.
type span struct{ start, end int }

func (e *evaluation) text(v value) string { return e.json[v:e.end(v)] }

func (e *evaluation) end(v value) int {
	start := int(v)
	if start == e.last.start && e.last.end > 0 {
		return e.last.end
	}
	if e.containers != nil && e.isContainer(v) {
		if i, ok := slices.BinarySearchFunc(e.containers, start, func(s span, start int) int { return s.start - start }); ok {
			return e.containers[i].end
		}
	}
	e.last = span{start, valueEnd(e.json, start)}
	e.work += int64(e.last.end - start)
	return e.last.end
}

func (e *evaluation) isContainer(v value) bool { return e.json[v] == '{' || e.json[v] == '[' }

// cursor steps through the members of an object or an array.
type cursor struct {
	e      *evaluation
	parent value
	// key is the current member's name with its quotes. It is empty in an array.
	key   string
	value value
}

// children returns a cursor before the first member of an object or an array.
func (e *evaluation) children(v value) cursor { return cursor{e: e, parent: v, value: v} }

func (c *cursor) next() bool {
	json, from := c.e.json, int(c.parent)+1
	if c.value != c.parent {
		from = c.e.end(c.value)
	}
	at := skipSeparators(json, from)
	if json[c.parent] == '{' && at < len(json) && json[at] == '"' {
		end := stringEnd(json, at)
		c.key, at = json[at:end], skipSeparators(json, end)
	}
	if at == len(json) || json[at] == '}' || json[at] == ']' {
		return false
	}
	c.value = value(at)
	return c.e.spend(at + 1 - from)
}

// name returns the current member's name.
func (c *cursor) name() string {
	if len(c.key) >= 2 && strings.IndexByte(c.key, '\\') < 0 {
		return c.key[1 : len(c.key)-1]
	}
	return gjson.Parse(c.key).Str
}

func skipSeparators(json string, at int) int {
	for at < len(json) && (json[at] <= ' ' || json[at] == ',' || json[at] == ':') {
		at++
	}
	return at
}

func stringEnd(json string, at int) int {
	for {
		next := strings.IndexByte(json[at+1:], '"')
		if next < 0 {
			return len(json)
		}
		at += 1 + next
		escaped := false
		for i := at - 1; json[i] == '\\'; i-- {
			escaped = !escaped
		}
		if !escaped {
			return at + 1
		}
	}
}

var isStructural = [256]bool{'"': true, '{': true, '}': true, '[': true, ']': true}

func valueEnd(json string, at int) int {
	switch json[at] {
	case '"':
		return stringEnd(json, at)
	case '{', '[':
		return containerEnd(json, at)
	}
	for at++; at < len(json) && json[at] > ' ' && json[at] != ',' && !isStructural[json[at]]; {
		at++
	}
	return at
}

func containerEnd(json string, at int) int {
	for depth := 0; at < len(json); at++ {
		if !isStructural[json[at]] {
			continue
		}
		switch json[at] {
		case '"':
			at = stringEnd(json, at) - 1
		case '{', '[':
			depth++
		default:
			if depth--; depth == 0 {
				return at + 1
			}
		}
	}
	return len(json)
}

// indexContainers notes where every object and array ends. Without that, a descendant segment would read each byte once for
// every container around it.
func (e *evaluation) indexContainers() {
	if e.containers != nil {
		return
	}
	e.containers = []span{}
	var open []int
	for at := 0; at < len(e.json); at++ {
		switch e.json[at] {
		case '"':
			at = stringEnd(e.json, at) - 1
		case '{', '[':
			open, e.containers = append(open, len(e.containers)), append(e.containers, span{at, len(e.json)})
		case '}', ']':
			if last := len(open) - 1; last >= 0 {
				e.containers[open[last]].end, open = at+1, open[:last]
			}
		}
	}
}
