package dashboard

import (
	"fmt"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/jobs/params"
	"github.com/dogged-crawler/dogged/internal/spider"
)

func requestFor(t *testing.T, query string) request {
	call := &params.Call{Request: httptest.NewRequest("GET", "/"+query, nil)}
	if err := call.Read(httptest.NewRecorder(), nil, 0); err != nil {
		t.Fatal(err)
	}
	return request{Call: call}
}

func TestASearchInSlicesFindsEachRowOnce(t *testing.T) {
	defer func(d time.Duration) { scanTime = d }(scanTime)
	scanTime = -1
	const last = 1000
	sevens := source[int64]{
		step: func(after int64) (rows []int64, next int64, _ float64, _ error) {
			for next = after; next < min(after+30, last); next++ {
				rows = append(rows, next+1)
			}
			return rows, next % last, float64(next) / last, nil
		},
		cursorAt: func(n int64) int64 { return n - 1 },
		matches:  func(n int64) bool { return n%7 == 0 },
	}
	var all, pageEnds []int64
	for query := "?"; query != ""; {
		rows, p, _ := sevens.page(requestFor(t, query))
		if all, query = append(all, rows...), p.Continue+p.Next; p.Continue == "" {
			pageEnds = append(pageEnds, int64(len(all)))
		}
	}
	if len(slices.Compact(all)) != last/7 || !slices.IsSorted(all) || !slices.Equal(pageEnds, []int64{50, 100, 142}) {
		t.Errorf("found %v, in pages that end at %v", all, pageEnds)
	}
	var examples []int64
	p := progress{Continue: "?"}
	for p.Continue != "" {
		all, p, _ = sevens.preview(requestFor(t, p.Continue))
		examples = append(examples, all...)
	}
	if p.Found != last/7 || len(examples) != previewSize {
		t.Errorf("counted %d, with the examples %v", p.Found, examples)
	}
}

func TestADefinitionGivesItsPreview(t *testing.T) {
	for definition, want := range map[string]string{
		`--url "*a \"; --b*" --drop # as previewed at 2030-01-31T00:00:00Z`: "?action=drop&all=on&url=%2Aa+%22%3B+--b%2A",
		`--project "a" --project "b" --priority -1.5`:                       "?action=priority&all=on&priority=-1.5&project=a&project=b",
		`--undo 3`:                                "?action=undo&all=on&undo=3",
		`--retry; --label "a" --drop`:             "",
		`--retry --priority 2`:                    "",
		`--state "failed" --drop; only request 7`: "",
	} {
		if got := previewQuery(definition); got != want {
			t.Errorf("%s gave %q", definition, got)
		}
	}
}

func TestTheChartsLeaveOutTheTimeBetweenRuns(t *testing.T) {
	began := time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	charts := activityCharts([]crawl.Activity{
		{Began: began, Length: 4 * time.Second, Done: 80},
		{Began: began.AddDate(0, 1, 0), Length: time.Second, Done: 10, Failed: 3},
	})
	speed, failures := charts[0], charts[1]
	if got := fmt.Sprintln(speed.Width, speed.Peak, len(speed.Bars), failures.Peak, len(failures.Bars)); got != "65 20 5 3 1\n" {
		t.Error(got)
	}
}

func TestABrokenSelectorRaisesAnAlarm(t *testing.T) {
	coverage := &crawl.Coverage{Types: []crawl.TypeCoverage{{Type: "a", Items: 7, ItemsBefore: 10, Fields: []crawl.FieldCoverage{
		{Field: "same", Fill: 0.9, FillBefore: 1}, {Field: "broken", Fill: 0.1, FillBefore: 1}, {Field: "never"}, {Field: "low", Fill: 0.5},
	}}}}
	expect := spider.Expectations{Items: map[string]spider.ItemExpectations{
		"a": {MinFill: map[string]float64{"low": 0.6, "same": 0.9, "absent": 0.1}}, "b": {Min: 1},
	}}
	for isFinished, want := range map[bool]string{
		true:  "a:fell same: broken:fell never:empty low:missed absent:missed b:missed",
		false: "a: same: broken:fell never:empty low:missed absent:missed b:",
	} {
		var got []string
		for _, v := range typeViews(coverage, expect, isFinished) {
			got = append(got, v.Type+":"+v.Alarm)
			for _, f := range v.Fields {
				got = append(got, f.Field+":"+f.Alarm)
			}
		}
		if strings.Join(got, " ") != want {
			t.Errorf("got %q", got)
		}
	}
}

func TestAChangeDeepInAValueIsShown(t *testing.T) {
	long := strings.Repeat("é", 500)
	got := changesOf([]byte(`{"same":1,"text":"`+long+`old","type":1,"gone":2}`), []byte(`{"text":"`+long+`new","type":"1","same":1}`))
	short := "…" + long[:30]
	if want := []value{{"text", short + "new", short + "old", true}, {"type", `"1"`, "1", true}, {"gone", "", "2", true}}; !slices.Equal(got, want) {
		t.Errorf("got %v", got)
	}
}
