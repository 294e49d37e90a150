package feed

import "cmp"

// textFormat is a format that can be appended to. The same records always give the same bytes.
type textFormat interface {
	head(out []byte, c columns) []byte
	// record appends a record, given as a JSON object.
	record(out, object []byte, c columns, first bool) []byte
	tail() string
}

var textFormats = map[string]func(outputOptions) textFormat{
	"jsonl": func(outputOptions) textFormat { return jsonLines{} },
	"json":  func(outputOptions) textFormat { return jsonArray{} },
	"xml":   func(outputOptions) textFormat { return xmlItems{} },
	"csv": func(s outputOptions) textFormat {
		return delimited{separator: ',', needQuotes: ",;\t\"\r\n", raw: s.Raw}
	},
	"tsv": func(s outputOptions) textFormat {
		return delimited{separator: '\t', needQuotes: "\t\"\r\n", raw: s.Raw}
	},
}

// contentTypes are by compression or, if there is none, by format.
var contentTypes = map[string]string{
	"jsonl": "application/x-ndjson", "json": "application/json", "xml": "application/xml",
	"csv": "text/csv; charset=utf-8", "tsv": "text/tab-separated-values; charset=utf-8",
	parquetFormat: "application/vnd.apache.parquet", "gz": "application/gzip", "zst": "application/zstd",
}

func (o outputOptions) contentType() string { return contentTypes[cmp.Or(o.Compression, o.Format)] }

// tabular says that the format names every field up front.
func (o outputOptions) tabular() bool {
	return o.Format == "csv" || o.Format == "tsv" || o.Format == parquetFormat
}

type jsonLines struct{}

func (jsonLines) head(out []byte, _ columns) []byte { return out }
func (jsonLines) tail() string                      { return "" }

func (jsonLines) record(out, object []byte, _ columns, _ bool) []byte {
	return append(append(out, object...), '\n')
}

type jsonArray struct{}

func (jsonArray) head(out []byte, _ columns) []byte { return append(out, '[') }
func (jsonArray) tail() string                      { return "\n]\n" }

func (jsonArray) record(out, object []byte, _ columns, first bool) []byte {
	if !first {
		out = append(out, ',')
	}
	return append(append(out, '\n'), object...)
}
