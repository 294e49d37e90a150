// Package human writes numbers, times and text for people to read.
package human

import (
	"strings"
	"time"
	"unicode"

	"github.com/dustin/go-humanize"
)

// Number writes a count with commas between its thousands.
func Number(n int64) string { return humanize.Comma(n) }

// Plural writes a count with its noun.
func Plural(n int64, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return Number(n) + " " + noun
}

// Roughly rounds a duration to what a person cares about.
func Roughly(d time.Duration) time.Duration {
	switch {
	case d < time.Second:
		return d.Round(time.Millisecond)
	case d < 10*time.Second:
		return d.Round(100 * time.Millisecond)
	}
	return d.Round(time.Second)
}

// Clock writes a time in the local zone.
func Clock(t time.Time) string { return t.Local().Format(time.DateTime) }

// Printable keeps crawled text from steering a terminal.
func Printable(s string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) {
			return ' '
		}
		return r
	}, s)
}
