package feed

import (
	"strings"
	"testing"
)

func TestNamesAreValidOnWindowsAndUnchangedElsewhere(t *testing.T) {
	for _, c := range []struct{ text, crawl, window, onWindows string }{
		{`C:\out\{crawl}-{window}.csv`, "shop", "2030-01-31T10:00+01:00", `C:\out\shop-2030-01-31T10-00+01-00.csv`},
		{"{window}/{crawl}.db", "Aux", "com1", "com1_/Aux_.db"},
		{"{crawl}-{window}.csv", "con", "1", "con-1.csv"},
		{"s3://bucket/{crawl}/{window}.csv", "nul", "10:00", "s3://bucket/nul/10:00.csv"},
	} {
		spec, err := Parse(c.text)
		if got := spec.expandOn("windows", c.crawl, c.window).target; err != nil || got != c.onWindows {
			t.Errorf("%s on Windows: got %s, %v", c.text, got, err)
		}
		want := strings.NewReplacer("{crawl}", c.crawl, "{window}", c.window).Replace(c.text)
		if got := spec.expandOn("linux", c.crawl, c.window).target; got != want {
			t.Errorf("%s on Linux: got %s", c.text, got)
		}
	}
}

func TestCredentialsInAnS3URLAreNeverQuoted(t *testing.T) {
	for _, text := range []string{"s3://id:s3cret/s3cret@bucket/a.csv", "s3://id:s3cret+/a.csv", "s3://id:s3cret@bucket/a.csv"} {
		if _, err := Parse(text); err == nil || strings.Contains(err.Error(), "s3cret") {
			t.Errorf("%s: got %v", text, err)
		}
	}
}
