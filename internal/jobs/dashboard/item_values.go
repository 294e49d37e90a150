package dashboard

import (
	"strings"
	"time"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/text/rawjson"
	"github.com/tidwall/gjson"
)

// value is a field of an item. Before is set where the field is compared with an earlier record, and differs from it.
type value struct {
	Name, Text, Before string
	HasChanged         bool
}

// valuesOf returns an item's fields, in their order. Null is shown as nothing.
func valuesOf(fields []byte) (all []value) {
	rawjson.EachField(fields, func(name string, v gjson.Result) { all = append(all, value{Name: name, Text: v.String()}) })
	return all
}

// changesOf returns the fields that differ between two records of an item.
func changesOf(before, fields []byte) (changed []value) {
	old := map[string]gjson.Result{}
	var oldNames []string
	rawjson.EachField(before, func(name string, v gjson.Result) { old[name], oldNames = v, append(oldNames, name) })
	rawjson.EachField(fields, func(name string, v gjson.Result) {
		if was := old[name]; was.Raw != v.Raw {
			changed = append(changed, changeOf(name, was, v))
		}
		delete(old, name)
	})
	for _, name := range oldNames {
		if was, isGone := old[name]; isGone {
			changed = append(changed, changeOf(name, was, gjson.Result{}))
		}
	}
	return changed
}

// changeOf shortens a long prefix that both values share, so that the difference is still there once they are cut to fit.
func changeOf(name string, was, is gjson.Result) value {
	const context = 30
	before, text := was.String(), is.String()
	if before == text { // as with 1 and "1"
		before, text = was.Raw, is.Raw
	}
	same := 0
	for same < min(len(before), len(text)) && before[same] == text[same] {
		same++
	}
	if from := same - context; from > context {
		before, text = "…"+strings.ToValidUTF8(before[from:], ""), "…"+strings.ToValidUTF8(text[from:], "")
	}
	return value{name, text, before, true}
}

// itemRow is a record in a list, with only its first few fields.
type itemRow struct {
	Type, Key, Window string
	Seq               int64
	Change            crawl.Change
	ObservedAt        time.Time
	Values            []value
	// More counts the other fields.
	More int
}

func rowOf(record crawl.Record) itemRow {
	const maxValues, maxLength = 6, 120
	values := valuesOf(record.Fields)
	if record.Change == crawl.Changed {
		values = changesOf(record.Before, record.Fields)
	}
	row := itemRow{
		Type: record.Type, Key: record.Key, Window: record.Window, Change: record.Change, ObservedAt: record.ObservedAt,
		Seq: record.Seq, More: max(len(values)-maxValues, 0),
	}
	for _, v := range values[:len(values)-row.More] {
		v.Name, v.Text, v.Before = cut(maxLength, v.Name), cut(maxLength, v.Text), cut(maxLength, v.Before)
		row.Values = append(row.Values, v)
	}
	return row
}
