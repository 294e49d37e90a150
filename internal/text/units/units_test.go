package units

import (
	"testing"
	"time"
)

func TestDurations(t *testing.T) {
	for text, want := range map[string]time.Duration{
		"0": 0, "250ms": 250 * time.Millisecond, "1.5": 1500 * time.Millisecond, "2 s": 2 * time.Second, "7d": 168 * time.Hour,
		"": -1, "d": -1, "-1s": -1, "1,5": -1, "1 5": -1, "soon": -1,
	} {
		if got, err := ParseDuration(text); (err != nil) != (want < 0) || err == nil && got != want {
			t.Errorf("%q: got %v, %v", text, got, err)
		}
	}
}

func TestLargestCount(t *testing.T) {
	for text, want := range map[string]int64{
		"2000": 2000, "1–20 of 2,345 results": 2345, "1.234.567 Treffer": 1234567,
		"12\u202f345 résultats": 12345, "page 3, 4000 in all": 4000, "none": 0,
		"1,23,456 items": 123456, "1\u2009251results": 1251, "全１，２５１件": 1251, "20 of 2.3k": 0, "20件 / 3万件": 0,
	} {
		if got, _ := LargestCount(text); got != want {
			t.Errorf("%q: got %d", text, got)
		}
	}
}

func TestSizes(t *testing.T) {
	for text, want := range map[string]int{
		"4096": 4096, "500kB": 500_000, "1.5 MiB": 3 << 19, "1G": 1 << 30, "0": 0, "-1": 0, "1ib": 0, "NaN": 0, "1e30": 0, "": 0,
	} {
		if got, err := ParseSize(text); got != want || (err != nil) != (want == 0) {
			t.Errorf("%q: got %v, %v", text, got, err)
		}
	}
}
