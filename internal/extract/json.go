package extract

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"golang.org/x/net/html/atom"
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
			if d.json = new(string(text)); d.response.Status != http.StatusNoContent {
				if err := checkJSON(text); err != nil {
					d.json, d.notJSON = new(""), fmt.Errorf("the page is not JSON: %w", err)
				}
			}
		}
		d.err = cmp.Or(d.err, d.notJSON)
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
	bracket    = regexp.MustCompile(`\[(?:(\d+)|(\*?)|'([^']*)'|"([^"]*)")\]`)
	notGJSON   = regexp.MustCompile(`\.\.|\[(\?|-|\d*:)`)
	ownAtSigns = regexp.MustCompile(`(^|\.)@(type|id|context|graph|value|language)\b`)
)

// gjsonPath also takes the plain part of JSONPath, as in $.items[*].tags[0].
func gjsonPath(source string) (string, error) {
	if source == "" || notGJSON.MatchString(source) {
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
	return ownAtSigns.ReplaceAllString(strings.TrimPrefix(path, "."), `$1\@$2`), nil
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
		return members(n.doc, at(n.asJSON(), path), limit, levels, nil)
	}}, nil
}

func at(text, path string) gjson.Result {
	if path == "" {
		return gjson.Parse(text)
	}
	return gjson.Get(text, path)
}

// members adds a value as it is if one is wanted, and else what is in it, through so many levels of arrays. A null is no match.
func members(d *Document, value gjson.Result, limit, levels int, nodes []Node) []Node {
	switch {
	case value.Type == gjson.Null:
	case limit < 0 && levels > 0 && value.IsArray():
		value.ForEach(func(_, member gjson.Result) bool {
			nodes = members(d, member, limit, levels-1, nodes)
			return true
		})
	default:
		nodes = append(nodes, Node{doc: d, kind: jsonValue, value: strings.TrimSpace(value.Raw)})
	}
	return nodes
}

// JSONLD compiles a type of the page's linked data, with any path into it, as in Product.offers.price.
// Where the path meets a list in place of one thing, as linked data allows, it goes through each.
func JSONLD(source string) (*Selector, error) {
	path, err := gjsonPath(source)
	if steps := strings.Split(path, "."); err == nil && steps[0] != "" {
		return &Selector{source: source, json: true, linked: true, find: func(n Node, limit int) (nodes []Node) {
			for _, thing := range n.doc.linkedData() {
				if thing.isOutermost(steps[0]) {
					nodes = walk(n.doc, gjson.Parse(thing.json), steps[1:], nodes)
				}
			}
			if limit >= 0 {
				return nodes[:min(len(nodes), limit)]
			}
			return nodes
		}}, nil
	}
	return nil, errors.New("write a type with any path into it, as in Product.offers.price")
}

func walk(d *Document, value gjson.Result, steps []string, nodes []Node) []Node {
	switch {
	case len(steps) == 0:
		return members(d, value, -1, 1, nodes)
	case steps[0] == "#":
		return walk(d, value, steps[1:], nodes)
	case value.IsArray() && strings.Trim(steps[0], "0123456789") != "":
		for _, member := range value.Array() {
			nodes = walk(d, member.Get(steps[0]), steps[1:], nodes)
		}
		return nodes
	}
	return walk(d, value.Get(steps[0]), steps[1:], nodes)
}

// thing is an object of linked data that has a type.
type thing struct {
	json   string
	within *thing
}

func (t *thing) is(name string) bool {
	return slices.ContainsFunc(gjson.Get(t.json, `\@type`).Array(), func(kind gjson.Result) bool {
		return kind.Str[strings.LastIndexAny(kind.Str, "/:")+1:] == name
	})
}

// isOutermost keeps a related product's price from passing for that of the product that names it.
func (t *thing) isOutermost(name string) bool {
	for outer := t.within; outer != nil; outer = outer.within {
		if outer.is(name) {
			return false
		}
	}
	return t.is(name)
}

// linkedData returns the typed things in the page's JSON-LD, each before those inside it.
func (d *Document) linkedData() []*thing {
	if d == nil {
		return nil
	} else if d.linked != nil {
		return d.linked
	}
	d.linked = []*thing{}
	const deepest = 16
	var gather func(gjson.Result, *thing, int)
	gather = func(value gjson.Result, within *thing, depth int) {
		if value.IsObject() && value.Get(`\@type`).Exists() {
			within = &thing{value.Raw, within}
			d.linked = append(d.linked, within)
		}
		if value.Type == gjson.JSON && depth < deepest {
			value.ForEach(func(_, inner gjson.Result) bool { gather(inner, within, depth+1); return true })
		}
	}
	// Many sites leave raw line breaks in their strings, and search engines bear with that.
	spaces := strings.NewReplacer("\n", " ", "\t", " ", "\r", " ")
	for n := range d.tree().Descendants() {
		if n.DataAtom != atom.Script || n.FirstChild == nil {
			continue
		}
		if kind, _ := (Node{node: n}).Attr("type"); strings.Contains(strings.ToLower(kind), "ld+json") {
			gather(gjson.Parse(Plain(spaces.Replace(n.FirstChild.Data)).asJSON()), nil, 0)
		}
	}
	return d.linked
}
