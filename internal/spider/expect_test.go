package spider

import (
	"fmt"
	"strings"
	"testing"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/options"
)

func TestPercent(t *testing.T) {
	for share, want := range map[float64]string{
		0: "0%", 1: "100%", 0.07: "7%", 2.0 / 3: "66.7%", 0.00004: "0.004%", 0.9999: "99.99%", 0.999999: "99.9999%",
	} {
		equal(t, fmt.Sprint(share), Percent(share), want)
	}
}

func expectOfRows(e ItemExpectations) Expectations {
	return Expectations{Items: map[string]ItemExpectations{"row": e}}
}

func TestExpectationsCheck(t *testing.T) {
	for share, want := range map[float64]string{0: "", 1: "", options.Zero: "", 5: "from 0 to 1", -0.5: "from 0 to 1"} {
		wantError(t, Expectations{MaxFailed: share}.Check(), want)
		wantError(t, expectOfRows(ItemExpectations{MaxDrop: share}).Check(), want)
		wantError(t, expectOfRows(ItemExpectations{MinFill: map[string]float64{"a": share}}).Check(), want)
	}
}

func TestRequestShortfalls(t *testing.T) {
	for _, c := range []struct {
		maxFailed                           float64
		seedsDone, failed, gone, outOfScope int64
		label, want                         string
	}{
		{failed: 100, want: "no start URL was fetched"},
		{seedsDone: 1, failed: 10},
		{seedsDone: 1, failed: 50, gone: 40},
		{seedsDone: 1, failed: 12, gone: 1, want: "11 of 100 requests failed, which is over 10%"},
		{seedsDone: 1, failed: 30, maxFailed: 0.3},
		{seedsDone: 1, maxFailed: options.Zero},
		{seedsDone: 1, failed: 1, maxFailed: options.Zero, want: "1 of 100 requests failed, which is over 0%"},
		{seedsDone: 1, outOfScope: 5, label: "start"},
		{seedsDone: 1, label: crawl.SitemapLabel},
		{seedsDone: 1, outOfScope: 5, label: crawl.SitemapLabel, want: "all that the sitemaps list is out of scope"},
	} {
		status := &crawl.Status{SeedsDone: c.seedsDone, Gone: c.gone}
		status.Requests.Accepted, status.Requests.Failed, status.Requests.OutOfScope = 100, c.failed, c.outOfScope
		coverage := &crawl.Coverage{Labels: []crawl.Tally{{Name: c.label, Done: 1}}}
		got, _, _ := strings.Cut(strings.Join(Expectations{MaxFailed: c.maxFailed}.Shortfalls(status, coverage), "\n"), ";")
		equal(t, fmt.Sprintf("%+v", c), got, c.want)
	}
}

func TestItemShortfalls(t *testing.T) {
	rows := func(total *int64) []crawl.TypeCoverage {
		return []crawl.TypeCoverage{{
			Type: "row", Items: 70, ItemsBefore: 100, Total: total, Fields: []crawl.FieldCoverage{{Field: "name", Fill: 0.9}},
		}}
	}
	for _, c := range []struct {
		expect ItemExpectations
		types  []crawl.TypeCoverage
		want   string
	}{
		{ItemExpectations{}, rows(new(int64(71))), ""},
		// Each figure is exactly at its limit.
		{ItemExpectations{Min: 70, MaxDrop: 0.3, Total: true, MinFill: map[string]float64{"name": 0.9}}, rows(new(int64(70))), ""},
		{ItemExpectations{Min: 71}, rows(nil), "row: 70 items, and min is 71"},
		{ItemExpectations{Min: 1, MaxDrop: 0.1}, nil, "row: 0 items, and min is 1"},
		{ItemExpectations{Total: true}, rows(new(int64(71))), "row: 70 items, and the site's total is 71"},
		{ItemExpectations{Total: true}, rows(nil), "row: no page gave the site's total"},
		{ItemExpectations{MaxDrop: 0.29}, rows(nil), "row: 70 items is 30% fewer than the 100 of window w1, and max_drop is 29%"},
		{ItemExpectations{MaxDrop: options.Zero}, rows(nil), "row: 70 items is 30% fewer than the 100 of window w1, and max_drop is 0%"},
		{
			ItemExpectations{MinFill: map[string]float64{"name": 0.95, "city": 0.5}}, rows(nil),
			"row: 0% of the items have a city, and min_fill is 50%\nrow: 90% of the items have a name, and min_fill is 95%",
		},
	} {
		status := &crawl.Status{SeedsDone: 1}
		status.Requests.Accepted = 1
		got := expectOfRows(c.expect).Shortfalls(status, &crawl.Coverage{Before: "w1", Types: c.types})
		equal(t, fmt.Sprintf("%+v", c.expect), strings.Join(got, "\n"), c.want)
	}
}
