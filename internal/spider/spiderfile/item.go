package spiderfile

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/extract"
	"github.com/dogged-crawler/dogged/internal/spider/template"
	"github.com/dogged-crawler/dogged/internal/text/rawjson"
)

// itemRule is an entry of items. It makes an item for each match of its selector.
type itemRule struct {
	itemType string
	selector *extract.Selector // nil for one item of the whole page
	fetched  string            // see [pageContext.selectAll]
	isTable  bool              // the selector matches tables, and each row is an item
	pairs    *extract.Selector // finds labels and values that become further fields
	fields   []field           // nil for a table's row, to take every column
	key      []string          // the names of the fields that make up the item's key
	skipIf   []skipCondition
}

// skipCondition is an entry of skip_if. It has either a selector or a field.
type skipCondition struct {
	selector *extract.Selector // must match inside the item
	field    string
	regex    *regexp.Regexp // must match the field's text; if it is nil, the field must be empty
}

func (c skipCondition) matches(match extract.Node, object []byte) bool {
	if c.selector != nil {
		return c.selector.Matches(match)
	}
	value := gjson.GetBytes(object, gjson.Escape(c.field))
	if c.regex != nil {
		return c.regex.MatchString(rawjson.Text(value))
	}
	return value.Type == gjson.Null || isEmpty([]byte(value.Raw))
}

// apply emits the rule's items, and returns the number of matches.
func (it *itemRule) apply(page *pageContext) int {
	matches := page.selectAll(it.selector, it.fetched)
	var rows []extract.Row
	if it.isTable {
		tables := matches
		matches = nil
		for _, table := range tables {
			some, elements, err := table.Table()
			if err != nil {
				page.fail(fmt.Errorf("the table of %s items: %w", it.itemType, err))
			}
			rows, matches = append(rows, some...), append(matches, elements...)
		}
	}
	for i, match := range matches {
		if it.isTable {
			page.row = rows[i]
		}
		object, err := it.object(page, match)
		skip := slices.ContainsFunc(it.skipIf, func(c skipCondition) bool { return c.matches(match, object) })
		if skip || page.Env.ObeyRobotsMeta { // pagination compares pages by their items, even those left out
			page.matchedEntries = append(page.matchedEntries, string(object))
		}
		if skip {
			page.Note(crawl.NoteSkipped, 1)
			continue
		}
		key, keyErr := it.keyOf(object)
		if err = cmp.Or(err, keyErr); err != nil {
			page.fail(fmt.Errorf("%s item %d of %d: %w", it.itemType, i+1, len(matches), err))
		}
		page.fail(page.Emit(it.itemType, key, object))
	}
	return len(matches)
}

// object returns an item's fields, or after an error those that could be extracted.
func (it *itemRule) object(page *pageContext, match extract.Node) (object []byte, err error) {
	if it.isTable && it.fields == nil {
		object, err = appendRow(nil, page, page.row)
	} else {
		object, err = appendObject(make([]byte, 0, 128), page, it.fields, match)
	}
	if it.pairs == nil || object == nil {
		return object, err
	}
	var more extract.Row
	taken := map[string]bool{}
	rawjson.EachField(object, func(name string, _ gjson.Result) { taken[name] = true })
	for _, holder := range it.pairs.All(match) {
		pairs := holder.Pairs()
		for i, name := range pairs.Names {
			if !taken[name] {
				taken[name] = true
				more.Names, more.Values = append(more.Names, name), append(more.Values, pairs.Values[i])
			}
		}
	}
	rest, restErr := appendRow(nil, page, more)
	if len(object) > len("{}") && len(rest) > len("{}") {
		object[len(object)-1] = ','
		return append(object, rest[1:]...), err
	}
	return template.Merge(object, rest), cmp.Or(err, restErr)
}

// keyPartEscaper escapes the values in a key of several fields, which are joined by |, so that different values cannot give
// the same key.
var keyPartEscaper = strings.NewReplacer(`\`, `\\`, "|", `\|`)

func (it *itemRule) keyOf(object []byte) (_ string, err error) {
	parts := make([]string, len(it.key))
	for i, name := range it.key {
		parts[i] = rawjson.Text(gjson.GetBytes(object, gjson.Escape(name)))
		// A declared field in the key is required, and has reported its own error.
		if parts[i] == "" && !slices.ContainsFunc(it.fields, func(f field) bool { return f.name == name }) {
			err = fmt.Errorf("its key %q has no value", name)
		}
		if len(parts) > 1 {
			parts[i] = keyPartEscaper.Replace(parts[i])
		}
	}
	return strings.Join(parts, "|"), err
}
