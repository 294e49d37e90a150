package spiderfile

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/extract"
	"github.com/dogged-crawler/dogged/internal/extract/content"
	"github.com/dogged-crawler/dogged/internal/extract/convert"
	"github.com/dogged-crawler/dogged/internal/spider/template"
	"github.com/dogged-crawler/dogged/internal/sys/budget"
	"github.com/dogged-crawler/dogged/internal/text/rawjson"
	"github.com/dogged-crawler/dogged/internal/weburl"
)

// field describes how to extract one value from a page.
type field struct {
	name string

	// The source of the value. At most one is set. With none, the source is the node in which the field is looked up.
	alternatives    []field // tried in order until one gives a value
	selectors       []*extract.Selector
	template        gjson.Result
	header          string
	pageURL         bool
	metadata        string // one of [extract.MetadataNames]
	column          string // of the table's row that the item is made of
	status, failure bool

	// The source is looked up in the whole page, or in the JSON that the page has fetched from a URL, and not in the match.
	fromPage     bool
	fetched      string
	label        string // takes the value with this label from each node
	usesSiblings bool   // a template in it refers to an earlier field

	attr                string
	content             content.Format
	without             []*extract.Selector // what is left out of the content
	regex               *regexp.Regexp
	replacements        []replacement
	valueType           valueType
	decimalMark, format string
	fields              []field
	list                bool
	isTotal             bool // its text is searched for the largest number

	defaultValue      []byte // JSON
	required, lenient bool
}

// valueType is the type that a field is converted to. If it is empty, a JSON value is kept as it is and anything else becomes
// text.
type valueType string

const (
	asText    valueType = "text"
	asHTML    valueType = "html"
	asURL     valueType = "url"
	asInteger valueType = "integer"
	asDecimal valueType = "decimal"
	asBoolean valueType = "boolean"
	asDate    valueType = "date"
	asExists  valueType = "exists"
	asTable   valueType = "table"
	asPairs   valueType = "pairs"
)

func typeNames() (names []string) {
	for _, t := range []valueType{asText, asHTML, asURL, asInteger, asDecimal, asBoolean, asDate, asExists, asTable, asPairs} {
		names = append(names, string(t))
	}
	return names
}

// appendObject extracts the fields from n and appends them as a JSON object. It returns the first error but still extracts
// the remaining fields, so that dogged try can show them all.
func appendObject(out []byte, page *pageContext, fields []field, n extract.Node) (_ []byte, err error) {
	start := len(out)
	out = append(out, '{')
	for i := range fields {
		f := &fields[i]
		data := page.values.Data
		if f.usesSiblings {
			page.values.Data = template.Merge(slices.Concat(out[start:], []byte("}")), data)
		}
		if i > 0 {
			out = append(out, ',')
		}
		if full := page.CheckRoom(len(out)); full != nil {
			return nil, full
		}
		value, fieldErr := f.value(page, n)
		page.values.Data = data
		if full := page.CheckRoom(len(out) + len(value)); full != nil {
			return nil, full
		}
		err = cmp.Or(err, fieldErr)
		if value == nil {
			value = []byte("null")
		}
		out = append(append(rawjson.AppendString(out, f.name), ':'), value...)
	}
	return append(out, '}'), err
}

func isEmpty(value []byte) bool {
	return value == nil || string(value) == `""` || string(value) == "[]"
}

// value returns the field's value as JSON, or nil if it has none. It applies the lenient, default and required settings.
func (f *field) value(page *pageContext, n extract.Node) ([]byte, error) {
	value, err := f.find(page, n)
	if err != nil && f.lenient {
		page.ChangeState(crawl.StateChange{Name: "unconverted " + f.name, Add: 1})
		value, err = nil, nil
	}
	switch {
	case err != nil:
		return nil, fmt.Errorf("the field %q: %w", f.name, err)
	case isEmpty(value) && f.defaultValue != nil:
		return f.defaultValue, nil
	case isEmpty(value) && f.required:
		return value, fmt.Errorf("the required field %q has no value", f.name)
	}
	return value, nil
}

// text returns the field's value as plain text, or "" if it has none. An error fails the page.
func (f *field) text(page *pageContext, n extract.Node) string {
	value, err := f.value(page, n)
	page.fail(err)
	return rawjson.Text(gjson.ParseBytes(value))
}

// find tries the alternatives or selectors in order, and stops at the first non-empty value or error.
func (f *field) find(page *pageContext, n extract.Node) (value []byte, err error) {
	for i := 0; i < max(len(f.alternatives), len(f.selectors), 1) && isEmpty(value) && err == nil; i++ {
		var next []byte
		if len(f.alternatives) > 0 {
			next, err = f.alternatives[i].find(page, n)
			if isEmpty(next) && f.alternatives[i].defaultValue != nil {
				next = f.alternatives[i].defaultValue
			}
		} else {
			var nodes []extract.Node
			if nodes, err = f.nodes(page, n, i); err == nil {
				next, err = f.valueOfNodes(page, nodes)
			}
		}
		if next != nil {
			value = next
		}
	}
	if f.valueType == asExists {
		return strconv.AppendBool(nil, value != nil), err
	}
	return value, err
}

// valueOfNodes returns a JSON array of the nodes' values if the field is a list. Otherwise there is at most one node, and it
// returns that node's value.
func (f *field) valueOfNodes(page *pageContext, nodes []extract.Node) (out []byte, err error) {
	if f.list {
		const usualValue = 48
		out = make([]byte, 0, min(usualValue*len(nodes), budget.SmallBody))
	}
	for _, n := range nodes {
		if out, err = f.appendValues(out, page, n); err == nil {
			err = page.CheckRoom(len(out))
		}
		if err != nil {
			return nil, err
		}
	}
	switch {
	case !f.list && len(out) == 0:
		return nil, nil
	case !f.list:
		return out[1:], nil
	case len(out) == 0:
		return []byte("[]"), nil
	}
	out[0] = '['
	return append(out, ']'), nil
}

// appendValues appends the JSON values in one node, each after a comma. There are several only if a list field has a regex
// with several matches.
func (f *field) appendValues(out []byte, page *pageContext, n extract.Node) (_ []byte, err error) {
	if f.fields != nil {
		return appendObject(append(out, ','), page, f.fields, n)
	}
	if f.content != "" {
		found, err := n.Content(f.without...)
		if err != nil {
			return nil, err
		}
		return rawjson.AppendString(append(out, ','), found.Render(f.content)), nil
	}
	switch f.valueType {
	case asTable:
		return appendTable(append(out, ','), page, n)
	case asPairs:
		return appendRow(append(out, ','), page, n.Pairs())
	default:
	}
	raw, isJSON := n.Raw()
	isUnchanged := isJSON && f.regex == nil && f.replacements == nil
	if isUnchanged && (f.valueType == "" || f.valueType == asDecimal && gjson.Parse(raw).Type == gjson.Number) {
		return append(append(out, ','), raw...), nil
	}
	text, found := f.textIn(n)
	texts, mark := []string{text}, f.decimalMark
	switch {
	case !found:
		return out, nil
	case f.regex != nil:
		texts = f.matchesIn(text)
	case isJSON && raw[0] != '"':
		mark = "."
		if strings.ContainsAny(raw, "eE") && gjson.Parse(raw).Type == gjson.Number && f.valueType == asInteger {
			texts[0] = gjson.Parse(raw).String()
		}
	}
	for _, text := range texts {
		for _, r := range f.replacements {
			text = r.pattern.ReplaceAllString(text, r.with)
		}
		if f.valueType == "" || f.valueType == asText || f.valueType == asHTML || f.valueType == asExists {
			out = rawjson.AppendString(append(out, ','), text)
		} else if strings.TrimSpace(text) != "" {
			value, err := f.convertText(page, text, mark)
			if err != nil {
				return nil, err
			}
			out = append(append(out, ','), value...)
		}
	}
	return out, nil
}

func (f *field) textIn(n extract.Node) (string, bool) {
	switch _, isJSON := n.Raw(); {
	case f.attr != "":
		value, found := n.Attr(f.attr)
		return strings.TrimSpace(value), found
	case f.valueType == asHTML && !isJSON:
		return n.InnerHTML(), true
	case f.valueType == asURL && f.regex == nil:
		return n.Link("")
	case f.valueType == asDate && n.Tag() == "time":
		if value, found := n.Attr("datetime"); found && f.format == "" && f.regex == nil {
			return value, true
		}
	case f.isTotal && f.regex == nil:
		return n.TextApart(), true
	}
	return n.Text(), true
}

// asTotal returns f, marked with its alternatives as a field that holds a total.
func (f field) asTotal() field {
	f.isTotal = true
	for i, choice := range f.alternatives {
		f.alternatives[i] = choice.asTotal()
	}
	return f
}

// matchesIn returns, for each match of the regex, its first non-empty group, or the whole match if the regex has no groups.
// Only a list field takes more than the first match.
func (f *field) matchesIn(text string) (texts []string) {
	maxMatches := 1
	if f.list {
		maxMatches = -1
	}
	for _, match := range f.regex.FindAllStringSubmatch(text, maxMatches) {
		texts = append(texts, cmp.Or(match[min(1, len(match)-1):]...))
	}
	return texts
}

// convertText converts text that is not blank to the field's type, as JSON. mark is the decimal mark.
func (f *field) convertText(page *pageContext, text, mark string) ([]byte, error) {
	switch f.valueType {
	case asURL:
		u, err := page.Document.Resolve(text)
		if _, fragment, has := strings.Cut(text, "#"); errors.Is(err, weburl.ErrScheme) {
			return rawjson.AppendString(nil, strings.TrimSpace(text)), nil // such as mailto:, which needs no resolving
		} else if has {
			return rawjson.AppendString(nil, string(u)+"#"+fragment), err
		}
		return rawjson.AppendString(nil, string(u)), err
	case asInteger:
		n, err := convert.Integer(text, mark)
		return strconv.AppendInt(nil, n, 10), err
	case asDecimal:
		number, err := convert.Decimal(text, mark)
		return []byte(number), err
	case asBoolean:
		truth, err := convert.Boolean(text)
		return strconv.AppendBool(nil, truth), err
	}
	moment, err := convert.Date(text, f.format)
	return rawjson.AppendString(nil, moment.String()), err
}

// replacement is an entry of a field's replace.
type replacement struct {
	pattern *regexp.Regexp
	with    string
}
