package extract

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"golang.org/x/net/html"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/extract/loosejson"
	"github.com/dogged-crawler/dogged/internal/weburl"
)

const (
	// maxLinkedDepth is how deep in a block entities are looked for. Each level reads the levels below it again.
	maxLinkedDepth = 64
	// maxDescriptions is how many of the objects that share an @id are looked at.
	maxDescriptions = 16
	// maxTypes is how many of an object's types are looked at.
	maxTypes = 32
	// maxReferenceWork is how many bytes the selectors of one page may reach by following references, each step counting for
	// at least minStepWork. A small graph can have any number of paths through it.
	maxReferenceWork = 256 << 20
	minStepWork      = 256
)

// linkedData is the index of a page's JSON-LD.
type linkedData struct {
	doc *Document
	// origin and path, with any query, make up the page's URL.
	origin, path string
	// outermost has, by type, the entities that are not inside another of that type. This keeps the price of a related product
	// from being taken for the price of the page's own.
	outermost map[string][]*entity
	byID      map[entityID][]*entity
	budget    int
}

// entityID is an @id within one block, or with block 0 within the page.
type entityID struct {
	id    string
	block int32
}

// entity is a JSON-LD object that has an @type or an @id.
type entity struct {
	value      gjson.Result
	block      int32 // counted from 1
	types      []string
	properties map[string]gjson.Result // those that references have asked for
}

func (e *entity) get(step string) gjson.Result {
	value, ok := e.properties[step]
	if !ok {
		if e.properties == nil {
			e.properties = map[string]gjson.Result{}
		}
		value = e.value.Get(step)
		e.properties[step] = value
	}
	return value
}

// keywords are the members of an object that mean something to JSON-LD itself.
type keywords struct {
	id            string
	types         []string // without their vocabulary, as in Product
	value, list   gjson.Result
	hasProperties bool
}

func keywordsOf(object gjson.Result) (k keywords) {
	if !object.IsObject() {
		return k
	}
	object.ForEach(func(name, value gjson.Result) bool {
		switch name.Str {
		case "@id":
			k.id = value.Str
		case "@type":
			value.ForEach(func(_, kind gjson.Result) bool { // it visits a single string too
				k.types = append(k.types, strings.TrimSpace(kind.Str[strings.LastIndexAny(kind.Str, "/:#")+1:]))
				return len(k.types) < maxTypes
			})
		case "@value":
			k.value = value
		case "@list", "@set":
			k.list = value
		case "@context":
		default:
			k.hasProperties = true
		}
		return true
	})
	return k
}

func (d *Document) linkedData() *linkedData {
	if d.json.linkedData != nil {
		return d.json.linkedData
	}
	l := &linkedData{doc: d, outermost: map[string][]*entity{}, byID: map[entityID][]*entity{}, budget: maxReferenceWork}
	if weburl.HasScheme(d.response.URL) {
		l.path = weburl.URL(d.response.URL).PathAndQuery()
		l.origin = strings.TrimSuffix(d.response.URL, l.path)
	}
	d.json.linkedData = l
	var block int32
	for n := range d.tree().Descendants() {
		if !isScript(n) {
			continue
		}
		if scriptType, _ := (Node{node: n}).Attr("type"); strings.Contains(strings.ToLower(scriptType), "ld+json") {
			block++
			if err := l.addBlock(leadingText(n), block); err != nil {
				err = fmt.Errorf("block %d of JSON-LD cannot be read: %w", block, err)
				d.unreadable = append(d.unreadable, Unreadable{"unreadable JSON-LD", err})
			}
		}
	}
	return l
}

func (l *linkedData) addBlock(text string, block int32) (err error) {
	values := []string{text}
	if !json.Valid([]byte(text)) {
		values, err = loosejson.Values(text)
	} else if inner := gjson.Parse(text); inner.Type == gjson.String { // it was encoded twice
		values, err = loosejson.Values(inner.Str)
	}
	if err != nil && len(values) == 0 && strings.Contains(text, "&") { // a template may have escaped its quotes too
		if unescaped, again := loosejson.Values(html.UnescapeString(text)); again == nil {
			values, err = unescaped, nil
		}
	}
	for _, value := range values {
		if !l.collect(gjson.Parse(value), block, map[string]bool{}, 0) {
			err = cmp.Or(err, fmt.Errorf("it is nested more than %d deep", maxLinkedDepth))
		}
	}
	return err
}

// collect indexes the entities in value, each before those inside it. enclosing has the types of the entities around value.
// It reports whether it reached all of them.
func (l *linkedData) collect(value gjson.Result, block int32, enclosing map[string]bool, depth int) bool {
	if value.Type != gjson.JSON || depth == maxLinkedDepth {
		return value.Type != gjson.JSON
	}
	if object := keywordsOf(value); object.types != nil || object.id != "" {
		e := &entity{value: value, block: block, types: object.types}
		for _, name := range object.types {
			if !enclosing[name] {
				l.outermost[name], enclosing[name] = append(l.outermost[name], e), true
				defer delete(enclosing, name)
			}
		}
		if object.id != "" && object.hasProperties {
			id := l.relative(object.id)
			for _, key := range []entityID{{id, block}, {id, 0}} {
				if len(l.byID[key]) < maxDescriptions {
					l.byID[key] = append(l.byID[key], e)
				}
			}
		}
	}
	complete := true
	value.ForEach(func(name, inner gjson.Result) bool {
		complete = (name.Str == "@context" || l.collect(inner, block, enclosing, depth+1)) && complete
		return true
	})
	return complete
}

// relative returns an id in its shortest form on this page, so that https://example.com/a#x, /a#x and #x are the same.
func (l *linkedData) relative(id string) string {
	if rest, ok := strings.CutPrefix(id, l.origin); ok && strings.HasPrefix(rest, "/") {
		id = rest
	}
	if rest, ok := strings.CutPrefix(id, l.path); ok && strings.HasPrefix(rest, "#") {
		id = rest
	}
	return id
}

// descriptions returns the entities with an object's @id, those of its own block first. Sites give a page's URL as the id of
// unrelated things, so an object that has a type and properties of its own is only matched with entities of that type.
func (l *linkedData) descriptions(object keywords, block int32) []*entity {
	if object.id == "" {
		return nil
	}
	id := l.relative(object.id)
	found := slices.Clone(l.byID[entityID{id, block}])
	if !strings.HasPrefix(id, "_:") { // such a name holds only within its block
		found = append(found, l.byID[entityID{id, 0}]...)
	}
	differs := func(e *entity) bool {
		return object.types != nil && e.types != nil &&
			!slices.ContainsFunc(e.types, func(name string) bool { return slices.Contains(object.types, name) })
	}
	if object.hasProperties || slices.ContainsFunc(found, func(e *entity) bool { return !differs(e) }) {
		found = slices.DeleteFunc(found, differs)
	}
	return found
}

// spend counts the work of looking at a value, and fails the page once there has been too much.
func (l *linkedData) spend(at linkedValue) bool {
	if at.referenced {
		l.budget -= max(len(at.value.Raw), minStepWork)
	}
	if l.budget < 0 {
		l.doc.fail(crawl.Limitf("the references in its JSON-LD lead to more than %d MiB of values", maxReferenceWork>>20))
	}
	return l.budget >= 0
}
