package feed

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/tidwall/gjson"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/feed/format"
	"github.com/dogged-crawler/dogged/internal/text/rawjson"
)

// includes reports whether r belongs in the feed.
func (o outputOptions) includes(r *crawl.Record) bool {
	return (o.Window == "" || r.Window == o.Window) && (len(o.Types) == 0 || slices.Contains(o.Types, r.Type)) &&
		(o.Layout == nil || o.rendering(r) != "")
}

// appendObject appends r as the JSON object from which every format is made. Values are copied as they were stored, so no
// number is ever rounded.
func (o outputOptions) appendObject(out []byte, r *crawl.Record) []byte {
	start := len(out)
	switch {
	case o.Layout != nil:
		out = append(out, o.rendering(r)...)
	case slices.Contains(o.Fields, changeField):
		return appendSelected(out, appendChange(appendWithMeta(nil, r), 0, r), o.Fields)
	case len(o.Fields) > 0:
		out = appendSelected(out, appendWithMeta(nil, r), o.Fields)
	case o.NoMeta:
		out = append(out, r.Fields...)
	default:
		out = appendWithMeta(out, r)
	}
	return appendChange(out, start, r)
}

// changeField is in every record of a change, whatever the options.
const changeField = "_change"

// appendChange adds r's change, if it has one, to the object that out has from start on.
func appendChange(out []byte, start int, r *crawl.Record) []byte {
	if r.Change == "" {
		return out
	}
	out = out[:len(out)-1]
	if len(out) > start+1 {
		out = append(out, ',')
	}
	return append(out, `"`+changeField+`":"`+string(r.Change)+`"}`...)
}

func appendWithMeta(out []byte, r *crawl.Record) []byte {
	out = append(out, r.Fields[:len(r.Fields)-1]...)
	if len(r.Fields) > len("{}") {
		out = append(out, ',')
	}
	out = rawjson.AppendString(append(out, `"_type":`...), r.Type)
	out = rawjson.AppendString(append(out, `,"_key":`...), r.Key)
	out = rawjson.AppendString(append(out, `,"_url":`...), r.URL)
	out = rawjson.AppendString(append(out, `,"_window":`...), r.Window)
	out = r.ObservedAt.AppendFormat(append(out, `,"_observed_at":"`...), format.TimeLayout)
	out = strconv.AppendInt(append(out, `","_revision":`...), int64(r.Revision), 10)
	out = rawjson.AppendString(append(out, `,"_version":`...), r.Version)
	return append(out, '}')
}

// appendSelected appends a copy of object that has only the named fields, in that order, with null for a missing field.
func appendSelected(out, object []byte, names []string) []byte {
	values := make([]string, len(names))
	rawjson.EachField(object, func(name string, value gjson.Result) {
		if i := slices.Index(names, name); i >= 0 {
			values[i] = value.Raw
		}
	})
	separator := byte('{')
	for i, name := range names {
		out = append(rawjson.AppendString(append(out, separator), name), ':')
		out = append(out, cmp.Or(values[i], "null")...)
		separator = ','
	}
	return append(out, '}')
}

// declaredFields returns the fields that the spider declares for the feed's item types.
func (o outputOptions) declaredFields(declared []crawl.ItemType) (fields []string) {
	for _, t := range declared {
		for _, name := range t.Fields {
			if (len(o.Types) == 0 || slices.Contains(o.Types, t.Name)) && !slices.Contains(fields, name) {
				fields = append(fields, name)
			}
		}
	}
	return fields
}
