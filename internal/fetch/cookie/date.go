package cookie

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

var (
	months    = strings.Fields("jan feb mar apr may jun jul aug sep oct nov dec")
	timeOfDay = regexp.MustCompile(`^(\d{1,5}):(\d{1,5}):(\d{1,5})$`)
)

func isDateDelimiter(r rune) bool {
	return r == '\t' || ' ' <= r && r <= '/' || ';' <= r && r <= '@' || '[' <= r && r <= '`' || '{' <= r && r <= '~'
}

// parseDate finds a day, a month, a year and a time of day in text, in any order, as RFC 6265 says. A time zone is ignored.
func parseDate(text string) (_ time.Time, ok bool) {
	const missing = -1
	day, month, year := missing, missing, missing
	var clock []string
	for token := range strings.FieldsFuncSeq(text, isDateDelimiter) {
		digits := token[:len(token)-len(strings.TrimLeft(token, "0123456789"))]
		switch {
		case digits == "":
			if month == missing {
				month = slices.Index(months, lowerASCII(token[:min(len(token), 3)]))
			}
		case strings.Contains(token, ":"):
			if clock == nil {
				clock = timeOfDay.FindStringSubmatch(token)
			}
		case digits != token: // the RFC would read 1st as 1, but Chromium does not
		case day == missing && len(token) <= 2:
			day = number(digits)
		case year == missing && len(token) <= 5: // Chromium allows one digit more than the RFC
			year = number(digits)
		}
	}
	if day == missing || month == missing || year == missing || clock == nil {
		return time.Time{}, false
	}
	if year < 70 {
		year += 2000
	} else if year < 100 {
		year += 1900
	}
	hour, minute, second := number(clock[1]), number(clock[2]), number(clock[3])
	date := time.Date(year, time.Month(month+1), day, hour, minute, second, 0, time.UTC)
	// time.Date carries a field that is out of range into the next, as from 31 April to 1 May.
	return date, date.Day() == day && date.Hour() == hour && date.Minute() == minute
}

func number(digits string) int {
	n, _ := strconv.Atoi(digits) // there are at most five
	return n
}
