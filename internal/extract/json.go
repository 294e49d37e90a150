package extract

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"strings"

	"github.com/tidwall/gjson"
)

// JSON returns a node for a valid JSON value.
func JSON(raw string) Node { return Node{kind: jsonValue, value: raw} }

// Raw returns n's JSON on one line, and reports whether n is a JSON value.
func (n Node) Raw() (string, bool) {
	if n.kind != jsonValue || n.value[0] != '{' && n.value[0] != '[' {
		return strings.ToValidUTF8(n.value, "\uFFFD"), n.kind == jsonValue
	}
	var compact bytes.Buffer
	err := json.Compact(&compact, []byte(n.value))
	return strings.ToValidUTF8(compact.String(), "\uFFFD"), err == nil
}

// checkJSON validates with encoding/json, which limits the depth. gjson's validator would overflow the stack on deep
// nesting.
func checkJSON(text []byte) error {
	if json.Valid(text) {
		return nil
	}
	return json.Unmarshal(text, new(json.RawMessage))
}

// asJSON returns the JSON in n, or "" if there is none. Besides a JSON value or a whole page, n may be a <script> or an
// attribute whose text is JSON.
func (n Node) asJSON() string {
	text := n.value
	switch d := n.doc; n.kind {
	case jsonValue:
		return text
	case wholePage:
		if d.json == nil {
			text := d.Text()
			d.json = new(string(text))
			if d.response.Status != http.StatusNoContent {
				if err := checkJSON(text); err != nil {
					d.json, d.jsonErr = new(""), fmt.Errorf("the page is not JSON: %w", err)
				}
			}
		}
		d.err = cmp.Or(d.err, d.jsonErr)
		return *d.json
	case element:
		if n.node.FirstChild != nil {
			text = n.node.FirstChild.Data
		}
	}
	if checkJSON([]byte(text)) != nil {
		return ""
	}
	return text
}

var (
	bracket             = regexp.MustCompile(`\[(?:(\d+)|(\*?)|'([^']*)'|"([^"]*)")\]`)
	unsupportedJSONPath = regexp.MustCompile(`\.\.|\[(\?|-|\d*:)`)
	jsonLDKeyword       = regexp.MustCompile(`(^|\.)@(type|id|context|graph|value|language)\b`)
)

// gjsonPath converts a path to the syntax of gjson. It accepts that syntax, and simple JSONPath such as $.items[*].tags[0].
func gjsonPath(source string) (string, error) {
	if source == "" || unsupportedJSONPath.MatchString(source) {
		return "", fmt.Errorf("bad JSON path %q; write one as items.0.name, $.items[*].name, or with a filter as items.#(kind==\"a\")#.name", source)
	}
	path := bracket.ReplaceAllStringFunc(source, func(step string) string {
		m := bracket.FindStringSubmatch(step)
		if name := m[1] + m[3] + m[4]; name != "" {
			return "." + gjson.Escape(name)
		}
		return ".#"
	})
	if path == "$" || strings.HasPrefix(path, "$.") {
		path = path[1:]
	}
	if strings.HasSuffix(source, "]") { // to gjson, a # at the end is a count
		path = strings.TrimSuffix(path, ".#")
	}
	return jsonLDKeyword.ReplaceAllString(strings.TrimPrefix(path, "."), `$1\@$2`), nil
}

// JSONPath compiles a selector for values in JSON, such as items.0.name or $.items[*].name.
func JSONPath(source string) (*Selector, error) {
	path, err := gjsonPath(source)
	if err != nil {
		return nil, err
	}
	// gjson wraps the results of each [*] in an array that is not in the document. Count the levels to flatten.
	levels := strings.Count(path, "#.")
	if levels == 0 || strings.HasSuffix(source, "[*]") {
		levels++
	}
	return &Selector{source: source, json: true, find: func(n Node, limit int) []Node {
		return appendMatches(n.doc, getPath(n.asJSON(), path), limit, levels, nil)
	}}, nil
}

func getPath(text, path string) gjson.Result {
	if path == "" {
		return gjson.Parse(text)
	}
	return gjson.Get(text, path)
}

// appendMatches appends value to nodes. If all matches are wanted (limit is negative), it flattens up to the given number
// of levels of arrays, so that each member is a match. A null is never a match.
func appendMatches(d *Document, value gjson.Result, limit, levels int, nodes []Node) []Node {
	switch {
	case value.Type == gjson.Null:
	case limit < 0 && levels > 0 && value.IsArray():
		value.ForEach(func(_, member gjson.Result) bool {
			nodes = appendMatches(d, member, limit, levels-1, nodes)
			return true
		})
	default:
		nodes = append(nodes, Node{doc: d, kind: jsonValue, value: strings.TrimSpace(value.Raw)})
	}
	return nodes
}
