package feed

import (
	"fmt"
	"slices"

	"github.com/tidwall/gjson"

	"github.com/dogged-crawler/dogged/internal/crawl"
)

// maxColumns is as many as a spreadsheet opens.
const maxColumns = 16384

// source reads the item log on behalf of one feed.
type source struct {
	shape
	format
	store    Store
	declared []string
}

func newSource(s shape, config *Config) source {
	return source{shape: s, format: formats[s.format](s), store: config.Store, declared: config.Fields}
}

// firstColumns are the columns known before any record is read.
func (s source) firstColumns() []string {
	if !s.tabular() || len(s.declared) == 0 {
		return nil
	}
	if s.noMeta {
		return slices.Clone(s.declared)
	}
	return slices.Concat(s.declared, crawl.MetaFields)
}

// widen adds the fields that are new at the far end, so that no column ever moves.
func (s source) widen(columns []string, records []crawl.Record) ([]string, error) {
	if !s.tabular() {
		return nil, nil
	}
	known := make(map[string]bool, len(columns))
	for _, name := range columns {
		known[name] = true
	}
	var object []byte
	for i := range records {
		object = s.object(object[:0], &records[i])
		eachField(object, func(name string, _ gjson.Result) {
			if !known[name] {
				known[name], columns = true, append(slices.Clip(columns), name)
			}
		})
		if len(columns) > maxColumns {
			return nil, fmt.Errorf("the items have more than %d different fields; nest those that vary, or use JSON Lines", maxColumns)
		}
	}
	return columns, nil
}

// each visits the log after a position, a stretch at a time, until it has caught up.
func (s source) each(after int64, visit func([]crawl.Record) error) error {
	for {
		records, err := s.store.Records(after)
		if err != nil || len(records) == 0 {
			return err
		}
		if err := visit(records); err != nil {
			return err
		}
		after = records[len(records)-1].Seq
	}
}

// encode appends records, after the head if they are the first.
func (s source) encode(out []byte, records []crawl.Record, columns []string, first bool) []byte {
	if first {
		out = s.head(out, columns)
	}
	var object []byte
	for i := range records {
		object = s.object(object[:0], &records[i])
		out = s.record(out, object, columns)
	}
	return out
}
