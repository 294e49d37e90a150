package extract

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
)

// JSONLD compiles a selector for the page's JSON-LD: a type and an optional path, as in Product.offers.price. JSON-LD
// allows a list wherever it allows one value, so if offers is a list, the price of each offer matches.
func JSONLD(source string) (*Selector, error) {
	steps, err := linkedDataSteps(source)
	if err == nil && len(steps) == 0 {
		err = errors.New("it has no type")
	}
	if err != nil {
		return nil, fmt.Errorf("bad JSON-LD path %q: %w; write a type with any path into it, as in Product.offers.price", source, err)
	}
	return &Selector{source: source, json: true, find: func(n Node, limit int) []Node {
		if n.doc == nil {
			return nil
		}
		w := linkedWalk{linkedData: n.doc.linkedData(), limit: limit}
		for _, e := range w.outermost[steps[0]] {
			w.walk(linkedValue{value: e.value, block: e.block, isStart: true}, steps[1:])
		}
		return w.nodes
	}}, nil
}

// linkedDataSteps returns the steps of a path, each in the syntax of gjson.
func linkedDataSteps(source string) ([]string, error) {
	_, steps, err := gjsonPath(source)
	if slices.ContainsFunc(steps, func(step string) bool { return strings.HasPrefix(step, "#(") }) {
		return nil, errors.New("it cannot have a query")
	}
	return slices.DeleteFunc(steps, func(step string) bool { return step == "#" }), err
}

// linkedValue is a value in the page's JSON-LD.
type linkedValue struct {
	value gjson.Result
	block int32
	// isStart is set for an entity that was selected by its type. Other objects with its @id are selected separately.
	isStart bool
	// referenced is set if the path to this value followed an @id. Only then can work be out of proportion to the page.
	referenced bool
}

// linkedWalk collects the matches of one path.
type linkedWalk struct {
	*linkedData
	limit int
	nodes []Node
}

// below returns the matches of a path that goes on from an earlier match.
func (l *linkedData) below(n Node, steps []string, limit int) []Node {
	w := linkedWalk{linkedData: l, limit: limit}
	w.walk(linkedValue{value: gjson.Parse(n.value), block: n.block}, steps)
	return w.nodes
}

// resolveAll replaces each match that is a reference or an @value with what it stands for.
func (l *linkedData) resolveAll(nodes []Node, block int32) []Node {
	for i := range nodes {
		at := l.resolve(linkedValue{value: gjson.Parse(nodes[i].value), block: block})
		if nodes[i].block = at.block; at.value.Type != gjson.Null && l.spend(at) {
			nodes[i].value = strings.TrimSpace(at.value.Raw)
		}
	}
	return nodes
}

func (w *linkedWalk) isDone() bool { return w.limit >= 0 && len(w.nodes) >= w.limit || w.budget < 0 }

func (w *linkedWalk) walk(at linkedValue, steps []string) {
	if len(steps) == 0 && !at.isStart {
		at = w.resolve(at)
	}
	if at.value.Type == gjson.Null || w.isDone() || !w.spend(at) {
		return
	}
	switch {
	case at.value.IsArray() && (len(steps) == 0 || !isIndex(steps[0])):
		at.value.ForEach(func(_, member gjson.Result) bool {
			if at.value = member; member.IsArray() && len(steps) == 0 {
				w.add(at)
			} else {
				w.walk(at, steps)
			}
			return !w.isDone()
		})
	case len(steps) == 0:
		w.add(at)
	default:
		w.walk(w.property(at, steps[0]), steps[1:])
	}
}

func isIndex(step string) bool {
	_, err := strconv.ParseUint(step, 10, 64)
	return err == nil
}

func (w *linkedWalk) add(at linkedValue) {
	w.nodes = append(w.nodes, Node{doc: w.doc, kind: jsonValue, value: strings.TrimSpace(at.value.Raw), block: at.block})
}

// property returns the value that one step leads to. If the object lacks it, objects with the same @id are tried.
func (l *linkedData) property(at linkedValue, step string) linkedValue {
	next := linkedValue{block: at.block, referenced: at.referenced}
	if at.value.Type == gjson.JSON {
		next.value = at.value.Get(step)
	}
	if next.value.Exists() || at.isStart || at.value.IsArray() {
		return next
	}
	object := keywordsOf(at.value)
	switch {
	case object.list.Exists() && isIndex(step):
		next.value = object.list.Get(step)
	case object.list.Exists():
		next.value = object.list.Get("#." + step)
	case step == "0": // one value is a list of one
		next.value = at.value
	default:
		for _, e := range l.descriptions(object, at.block) {
			if value := e.get(step); value.Exists() {
				return linkedValue{value: value, block: e.block, referenced: true}
			}
		}
	}
	return next
}

// resolve returns what a reference, an @value or an @list stands for, and any other value as it is.
func (l *linkedData) resolve(at linkedValue) linkedValue {
	switch object := keywordsOf(at.value); {
	case object.value.Exists():
		at.value = object.value
	case object.list.Exists():
		at.value = object.list
	case !object.hasProperties:
		if found := l.descriptions(object, at.block); len(found) > 0 {
			return linkedValue{value: found[0].value, block: found[0].block, referenced: true}
		}
	}
	return at
}
