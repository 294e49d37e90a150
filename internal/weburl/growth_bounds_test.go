package weburl

import (
	"fmt"
	"strings"
	"testing"
)

func TestGrowthRemembersLittle(t *testing.T) {
	var g Growth
	step := func(host, path string, n int) {
		page := func(n int) URL { return URL(fmt.Sprintf("http://%s.test/%s/%d", host, path, n)) }
		g.Observe(Discovery{Page: page(n), Links: []URL{page(n + 1)}, Depth: chainDepth + n})
	}
	if step("a", strings.Repeat("x", maxPatternLength), 1); len(g.chains) > 0 {
		t.Error("an overlong pattern is remembered")
	}
	for i := range 2 * maxSuspects { // each has too many signs to be forgotten soon
		for n := range 5 {
			step(fmt.Sprint("h", i), "p", n)
		}
		if len(g.chains) > maxSuspects {
			t.Fatalf("%d suspects", len(g.chains))
		}
	}

	for i := range 2000 {
		value := strings.Map(func(r rune) rune { return r - '0' + 'a' }, fmt.Sprint(i))
		g.Observe(Discovery{Page: "http://a.test/?a=1&b=2", Links: []URL{URL("http://a.test/?a=1&b=2&c=" + value)}})
	}
	if len(g.facets) != 1 {
		t.Errorf("%d suspects of facets", len(g.facets))
	}
	for _, s := range g.facets {
		if len(s.filters) > 1000 {
			t.Errorf("%d filters are remembered", len(s.filters))
		}
	}
}

func TestAnArchiveAndAListingOfItemsAreNoTraps(t *testing.T) {
	for format, items := range map[string]int{"http://a.test/archive/%d/01/": 0, "http://a.test/list?page=%d": 20} {
		var g Growth
		first, last := 2000, 2032 // the years of an archive, with the events that are planned
		if items > 0 {
			first, last = 0, 3*chainLinks
		}
		for n := first; n < last; n++ {
			page, next := URL(fmt.Sprintf(format, n)), URL(fmt.Sprintf(format, n+1))
			if named := g.Observe(Discovery{Page: page, Links: []URL{next}, Depth: n - first, Items: items, ThisYear: 2030}); named != nil {
				t.Errorf("named %q", named)
			}
		}
	}
}
