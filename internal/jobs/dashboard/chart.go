package dashboard

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/jobs/launcher"
	"github.com/dogged-crawler/dogged/internal/text/human"
)

// chart is a line of rates, as the points of an SVG polyline in a box that is 100 units high.
type chart struct {
	Line      string
	Width     int
	Now, Peak int64
	Span      time.Duration
}

func chartOf(rates []float64) chart {
	c := chart{Width: len(rates) - 1, Span: time.Duration(len(rates)) * launcher.ChartStep}
	peak := max(slices.Max(rates), 1)
	var points []string
	for i, rate := range rates {
		points = append(points, fmt.Sprintf("%d,%.1f", i, 99-94*rate/peak))
	}
	c.Line = strings.Join(points, " ")
	c.Now, c.Peak = int64(math.Round(rates[len(rates)-1])), int64(math.Round(slices.Max(rates)))
	return c
}

// barChart is the data of the template "bars". Its box is 100 units high, and a unit wide for each bar.
type barChart struct {
	ID, Title, Peak, From, To string
	Width                     int
	BarWidth                  float64
	Bars                      []bar
}

type bar struct {
	X, Y, Height float64
	Label        string
}

// setBars gives a chart a bar for each value, with a label made from its index.
func (c *barChart) setBars(values []float64, label func(int) string) {
	c.Width = len(values)
	if len(values) == 0 {
		return
	}
	peak := slices.Max(values)
	c.Peak, c.BarWidth = formatAmount(peak), min(0.8, float64(len(values))/8) // or a single bar would fill the chart
	for i, value := range values {
		if height := max(96*value/peak, 1.5); value > 0 {
			c.Bars = append(c.Bars, bar{float64(i) + (1-c.BarWidth)/2, math.Round(100 - height), math.Round(height), label(i)})
		}
	}
}

// formatAmount formats a value as a whole number, unless it is small.
func formatAmount(value float64) string {
	if value >= 10 {
		return human.Number(int64(math.Round(value)))
	}
	return strconv.FormatFloat(value, 'g', 2, 64)
}

// activityCharts returns the charts of a window's speed and of its failures. Their axis is the time in which the crawl was at
// work: a longer gap is shortened to a minute.
func activityCharts(all []crawl.Activity) []barChart {
	const maxBars, maxGap = 90, time.Minute
	speed, failures := barChart{ID: "speed", Title: "Pages a second"}, barChart{ID: "failing", Title: "Failures"}
	if len(all) == 0 {
		return []barChart{speed, failures}
	}
	offsets := make([]time.Duration, len(all))
	var skipped time.Duration
	reached := all[0].Began
	for i, a := range all {
		skipped += max(a.Began.Sub(reached)-maxGap, 0)
		offsets[i] = a.Began.Sub(all[0].Began) - skipped
		if end := a.Began.Add(a.Length); end.After(reached) {
			reached = end
		}
	}
	span := reached.Sub(all[0].Began) - skipped
	step := (span/maxBars + time.Second - 1).Truncate(time.Second)
	n := int((span + step - 1) / step)
	done, failed, began := make([]float64, n), make([]float64, n), make([]time.Time, n)
	for i, a := range all {
		for at, end := offsets[i], offsets[i]+a.Length; at < end; {
			k := at / step
			part := min(end, (k+1)*step) - at
			share := float64(part) / float64(a.Length)
			done[k] += share * float64(a.Done) / step.Seconds()
			failed[k] += share * float64(a.Failed)
			began[k] = cmp.Or(began[k], a.Began.Add(at-offsets[i]))
			at += part
		}
	}
	speed.setBars(done, func(i int) string { return formatAmount(done[i]) + " a second at " + zonedClock(began[i].Local()) })
	failures.setBars(failed, func(i int) string {
		return fmt.Sprintf("%s in the %v from %s", formatAmount(failed[i]), step, zonedClock(began[i].Local()))
	})
	const layout = "Jan 2 15:04:05"
	speed.From, speed.To = all[0].Began.Local().Format(layout), reached.Local().Format(layout+" MST")
	failures.From, failures.To = speed.From, speed.To
	return []barChart{speed, failures}
}

// windowsChart shows the items of the latest windows. The page of runs lists the older ones too.
func windowsChart(windows []crawl.Window) barChart {
	const maxBars = 60
	c := barChart{ID: "by-window", Title: "Items by window"}
	if len(windows) > maxBars {
		windows, c.Title = windows[len(windows)-maxBars:], fmt.Sprintf("Items in the last %d windows", maxBars)
	}
	var items []float64
	for _, w := range windows {
		items, c.From, c.To = append(items, float64(w.Items)), windows[0].Label, w.Label
	}
	c.setBars(items, func(i int) string { return human.Plural(windows[i].Items, "item") + " in window " + windows[i].Label })
	return c
}
