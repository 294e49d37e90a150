// Package format is the registry of the file formats that a feed can write. Package feed asks an entry for its
// properties, and has no special case for any format.
//
// To add a format, write one file and add one entry to the registry below:
//
//   - For a text format that can grow record by record, implement textFormat, as jsonl.go does (or csv.go,
//     if it has columns), and set newText. It can then be appended to, compressed, and written to standard output.
//   - For a format that can only be written whole, write a function like the one in parquet.go, and set writeWhole.
//
// Either way, the same records must always give the same bytes, since recovery after a crash relies on that.
// TestEveryFormat in package feed tests each entry, and fails until docs/feeds.md mentions the new extensions.
package format

import (
	"io"
	"slices"
)

var registry = []Format{
	{Name: "jsonl", Extensions: []string{".jsonl", ".ndjson", ".jl"}, ContentType: "application/x-ndjson", newText: newJSONLines},
	{Name: "json", Extensions: []string{".json"}, ContentType: "application/json", newText: newJSONArray},
	{Name: "xml", Extensions: []string{".xml"}, ContentType: "application/xml", newText: newXML},
	{Name: "csv", Extensions: []string{".csv"}, ContentType: "text/csv; charset=utf-8", Tabular: true, newText: newCSV},
	{
		Name: "tsv", Extensions: []string{".tsv"}, ContentType: "text/tab-separated-values; charset=utf-8",
		Tabular: true, newText: newTSV,
	},
	{
		Name: "parquet", Extensions: []string{".parquet"}, ContentType: "application/vnd.apache.parquet",
		Tabular: true, ColumnType: parquetTypeName, writeWhole: writeParquet,
	},
}

// Format is an entry of the registry.
type Format struct {
	// Name is the value of the option #format=. It is stored with a feed's progress, so it must never change.
	Name string
	// Extensions are in lower case and include the dot. Messages suggest the first.
	Extensions []string
	// ContentType is sent to buckets and webhooks.
	ContentType string
	// Tabular is true if the format names its columns before the first record. Other formats are given no Columns.
	// A file's columns are recognised by its first line.
	Tabular bool
	// ColumnType names the type in which a column is written. It is nil if the format's columns have no types.
	ColumnType func(Column) string

	// Exactly one of these two is set. raw is the option #raw=, which turns off the escaping of spreadsheet formulas.
	newText    func(raw bool) textFormat
	writeWhole func(io.Writer, Columns, Objects) error
}

// Objects calls visit with each record as a JSON object, and stops at the first error. The bytes of an object are
// valid only until visit returns.
type Objects func(visit func(object []byte) error) error

// TimeLayout is the layout of a record's _observed_at, which is in UTC. Its width is fixed, so that times sort as text.
const TimeLayout = "2006-01-02T15:04:05.000Z"

// All returns every registered format.
func All() []Format { return slices.Clone(registry) }

// Lookup returns the format with the given name. If there is none, it returns the zero Format, which is neither
// Appendable nor WholeOnly.
func Lookup(name string) Format {
	if i := slices.IndexFunc(registry, func(f Format) bool { return f.Name == name }); i >= 0 {
		return registry[i]
	}
	return Format{}
}

// Appendable reports whether f is a text format, which an [Encoder] can write record by record.
func (f Format) Appendable() bool { return f.newText != nil }

// WholeOnly reports whether f can only be written as a whole document.
func (f Format) WholeOnly() bool { return f.writeWhole != nil }

// WriteDocument writes a complete document, in bounded memory. For a tabular format, every object must already have
// been passed to [Columns.AddFields].
func (f Format) WriteDocument(out io.Writer, c Columns, objects Objects, raw bool) error {
	if f.WholeOnly() {
		return f.writeWhole(out, c, objects)
	}
	return f.NewEncoder(c, 0, raw).Write(out, true, objects, true)
}
