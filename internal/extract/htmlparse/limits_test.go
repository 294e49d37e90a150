package htmlparse

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"strings"
	"testing"

	"golang.org/x/net/html"
)

func numbered(format string, count int) string {
	var page strings.Builder
	for i := range count {
		fmt.Fprintf(&page, format, i)
	}
	return page.String()
}

func TestPagesPastALimitAreRefused(t *testing.T) {
	repeat := strings.Repeat
	longStarts, longEnds := repeat("<"+repeat("x", 600)+"a>", 3000), repeat("</"+repeat("x", 600)+"b>", 9000)
	for name, c := range map[string]struct {
		page string
		want Limit
	}{
		"nesting":                  {repeat("<div>", MaxDepth), Depth},
		"nested templates":         {repeat("<template>", MaxDepth), Depth},
		"elements":                 {repeat("<p>x", 260_000), Nodes},
		"attributes of one tag":    {"<p " + numbered("a%d ", 600_000) + ">", Nodes},
		"attributes of many tags":  {repeat("<br a b c d e f g h>", 110_000), Nodes},
		"attributes for the body":  {numbered("<body a%d>", 600_000), Nodes},
		"formatting to open again": {"<p>" + numbered("<b c=%d>", 400) + repeat("<p>x", 50_000), Repairs},
		"a long value to copy":     {`<p><b id="` + repeat("x", 100_000) + `">` + repeat("<p>x", 5000), Repairs},
		"many attributes to copy":  {"<p><b " + numbered("a%d ", 5000) + ">" + repeat("<p>x", 5000), Repairs},
		"33 attributes a tag":      {repeat("<br "+numbered("a%d ", 33)+">", 30_000), Nodes},
		"closed formatting":        {"<p>" + numbered("<b c=%d>", 2000) + "</p>" + repeat("</i>", 30_000), Repairs},
		"long names in SVG":        {"<svg>" + longStarts + "<desc>" + longEnds, Repairs},
		"an encoding to look for":  {"<math><annotation-xml " + numbered("a%d ", 10_000) + ">" + repeat("<x/>", 5000), Repairs},
		"stray end tags":           {repeat("<span>", 9000) + repeat("</x>", 50_000), Repairs},
		"a p out of scope":         {"<p><button>" + repeat("<span>", 9000) + repeat("<div></div>", 50_000), Repairs},
		"stray end tags in SVG":    {"<svg>" + repeat("<g>", 9000) + repeat("</x>", 50_000), Repairs},
		"long unknown names":       {longStarts + longEnds, Repairs},
		"attributes to compare":    {numbered("<b "+numbered("a%d ", 200)+"z=%d>", 1000), Repairs},
	} {
		_, err := Parse(t.Context(), c.page, Options{MaxNodes: 500_000})
		if limit, ok := errors.AsType[*LimitError](err); !ok || limit.Limit != c.want {
			t.Errorf("%s: the error is %v, and should be that of limit %d", name, err, c.want)
		}
	}
}

// Each page would take gigabytes or billions of steps if the parser were quadratic in it.
func TestLongRepetitionsAreLinear(t *testing.T) {
	const count = 50_000
	repeat := strings.Repeat
	for name, page := range map[string]string{
		"attributes for the body":     numbered("<body a%d=1>", count),
		"attributes of one tag":       "<p " + numbered("a%d ", count) + ">",
		"text between ignored tags":   repeat("text</x>", count),
		"text around a table":         "<table>" + repeat("text</x>    </x>", count),
		"elements around a table":     "<table>" + repeat("<br>", count),
		"paragraphs in unclosed divs": repeat("<div>", 9000) + repeat("<p>x</p>", count),
		"text in unclosed fonts":      "<font>" + repeat("<div>", 9000) + repeat("x<br>", count),
		"a font for each line":        repeat("<font size=2>x<br>", 9000),
		"misnested formatting":        repeat("<b><p>x</b></p>", count),
		"references":                  repeat("&notit;&#x41;&unknown&", count),
		"unfinished comments":         "<script>" + repeat("<!--<script>", count),
	} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		b := newBuilder(t.Context(), page, Options{})
		b.run()
		runtime.ReadMemStats(&after)
		if bytes := after.TotalAlloc - before.TotalAlloc; bytes > 100*uint64(len(page)) || b.meter.steps > 5*int64(len(page)) {
			t.Errorf("%s: %d bytes take %d steps, and allocate %d", name, len(page), b.meter.steps, bytes)
		}
	}
}

func TestAParseStopsWhenItsContextEnds(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	tags := 0
	_, err := Parse(ctx, strings.Repeat("<br>", 90_000), Options{OnTag: func(*html.Node, string, int) {
		if tags++; tags == 1000 {
			cancel()
		}
	}})
	if !errors.Is(err, context.Canceled) || tags > 1000+checkEvery {
		t.Errorf("it read %d tags, and the error is %v", tags, err)
	}
}

func TestALargeTreeAsksForRoomOnce(t *testing.T) {
	for count, want := range map[int]int{LargeTree / 2: 0, 3 * LargeTree: 1} {
		calls := 0
		_, err := Parse(t.Context(), strings.Repeat("<br>", count), Options{OnLarge: func() error { calls++; return nil }})
		if err != nil || calls != want {
			t.Errorf("%d nodes: %d calls, and the error is %v", count, calls, err)
		}
	}
}

func TestAFragmentHasLessRoomForRepairs(t *testing.T) {
	for _, page := range []string{
		"<p>" + numbered("<b c=%d>", 100) + strings.Repeat("<p>x", 100),
		strings.Repeat("<x>", 500) + strings.Repeat("</y>", 1000),
	} {
		if _, err := Parse(t.Context(), page, Options{}); err != nil {
			t.Errorf("%.20s: as a page, the error is %v", page, err)
		}
		_, err := Parse(t.Context(), page, Options{IsFragment: true})
		if limit, ok := errors.AsType[*LimitError](err); !ok || limit.Limit != Repairs {
			t.Errorf("%.20s: as a fragment, the error is %v", page, err)
		}
	}
}
