package metatag

import (
	"fmt"
	"slices"
	"testing"
)

func TestAll(t *testing.T) {
	const inScript = `<script>"<meta name=a>"</script><meta name=b>`
	for _, c := range []struct {
		body    string
		prescan int
		want    string
	}{
		{`<p name=no><META Name=A content="x &amp; y"><meta/>`, 0, "[map[content:x & y name:A] map[]]"},
		{`<meta charset=first charset=second>`, 0, "[map[charset:first]]"},
		{`<!-- <meta name=no> --></meta><metadata name=no><meta name="cut`, 1024, "[]"},
		{`<meta content='?a&copy=1&region&#38;b&amp;c&lt d&notit;'>`, 0, "[map[content:?a&copy=1&region&b&c< d&notit;]]"},
		{`<a title="<meta name=no>"><!--><meta name = a><STYLE></styles><meta name=no></Style >`, 0, "[map[name:a]]"},
		{inScript, 0, "[map[name:b]]"},
		{inScript, 1024, "[map[name:a] map[name:b]]"},
		{"<p>more than ten bytes" + inScript, 10, "[map[name:b]]"},
	} {
		if got := fmt.Sprint(slices.Collect(All([]byte(c.body), c.prescan))); got != c.want {
			t.Errorf("%s, prescan %d: got %s, want %s", c.body, c.prescan, got, c.want)
		}
	}
}
