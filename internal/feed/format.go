package feed

import (
	"strconv"

	"github.com/tidwall/gjson"

	"github.com/dogged-crawler/dogged/internal/crawl"
)

// format turns records into bytes. The same records always give the same bytes.
type format interface {
	// head appends what comes before the first record.
	head(out []byte, columns []string) []byte
	// record appends one record, given as a JSON object.
	record(out, object []byte, columns []string) []byte
	// tabular says that the head names every field.
	tabular() bool
}

var formats = map[string]func(shape) format{
	"jsonl": func(shape) format { return jsonLines{} },
	"csv":   func(s shape) format { return delimited{comma: ',', raw: s.raw} },
}

type jsonLines struct{}

func (jsonLines) head(out []byte, _ []string) []byte { return out }
func (jsonLines) tabular() bool                      { return false }

func (jsonLines) record(out, object []byte, _ []string) []byte {
	return append(append(out, object...), '\n')
}

// timeLayout has a fixed width, so that times sort as text.
const timeLayout = "2006-01-02T15:04:05.000Z"

// object appends r as a JSON object: the item's own fields, then ours. Values
// are copied as they were stored, so no number is ever rounded.
func (s shape) object(out []byte, r *crawl.Record) []byte {
	if s.noMeta {
		return append(out, r.Fields...)
	}
	if out = append(out, r.Fields[:len(r.Fields)-1]...); len(r.Fields) > len("{}") {
		out = append(out, ',')
	}
	out = crawl.AppendString(append(out, `"_type":`...), r.Type)
	out = crawl.AppendString(append(out, `,"_key":`...), r.Key)
	out = crawl.AppendString(append(out, `,"_url":`...), r.URL)
	out = crawl.AppendString(append(out, `,"_window":`...), r.Window)
	out = r.ObservedAt.AppendFormat(append(out, `,"_observed_at":"`...), timeLayout)
	out = strconv.AppendInt(append(out, `","_revision":`...), int64(r.Revision), 10)
	out = crawl.AppendString(append(out, `,"_version":`...), r.Version)
	return append(out, '}')
}

// eachField visits the members of a JSON object in order.
func eachField(object []byte, visit func(name string, value gjson.Result)) {
	gjson.ParseBytes(object).ForEach(func(name, value gjson.Result) bool {
		visit(name.Str, value)
		return true
	})
}
