package convert

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"
)

// DateTime is a parsed date. It remembers whether its text had a time and a zone, and prints only the parts that were
// there.
type DateTime struct {
	time.Time // in UTC if the text had no zone
	layout    string
}

// String formats the date in ISO 8601.
func (m DateTime) String() string { return m.Format(m.layout) }

// maxDateLength is the most bytes in a date. A longer text is refused before any pattern is tried on it.
const maxDateLength = 300

var errNoDate = errors.New("is not a date in a usual form; give its format")

// Date parses text in a format that [CheckFormat] accepts. If format is empty, it takes the usual forms of many languages, as
// long as they have one reading. No word is skipped unless it is known to add nothing.
func Date(text, format string) (DateTime, error) {
	if format == "" { // sitemaps have these two forms by the million
		layout := time.RFC3339Nano
		if len(text) == len(time.DateOnly) {
			layout = time.DateOnly
		}
		if t, err := time.Parse(layout, text); err == nil {
			return DateTime{t, layout}, nil
		}
	}
	var parts dateParts
	var date DateTime
	var err error
	switch plain := plainDate(text); {
	case len(plain) > maxDateLength:
		err = fmt.Errorf("is not a date, which has at most %d bytes; cut it out with a regex", maxDateLength)
	case format == "":
		err = parts.readUsual(plain)
	default:
		err = parts.readFormat(plain, format)
	}
	if err == nil {
		date, err = parts.dateTime()
	}
	if err != nil {
		return DateTime{}, fmt.Errorf("%.60q %w", text, err)
	}
	return date, nil
}

func plainDate(text string) string {
	return strings.Join(strings.Fields(strings.Map(plainRune, text)), " ")
}

// dateParts collects what a text says. Nothing is checked until dateTime.
type dateParts struct {
	year, month, day                 int
	hasClock                         bool
	hour, minute, second, nanosecond int
	period                           dayPeriod
	zone                             *time.Location // nil if the text names none
}

func (p *dateParts) dateTime() (DateTime, error) {
	layout, zone := time.DateOnly, time.UTC
	if p.zone != nil {
		layout, zone = time.RFC3339Nano, p.zone
	} else if p.hasClock {
		layout = "2006-01-02T15:04:05.999999999"
	}
	hour, ok := p.period.hourOfDay(p.hour)
	// time.Date carries 30 February over into March, and a time that the clocks skipped into another hour.
	written := [...]int{p.year, p.month, p.day, hour, p.minute, p.second}
	shows := func(t time.Time) bool {
		return written == [...]int{t.Year(), int(t.Month()), t.Day(), t.Hour(), t.Minute(), t.Second()}
	}
	t := time.Date(p.year, time.Month(p.month), p.day, hour, p.minute, p.second, p.nanosecond, zone)
	switch {
	case !ok || !shows(t):
		return DateTime{}, errors.New("is not a date: there is no such day or time")
	case shows(t.Add(time.Hour)) || shows(t.Add(-time.Hour)):
		return DateTime{}, errors.New("came twice in its zone, as the clocks went back; leave the zone out with a regex")
	}
	return DateTime{t, layout}, nil
}

// lazyPattern compiles a regular expression when it is first used, which most crawls never do.
func lazyPattern(source string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(source) })
}

// number returns the value of a few digits, or 0 if there are none.
func number(digits string) int {
	n, _ := strconv.Atoi(digits)
	return n
}
