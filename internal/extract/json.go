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

// Raw returns n's JSON, on one line, if it is a part of some.
func (n Node) Raw() (string, bool) {
	if n.kind != jsonValue || n.value[0] != '{' && n.value[0] != '[' {
		return strings.ToValidUTF8(n.value, "\uFFFD"), n.kind == jsonValue
	}
	var compact bytes.Buffer
	err := json.Compact(&compact, []byte(n.value))
	return strings.ToValidUTF8(compact.String(), "\uFFFD"), err == nil
}

// checkJSON uses the standard scanner because it has a limit on depth, where gjson would overflow the stack.
func checkJSON(text []byte) error {
	if json.Valid(text) {
		return nil
	}
	return json.Unmarshal(text, new(json.RawMessage))
}

// asJSON returns the JSON that n is or, as a <script> or an attribute may, holds. It is empty if there is none.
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

// gjsonPath also takes the plain part of JSONPath, as in $.items[*].tags[0].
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

// JSONPath compiles a path into JSON.
func JSONPath(source string) (*Selector, error) {
	path, err := gjsonPath(source)
	if err != nil {
		return nil, err
	}
	// Each [*] makes a level of arrays that are not in the document.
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

// appendMatches adds a value as it is if one is wanted, and else what is in it, through so many levels of arrays. A null is no match.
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
