package dashboard

import (
	"cmp"
	"fmt"
	"log/slog"
	"math"
	"mime"
	"net/http"
	"slices"
	"strings"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/feed"
	"github.com/tidwall/gjson"
)

func latestItems(o openCrawl) (rows []itemRow, _ error) {
	last, err := o.LastRecord()
	records, recordsErr := o.Records(max(last-5, 0), last)
	for _, record := range slices.Backward(records) {
		rows = append(rows, rowOf(record))
	}
	return rows, cmp.Or(err, recordsErr)
}

// textSearch returns the test for a record whose key, URL or values contain a text, whatever its case.
func textSearch(text string) func(crawl.Record) bool {
	text = strings.ToLower(text)
	has := func(s string) bool { return strings.Contains(strings.ToLower(s), text) }
	var inValues func(gjson.Result) bool
	inValues = func(v gjson.Result) (found bool) {
		if v.Type != gjson.JSON {
			return has(v.String())
		}
		v.ForEach(func(_, member gjson.Result) bool {
			found = inValues(member)
			return !found
		})
		return found
	}
	return func(record crawl.Record) bool {
		fields := string(record.Fields)
		mayHave := has(fields) || strings.Contains(fields, `\`) // an escape may hide the text
		return has(record.Key) || has(record.URL) || mayHave && inValues(gjson.Parse(fields))
	}
}

type itemsPage struct {
	Form                    form
	Types, Windows, Changes []option
	// Before is the window that changes are found against.
	Before string
	// ByKey are the items whose key is just what was searched for. They are found without a scan.
	ByKey    []itemRow
	Items    []itemRow
	Progress progress
}

var changeOptions = []option{
	{"", "all items"}, {"any", "all changes"}, {"added", "added"}, {"changed", "changed"}, {"removed", "removed"},
}

// listItems shows the newest records first.
func listItems(r request, o openCrawl) (view, error) {
	coverage, err := o.CoverageWithoutHosts()
	types, typesErr := o.ItemTypes()
	if err = cmp.Or(err, typesErr); err != nil {
		return view{}, err
	}
	data := itemsPage{
		Form: formOf(r), Types: optionsOf("any", nil), Windows: windowOptions("each item's latest", coverage.Windows),
		Changes: changeOptions,
	}
	text, itemType, change, window := r.text("q"), r.Params.Get("type"), r.text("change"), r.text("window")
	var start int64 = math.MaxInt64
	for _, w := range coverage.Windows {
		if w.Label == window && change == "" {
			start = w.LastItem + 1
		}
	}
	const maxKeyLookups = 100
	mayBeKey := text != "" && change+window == "" && !r.Params.Has("from")
	for _, t := range types {
		data.Types = append(data.Types, option{t.Name, t.Name})
		if !mayBeKey || !isAnyOr(itemType, t.Name) || len(data.Types) > maxKeyLookups {
			continue
		}
		versions, err := o.ItemHistory(t.Name, text, math.MaxInt64, 1)
		if err != nil {
			return view{}, err
		}
		for _, v := range versions {
			data.ByKey = append(data.ByKey, rowOf(v.Record))
		}
	}
	items, err := o.View(crawl.View{Window: window, Changes: change != ""})
	if err != nil {
		err = data.Form.addProblem(err, "window")
		return data.Form.page("items", data), err
	}
	data.Before = items.WindowBefore()
	last, _ := items.LastRecord() // a view has it at hand
	hasText := textSearch(text)
	records, progress, err := source[crawl.Record]{
		step: func(before int64) ([]crawl.Record, int64, float64, error) {
			records, next, err := items.Earlier(cmp.Or(before, start))
			return records, next, 1 - float64(next)/float64(last+1), err
		},
		cursorAt: func(record crawl.Record) int64 { return record.Seq + 1 },
		matches: func(record crawl.Record) bool {
			hasChange := change == "any" || string(record.Change) == change
			return isAnyOr(itemType, record.Type) && hasChange && (text == "" || hasText(record))
		},
	}.page(r)
	for _, record := range records {
		data.Items = append(data.Items, rowOf(record))
	}
	data.Progress = progress
	return page("items", data), err
}

type itemPage struct {
	crawl.ItemVersion
	IsOld   bool // the item has a newer record
	Values  []value
	History []versionView
	// Older, if set, is the query of the page with the records before these.
	Older string
}

type versionView struct {
	crawl.ItemVersion
	IsFirst bool
	Changes []value
}

// showItem shows an item as of the record "at", with its earlier records. With "json", it sends only that record's fields.
func showItem(r request, o openCrawl) (view, error) {
	const maxVersions = 20
	itemType, key := r.Params.Get("type"), r.Params.Get("key")
	before := cmp.Or(r.number("at"), math.MaxInt64-1) + 1
	// One more is read than is shown, to compare the last with. The store may give only a few at a time, if they are large.
	var versions []crawl.ItemVersion
	hasAll := false
	for size := 0; !hasAll && len(versions) <= maxVersions && (size < 16<<20 || len(versions) < 2); {
		more, err := o.ItemHistory(itemType, key, before, maxVersions+1-len(versions))
		hasAll = len(more) == 0
		if err != nil || hasAll && len(versions) == 0 {
			return view{}, cmp.Or(err, errNotFound)
		}
		for _, v := range more {
			versions = append(versions, v)
			size, before = size+len(v.Fields), v.Seq
		}
	}
	if r.Params.Has("json") {
		r.writer.Header().Set("Content-Type", "application/json")
		_, _ = r.writer.Write(versions[0].Fields) // an error means that the client has gone
		return view{}, nil
	}
	newest, err := o.ItemHistory(itemType, key, math.MaxInt64, 1)
	data := itemPage{ItemVersion: versions[0], Values: valuesOf(versions[0].Fields)}
	data.IsOld = len(newest) > 0 && newest[0].Seq != data.Seq
	for i, v := range versions {
		switch {
		case i+1 < len(versions):
			data.History = append(data.History, versionView{v, false, changesOf(versions[i+1].Fields, v.Fields)})
		case hasAll:
			data.History = append(data.History, versionView{ItemVersion: v, IsFirst: true})
		default:
			data.Older = r.query("at", fmt.Sprint(v.Seq))
		}
	}
	return page("item", data), err
}

// downloadItems exports a crawl's items straight to the browser: the latest of each, those of a window, or its changes.
func downloadItems(r request, o openCrawl) (view, error) {
	format := strings.TrimPrefix(r.PathValue("file"), "items.")
	if !slices.Contains([]string{"jsonl", "json", "csv"}, format) {
		return view{}, errNotFound
	}
	items, err := o.View(crawl.View{Window: r.text("window"), Changes: r.text("change") != ""})
	spec, specErr := feed.Parse("-#format=" + format)
	if err = cmp.Or(err, specErr); err != nil {
		return view{}, err
	}
	r.writer.Header().Set("Content-Type", "application/octet-stream")
	filename := map[string]string{"filename": o.status.Crawl + "." + format}
	r.writer.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", filename))
	config := feed.Config{Store: items, Stdout: r.writer, Log: slog.New(slog.DiscardHandler)}
	if _, err := feed.Export([]feed.Spec{spec}, config); err != nil {
		panic(http.ErrAbortHandler) // so that the browser does not mistake a truncated file for a complete one
	}
	return view{}, nil
}
