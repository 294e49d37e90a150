package yamltree

import (
	"maps"
	"slices"
	"strings"

	"github.com/goccy/go-yaml/ast"

	"github.com/dogged-crawler/dogged/internal/text/suggest"
)

// Resolve returns the node behind any anchors, aliases and tags. If that fails, it records a problem and returns nil.
func (t *Tree) Resolve(n ast.Node) ast.Node {
	for {
		t.visits++
		if t.visits > maxVisits {
			t.reportAt(nil, "the file's aliases repeat without end; write them out")
			return nil
		}
		switch wrapper := n.(type) {
		case *ast.AnchorNode:
			n = wrapper.Value
		case *ast.TagNode:
			n = wrapper.Value
		case *ast.AliasNode:
			name := wrapper.Value.GetToken().Value
			if n = t.anchors[name]; n == nil {
				t.Report(wrapper, "YAML reads a value that starts with * as an alias; put it in quotes: \"*%s\"", name)
			}
		default:
			return n
		}
	}
}

// Text returns a scalar as it was written, so that 1.10 does not become 1.1, nor 007 become 7. For null or any other kind
// of node it records a problem and returns false.
func (t *Tree) Text(n ast.Node) (string, bool) {
	switch scalar := t.Resolve(n).(type) {
	case nil:
	case *ast.NullNode:
		t.Report(n, "a value is missing here; if it starts with #, put it in quotes")
	case *ast.LiteralNode:
		return strings.TrimSpace(scalar.Value.Value), true
	case *ast.StringNode:
		return scalar.Value, true
	case ast.ScalarNode:
		return scalar.GetToken().Value, true
	default:
		t.Report(n, `want a single value here; if it starts with [ or { or has ": " in it, put it in quotes`)
	}
	return "", false
}

// List returns the entries of a sequence. Null counts as an empty list, and any other node as a list of one.
func (t *Tree) List(n ast.Node) []ast.Node {
	switch value := t.Resolve(n).(type) {
	case nil, *ast.NullNode:
		return nil
	case *ast.SequenceNode:
		return value.Values
	default:
		return []ast.Node{value}
	}
}

// Texts returns the scalars of a list, and records a problem for each scalar that check rejects.
func (t *Tree) Texts(n ast.Node, check func(string) error) (all []string) {
	for _, entry := range t.List(n) {
		if text, ok := t.Text(entry); ok {
			t.Check(entry, check(text))
			all = append(all, text)
		}
	}
	return all
}

// Pair is an entry of a mapping.
type Pair struct {
	Name       string
	Key, Value ast.Node
}

// Pairs returns the entries of a mapping in order, including the entries that the merge key << brings in.
func (t *Tree) Pairs(n ast.Node) []Pair { return t.mergedPairs(n, 0) }

func (t *Tree) mergedPairs(n ast.Node, depth int) (all []Pair) {
	mapping, ok := t.Resolve(n).(*ast.MappingNode)
	if !ok || depth > maxNesting {
		if value := t.Resolve(n); value != nil && value.Type() != ast.NullType {
			t.Report(n, "want lines of the form `name: value` here")
		}
		return nil
	}
	for _, entry := range mapping.Values {
		if entry.Key.IsMergeKey() {
			for _, source := range t.List(entry.Value) {
				for _, p := range t.mergedPairs(source, depth+1) {
					if !slices.ContainsFunc(all, func(q Pair) bool { return q.Name == p.Name }) {
						all = append(all, p)
					}
				}
			}
		} else if name, ok := t.Text(entry.Key); ok {
			all = append(slices.DeleteFunc(all, func(q Pair) bool { return q.Name == name }), Pair{name, entry.Key, entry.Value})
		}
	}
	return all
}

// Keys maps each key that a mapping may have to the function that reads its value.
type Keys map[string]func(value ast.Node)

// Read calls the function in known for each key of a mapping, and records a problem for each unknown key. A missing
// required key is a problem too, unless an unknown key may be its misspelling or the mapping is malformed.
func (t *Tree) Read(n ast.Node, known Keys, required ...string) {
	before := len(t.problems)
	pairs, misspelt := t.Pairs(n), false
	malformed := len(t.problems) > before
	for _, p := range pairs {
		if reader := known[p.Name]; reader != nil {
			reader(p.Value)
		} else {
			misspelt = true
			t.Report(p.Key, "unknown key %q; %s", p.Name, suggest.Hint(p.Name, slices.Collect(maps.Keys(known))))
		}
	}
	for _, name := range required {
		if !malformed && !misspelt && !slices.ContainsFunc(pairs, func(p Pair) bool { return p.Name == name }) {
			t.Report(n, "the key %q is missing here; add it", name)
		}
	}
}

// Value converts a scalar with parse, and records any error as a problem. It returns the zero value if n is not a scalar.
func Value[T any](t *Tree, n ast.Node, parse func(string) (T, error)) (value T) {
	if text, ok := t.Text(n); ok {
		var err error
		value, err = parse(text)
		t.Check(n, err)
	}
	return value
}
