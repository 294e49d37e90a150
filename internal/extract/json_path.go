package extract

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/extract/jsonpath"
)

// jsonPath is a compiled path, in JSONPath or in the syntax of GJSON.
type jsonPath struct {
	source, firstName string
	// first returns the value of a field that is not a list, as JSON. It is "" if the path leads nowhere.
	first func(d *Document, json string) string
	all   func(d *Document, json string) []Node
}

// JSONPath compiles a selector for values in JSON, such as $.items[*].name or items.0.name.
func JSONPath(source string) (*Selector, error) {
	path, err := compileJSONPath(source)
	if err != nil {
		return nil, fmt.Errorf("bad JSON path %q: %w; write one as $.items[*].name, $.items[?@.kind=='a'].name or items.0.name",
			source, err)
	}
	steps, err := linkedDataSteps(source)
	canFollowLinks := err == nil && len(steps) > 0 && !strings.ContainsAny(source, "#?")
	return &Selector{source: source, json: true, find: func(n Node, limit int) []Node {
		nodes := n.findJSON(path, limit)
		if n.block == 0 {
			return nodes
		}
		// In JSON-LD, a plain path may reach more by following references and looking through lists.
		if canFollowLinks && len(nodes) != limit {
			if more := n.doc.linkedData().below(n, steps, limit); len(more) > len(nodes) {
				return more
			}
		}
		return n.doc.linkedData().resolveAll(nodes, n.block)
	}}, nil
}

// compileJSONPath reads a path as JSONPath if it starts with $ or has what only JSONPath has, and otherwise as GJSON.
func compileJSONPath(source string) (*jsonPath, error) {
	standard := source
	switch {
	case hasModifier(source):
		return compileGJSON(source)
	case strings.HasPrefix(source, "$"):
	case strings.HasPrefix(source, "[") || strings.HasPrefix(source, ".."):
		standard = "$" + source
	case strings.Contains(source, "[") || strings.Contains(source, ".."):
		standard = "$." + source
	default:
		return compileGJSON(source)
	}
	parsed, err := jsonpath.Parse(standard)
	if err == nil {
		return standardPath(source, parsed), nil
	}
	path, gjsonErr := compileGJSON(source)
	if gjsonErr != nil && !strings.Contains(source, "#") {
		return nil, err
	}
	return path, gjsonErr
}

func standardPath(source string, parsed *jsonpath.Path) *jsonPath {
	path, isList := &jsonPath{source: source, firstName: parsed.FirstName()}, parsed.IsList()
	path.first = func(d *Document, json string) (match string) {
		var err error
		if isList {
			match, err = parsed.Array(d.pathContext(), json)
		} else {
			err = parsed.Select(d.pathContext(), json, func(next string) bool { match = next; return match == "null" })
		}
		d.failPath(source, err)
		return match
	}
	isSingular := parsed.IsSingular()
	path.all = func(d *Document, json string) (nodes []Node) {
		if isSingular {
			return appendMatches(d, gjson.Parse(path.first(d, json)), 1, nil)
		}
		d.failPath(source, parsed.Select(d.pathContext(), json, func(match string) bool {
			if match != "null" {
				nodes = append(nodes, Node{doc: d, kind: jsonValue, value: match})
			}
			return true
		}))
		return nodes
	}
	return path
}

// pathContext returns the document's context. d is nil for a JSON value that does not come from a page.
func (d *Document) pathContext() context.Context {
	if d == nil {
		return context.Background()
	}
	return d.ctx
}

func (d *Document) failPath(source string, err error) {
	if errors.Is(err, jsonpath.ErrTooCostly) {
		err = crawl.Limitf("the path %s is too costly here: %v; use fewer .. in it", source, err)
	}
	if d != nil && err != nil {
		d.fail(err)
	}
}

// find returns all the matches if limit is negative, and otherwise one. A null is never a match.
func (p *jsonPath) find(d *Document, json string, limit int) []Node {
	if limit < 0 {
		return p.all(d, json)
	}
	if match := p.first(d, json); match != "" && match != "null" {
		return []Node{{doc: d, kind: jsonValue, value: match}}
	}
	return nil
}

// appendMatches appends value to nodes. It flattens up to the given number of levels of arrays, so that each member is a match.
func appendMatches(d *Document, value gjson.Result, levels int, nodes []Node) []Node {
	switch {
	case value.Type == gjson.Null:
	case levels > 0 && value.IsArray():
		value.ForEach(func(_, member gjson.Result) bool {
			nodes = appendMatches(d, member, levels-1, nodes)
			return true
		})
	default:
		nodes = append(nodes, Node{doc: d, kind: jsonValue, value: strings.TrimSpace(value.Raw)})
	}
	return nodes
}
