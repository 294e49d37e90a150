package dashboard

import (
	"maps"
	"slices"
	"strings"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/spider"
	"github.com/dogged-crawler/dogged/internal/text/human"
)

// typeView compares a type of item with the previous window, and with what the spider expects.
type typeView struct {
	crawl.TypeCoverage
	Expected string
	// Alarm, if set, says in a few words what looks wrong.
	Alarm  string
	Fields []fieldView
}

type fieldView struct {
	crawl.FieldCoverage
	Expected, Alarm string
}

// typeViews judges the number of items only if the window is finished.
func typeViews(c *crawl.Coverage, expect spider.Expectations, isFinished bool) (all []typeView) {
	types := slices.Clone(c.Types)
	for _, name := range slices.Sorted(maps.Keys(expect.Items)) {
		if !slices.ContainsFunc(types, func(t crawl.TypeCoverage) bool { return t.Type == name }) {
			types = append(types, crawl.TypeCoverage{Type: name})
		}
	}
	for _, t := range types {
		e := expect.Items[t.Type]
		v := typeView{TypeCoverage: t, Expected: describeCount(e), Fields: fieldViews(t, e.MinFill)}
		e.MinFill = nil
		switch {
		case !isFinished:
		case len(e.Shortfalls(t, c.Before)) > 0:
			v.Alarm = "missed"
		case e.MaxDrop == 0 && hasFallen(float64(t.Items), float64(t.ItemsBefore)):
			v.Alarm = "fell"
		}
		all = append(all, v)
	}
	return all
}

// hasFallen reports a drop of more than a fifth since the previous window.
func hasFallen(now, before float64) bool { return now < 0.8*before }

func describeCount(e spider.ItemExpectations) string {
	var parts []string
	if e.Min > 0 {
		parts = append(parts, "at least "+human.Number(int64(e.Min)))
	}
	if e.MaxDrop != 0 {
		parts = append(parts, "at most "+spider.Percent(max(e.MaxDrop, 0))+" fewer")
	}
	if e.Total {
		parts = append(parts, "the site's total")
	}
	return strings.Join(parts, ", ")
}

func fieldViews(t crawl.TypeCoverage, minFill map[string]float64) (all []fieldView) {
	fields := slices.Clone(t.Fields)
	for _, name := range slices.Sorted(maps.Keys(minFill)) {
		if !slices.ContainsFunc(fields, func(f crawl.FieldCoverage) bool { return f.Field == name }) {
			fields = append(fields, crawl.FieldCoverage{Field: name})
		}
	}
	for _, f := range fields {
		v := fieldView{FieldCoverage: f}
		least, isExpected := minFill[f.Field]
		if isExpected {
			v.Expected = "at least " + spider.Percent(max(least, 0))
		}
		switch only := (spider.ItemExpectations{MinFill: map[string]float64{f.Field: least}}); {
		case t.Items == 0:
		case len(only.Shortfalls(t, "")) > 0:
			v.Alarm = "missed"
		case hasFallen(f.Fill, f.FillBefore):
			v.Alarm = "fell"
		case f.Fill == 0:
			v.Alarm = "empty"
		}
		all = append(all, v)
	}
	return all
}
