package convert

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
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

// unambiguousLayouts are the layouts in which the day cannot be confused with the month.
var unambiguousLayouts = func() (all []string) {
	for _, date := range []string{
		"2006-1-2", "2006/1/2", "2006.1.2", "2.1.2006", "2 Jan 2006",
		"2 January 2006", "Jan 2 2006", "January 2 2006", "2-Jan-2006",
	} {
		for _, clock := range []string{"", "T15:04:05", "T15:04", " 15:04:05", " 15:04", " 3:04 PM", " 3:04:05 PM"} {
			all = append(all, date+clock)
			if clock != "" {
				all = append(all, date+clock+"Z07:00", date+clock+"Z0700", date+clock+" Z07:00", date+clock+" Z0700")
			}
		}
	}
	return all
}()

var (
	weekday       = regexp.MustCompile(`(?i)^(?:mon|tues?|wed(?:nes)?|thu(?:rs?)?|fri|sat(?:ur)?|sun)(?:day)?\b[.,]?`)
	dateNoise     = regexp.MustCompile(`(?i)(\d)(?:st|nd|rd|th)\b|([a-z])\.|,`)
	utc           = regexp.MustCompile(` (?:GMT|UTC)$`)
	ambiguousDate = regexp.MustCompile(`^\d\d?[/-]\d\d?[/-]\d\d`)

	month      = regexp.MustCompile(`%[mbB]`)
	directive  = regexp.MustCompile(`%.?`)
	directives = map[string]string{
		"%Y": "2006", "%y": "06", "%m": "1", "%d": "2", "%b": "Jan", "%B": "January", "%a": "Mon", "%A": "Monday",
		"%H": "15", "%I": "3", "%M": "04", "%S": "05", "%p": "PM", "%z": "Z0700", "%%": "%",
	}
)

// CheckFormat returns an error unless format is empty or a supported strftime format, such as %d/%m/%Y.
func CheckFormat(format string) error {
	for _, d := range directive.FindAllString(format, -1) {
		if directives[d] == "" && format != "%s" {
			return fmt.Errorf("a format cannot have %s; it takes %%Y %%y %%m %%d %%b %%B %%a %%A %%H %%I %%M %%S %%p %%z, or %%s alone", d)
		}
	}
	if format != "" && format != "%s" && (!strings.Contains(format, "%d") || !month.MatchString(format) ||
		!strings.Contains(strings.ToLower(format), "%y") || strings.ContainsAny(format, "0123456789")) {
		return errors.New("a format has a day, a month and a year, and no digits of its own, as in %d/%m/%Y")
	}
	return nil
}

// Date parses text in a format that [CheckFormat] accepts. If format is empty, it tries the common unambiguous formats.
func Date(text, format string) (DateTime, error) {
	plain, layouts := strings.Join(strings.Fields(text), " "), unambiguousLayouts
	switch format {
	case "%s":
		if seconds, err := strconv.ParseInt(plain, 10, 37); err == nil { // a number over 37 bits is likely to be in milliseconds
			return DateTime{time.Unix(seconds, 0).UTC(), time.RFC3339}, nil
		}
		layouts = nil
	case "":
		plain = dateNoise.ReplaceAllString(weekday.ReplaceAllString(plain, ""), "$1$2")
		plain = utc.ReplaceAllString(strings.TrimSpace(plain), " Z")
		plain = strings.Replace(strings.ToUpper(plain), "SEPT ", "SEP ", 1) // capitals for AM and PM; months are read in any case
	default:
		// With no separator between them, the day and the month must have two digits each.
		layout := strings.NewReplacer("%m%d", "0102", "%d%m", "0201").Replace(format)
		layout = directive.ReplaceAllStringFunc(layout, func(d string) string { return directives[d] })
		layouts = []string{layout, strings.Replace(layout, "Z0700", "Z07:00", 1)}
	}
	for _, layout := range layouts {
		if t, err := time.Parse(layout, plain); err == nil {
			return DateTime{t, isoLayout(layout)}, nil
		}
	}
	switch {
	case format != "":
		return DateTime{}, fmt.Errorf("%.60q is not a date of the format %s", text, format)
	case ambiguousDate.MatchString(plain):
		return DateTime{}, fmt.Errorf("%.60q could have its day or its month first; give a format, such as %%d/%%m/%%Y", text)
	}
	return DateTime{}, fmt.Errorf("%.60q is not a date in a usual form; give its format", text)
}

func isoLayout(layout string) string {
	switch {
	case strings.Contains(layout, "Z07"):
		return time.RFC3339Nano
	case strings.Contains(layout, "15") || strings.Contains(layout, "3"):
		return "2006-01-02T15:04:05.999999999"
	}
	return time.DateOnly
}
