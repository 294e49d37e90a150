package extract

import (
	"errors"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"golang.org/x/net/html/atom"
)

// JSONLD compiles a selector for the page's JSON-LD: a type and an optional path, as in Product.offers.price. JSON-LD
// allows a list wherever it allows one value, so if offers is a list, the price of each offer matches.
func JSONLD(source string) (*Selector, error) {
	path, err := gjsonPath(source)
	if steps := strings.Split(path, "."); err == nil && steps[0] != "" {
		return &Selector{source: source, json: true, find: func(n Node, limit int) (nodes []Node) {
			for _, e := range n.doc.linkedData() {
				if e.isOutermost(steps[0]) {
					nodes = appendPathMatches(n.doc, gjson.Parse(e.json), steps[1:], nodes)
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

func appendPathMatches(d *Document, value gjson.Result, steps []string, nodes []Node) []Node {
	switch {
	case len(steps) == 0:
		return appendMatches(d, value, -1, 1, nodes)
	case steps[0] == "#":
		return appendPathMatches(d, value, steps[1:], nodes)
	case value.IsArray() && strings.Trim(steps[0], "0123456789") != "":
		for _, member := range value.Array() {
			nodes = appendPathMatches(d, member.Get(steps[0]), steps[1:], nodes)
		}
		return nodes
	}
	return appendPathMatches(d, value.Get(steps[0]), steps[1:], nodes)
}

// entity is a JSON-LD object that has an @type.
type entity struct {
	json   string
	parent *entity
}

func (t *entity) hasType(name string) bool {
	return slices.ContainsFunc(gjson.Get(t.json, `\@type`).Array(), func(kind gjson.Result) bool {
		return kind.Str[strings.LastIndexAny(kind.Str, "/:")+1:] == name
	})
}

// isOutermost reports whether the entity has the named type and is not inside another entity of that type. This keeps the
// price of a related product from being taken for the price of the page's own.
func (t *entity) isOutermost(name string) bool {
	for outer := t.parent; outer != nil; outer = outer.parent {
		if outer.hasType(name) {
			return false
		}
	}
	return t.hasType(name)
}

// linkedData returns the entities in the page's JSON-LD, each before the entities inside it.
func (d *Document) linkedData() []*entity {
	if d == nil {
		return nil
	}
	if d.entities != nil {
		return d.entities
	}
	d.entities = []*entity{}
	const maxDepth = 16
	var collect func(gjson.Result, *entity, int)
	collect = func(value gjson.Result, parent *entity, depth int) {
		if value.IsObject() && value.Get(`\@type`).Exists() {
			parent = &entity{value.Raw, parent}
			d.entities = append(d.entities, parent)
		}
		if value.Type == gjson.JSON && depth < maxDepth {
			value.ForEach(func(_, inner gjson.Result) bool { collect(inner, parent, depth+1); return true })
		}
	}
	// Many sites leave raw line breaks in their strings. That is invalid JSON, but search engines accept it.
	spaces := strings.NewReplacer("\n", " ", "\t", " ", "\r", " ")
	for n := range d.tree().Descendants() {
		if n.DataAtom != atom.Script || n.FirstChild == nil {
			continue
		}
		if scriptType, _ := (Node{node: n}).Attr("type"); strings.Contains(strings.ToLower(scriptType), "ld+json") {
			collect(gjson.Parse(Plain(spaces.Replace(n.FirstChild.Data)).asJSON()), nil, 0)
		}
	}
	return d.entities
}
