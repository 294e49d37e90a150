package extract

import (
	"errors"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"golang.org/x/net/html/atom"
)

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
	}
	if d.linked != nil {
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
