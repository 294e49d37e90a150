//go:build unix

package main

import (
	"fmt"
	"strings"
	"testing"
)

func numbered(format string, count int) string {
	var text strings.Builder
	for i := range count {
		fmt.Fprintf(&text, format, i)
	}
	return text.String()
}

func TestFormattingThatIsCopiedWithoutEndUnderACap(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	host := u.hostOf(u.codedPage("", "<p id=here>"+numbered("<b c=%d>", 400)+strings.Repeat("<p>x", 100_000)))
	// A page that cannot be parsed is not one that lacks an element.
	u.writePageSpider("retry_if: {missing: b}\n    items: {type: page, fields: {a: p}}", host)
	u.runCapped(250, 30, 3, "dogged", "crawl", "pages.yaml")
	u.wantText(u.run(0, "dogged", "requests"), "limit", "misnested")
	u.wantText(u.runCapped(250, 30, 0, "dogged", "check", "-v", u.linksTo([]string{host})), "unknown", "misnested")
}

func TestDeepAndRepetitiveMarkupUnderACap(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	page := numbered("<body a%d=1>", 50_000) + strings.Repeat("<font>a line<br>", 5000) + "<title>Read</title>"
	u.wantText(u.runCapped(200, 10, 0, "dogged", "crawl", u.hostOf(u.codedPage("", page)), "-o", "-"), `"title":"Read"`)
}
