package server

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/dogged-crawler/dogged/internal/jobs/launcher"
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
