package feed

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/tidwall/gjson"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/text/rawjson"
)

// timeLayout has a fixed width, so that times sort as text.
const timeLayout = "2006-01-02T15:04:05.000Z"

func (s shape) wants(r *crawl.Record) bool {
	return (s.Window == "" || r.Window == s.Window) && (len(s.Types) == 0 || slices.Contains(s.Types, r.Type))
}

// object appends r as the JSON object from which every format is made. Values
// are copied as they were stored, so no number is ever rounded.
func (s shape) object(out []byte, r *crawl.Record) []byte {
	start := len(out)
	switch {
	case len(s.Fields) > 0:
		out = pick(out, withMeta(nil, r), s.Fields)
	case s.NoMeta:
		out = append(out, r.Fields...)
	default:
		out = withMeta(out, r)
	}
	if r.Change == "" { // a list of changes always says which each is
		return out
	}
	out = out[:len(out)-1]
	if len(out) > start+1 {
		out = append(out, ',')
	}
	return append(out, `"_change":"`+r.Change+`"}`...)
}

func withMeta(out []byte, r *crawl.Record) []byte {
	out = append(out, r.Fields[:len(r.Fields)-1]...)
	if len(r.Fields) > len("{}") {
		out = append(out, ',')
	}
	out = rawjson.AppendString(append(out, `"_type":`...), r.Type)
	out = rawjson.AppendString(append(out, `,"_key":`...), r.Key)
	out = rawjson.AppendString(append(out, `,"_url":`...), r.URL)
	out = rawjson.AppendString(append(out, `,"_window":`...), r.Window)
	out = r.ObservedAt.AppendFormat(append(out, `,"_observed_at":"`...), timeLayout)
	out = strconv.AppendInt(append(out, `","_revision":`...), int64(r.Revision), 10)
	out = rawjson.AppendString(append(out, `,"_version":`...), r.Version)
	return append(out, '}')
}

// pick appends an object of just the named fields, with null for any that is missing.
func pick(out, object []byte, names []string) []byte {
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

// declaredFields are the fields that the spider declares for the feed's types.
func (s shape) declaredFields(declared []crawl.ItemType) (fields []string) {
	for _, t := range declared {
		for _, name := range t.Fields {
			if (len(s.Types) == 0 || slices.Contains(s.Types, t.Name)) && !slices.Contains(fields, name) {
				fields = append(fields, name)
			}
		}
	}
	return fields
}
