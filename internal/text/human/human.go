// Package human formats numbers, times and text for people to read.
package human

import (
	"strings"
	"time"
	"unicode"

	"github.com/dustin/go-humanize"
)

// Number formats n with thousands separators, as in 1,234.
func Number(n int64) string { return humanize.Comma(n) }

// Plural formats a count with its noun, as in "1 page" or "1,234 pages". It only ever adds an s.
func Plural(n int64, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return Number(n) + " " + noun
}

// RoundDuration rounds a duration for display: to milliseconds below 1s, to tenths of a second below 10s, and otherwise to
// seconds.
func RoundDuration(d time.Duration) time.Duration {
	switch {
	case d < time.Second:
		return d.Round(time.Millisecond)
	case d < 10*time.Second:
		return d.Round(100 * time.Millisecond)
	}
	return d.Round(time.Second)
}

// Clock formats a date and time in the local time zone.
func Clock(t time.Time) string { return t.Local().Format(time.DateTime) }

// Printable replaces control characters, including those that change the direction of text, with spaces, so that crawled
// text cannot send commands to a terminal.
func Printable(s string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) {
			return ' '
		}
		return r
	}, s)
}
