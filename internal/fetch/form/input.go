package form

import (
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"golang.org/x/net/html"
)

// spaces is what HTML counts as white space. A no-break space is not among them.
const spaces = " \t\n\f\r"

var newlineRemover = strings.NewReplacer("\r", "", "\n", "")

// inputTypeAndValue returns an input's type, and its value attribute after the type's "value sanitization algorithm".
func inputTypeAndValue(n *html.Node) (kind, value string) {
	kind, value = strings.ToLower(attr(n, "type")), attr(n, "value")
	valid := true
	switch kind {
	case "hidden", "image", "reset", "button":
	case "submit":
		if !hasAttr(n, "value") {
			value = "Submit" // the label that a browser in English shows, and sends
		}
	case "checkbox", "radio":
		if !hasAttr(n, "value") {
			value = "on"
		}
	case "file":
		value = ""
	case "search", "tel", "password":
		value = newlineRemover.Replace(value)
	case "url", "email":
		parts := []string{newlineRemover.Replace(value)}
		if kind == "email" && hasAttr(n, "multiple") {
			parts = strings.Split(parts[0], ",")
		}
		for i := range parts {
			parts[i] = strings.Trim(parts[i], spaces)
		}
		value = strings.Join(parts, ",")
	case "number":
		_, valid = parseNumber(value)
	case "range":
		value = rangeValue(n)
	case "color":
		value = colorValue(value)
	case "date":
		valid = isDate(value)
	case "month":
		valid = isDate(value + "-01")
	case "week":
		valid = isWeek(value)
	case "time":
		valid = timeSyntax.MatchString(value)
	case "datetime-local":
		value = localDateTime(value)
	default:
		kind, value = "text", newlineRemover.Replace(value)
	}
	if !valid {
		value = ""
	}
	return kind, value
}

var (
	numberSyntax = regexp.MustCompile(`^-?(?:\d+|\d*\.\d+)(?:[eE][-+]?\d+)?$`)
	colorSyntax  = regexp.MustCompile(`^#(?:[0-9a-f]{3}){1,2}$`)
	dateSyntax   = regexp.MustCompile(`^(\d{4,6})-(\d\d)-(\d\d)$`)
	weekSyntax   = regexp.MustCompile(`^(\d{4,6})-W(\d\d)$`)
	timeSyntax   = regexp.MustCompile(`^(?:[01]\d|2[0-3]):[0-5]\d(?::[0-5]\d(?:\.\d{1,3})?)?$`)
)

func parseNumber(text string) (float64, bool) {
	number, err := strconv.ParseFloat(text, 64)
	return number, err == nil && numberSyntax.MatchString(text)
}

// rangeValue returns the position of a slider: within its bounds, on one of its steps, and by default in the middle.
func rangeValue(n *html.Node) string {
	number := func(name string, fallback float64) float64 {
		if number, ok := parseNumber(attr(n, name)); ok {
			return number
		}
		return fallback
	}
	low := number("min", 0)
	high := max(number("max", 100), low)
	value := min(max(number("value", low/2+high/2), low), high)
	if !strings.EqualFold(attr(n, "step"), "any") {
		step, base := number("step", 1), number("min", number("value", 0))
		if step <= 0 {
			step = 1
		}
		stepped := roundOffNoise(base + math.Floor(roundOffNoise((value-base)/step)+0.5)*step)
		if stepped > high {
			stepped -= step
		} else if stepped < low {
			stepped += step
		}
		if stepped = roundOffNoise(stepped); low <= stepped && stepped <= high {
			value = stepped
		}
	}
	return strconv.FormatFloat(roundOffNoise(value), 'f', -1, 64)
}

// roundOffNoise makes binary arithmetic give a browser's decimal results, in which three steps of 0.1 are 0.3.
func roundOffNoise(number float64) float64 {
	number, _ = strconv.ParseFloat(strconv.FormatFloat(number, 'e', 14, 64), 64)
	return number
}

// colorValue returns a colour as #rrggbb. Anything but a hexadecimal colour is black.
func colorValue(value string) string {
	switch value = strings.ToLower(strings.Trim(value, spaces)); {
	case !colorSyntax.MatchString(value):
		return "#000000"
	case len(value) == len("#rgb"):
		return string([]byte{'#', value[1], value[1], value[2], value[2], value[3], value[3]})
	}
	return value
}

// numbersIn returns the numbers that the groups of syntax match, or nil if text does not match.
func numbersIn(syntax *regexp.Regexp, text string) (numbers []int) {
	if match := syntax.FindStringSubmatch(text); match != nil {
		for _, digits := range match[1:] {
			number, _ := strconv.Atoi(digits) // the groups match only a few digits
			numbers = append(numbers, number)
		}
	}
	return numbers
}

func isDate(text string) bool {
	numbers := numbersIn(dateSyntax, text)
	if numbers == nil {
		return false
	}
	year, month, day := numbers[0], time.Month(numbers[1]), numbers[2]
	return year > 0 && time.Date(year, month, day, 0, 0, 0, 0, time.UTC).Month() == month // a day too many changes the month
}

func isWeek(text string) bool {
	numbers := numbersIn(weekSyntax, text)
	if numbers == nil {
		return false
	}
	year, week := numbers[0], numbers[1]
	_, lastWeek := time.Date(year, time.December, 28, 0, 0, 0, 0, time.UTC).ISOWeek()
	return year > 0 && week > 0 && week <= lastWeek
}

// localDateTime returns a date and time in their shortest form with a T between them, or "" if they are not valid.
func localDateTime(value string) string {
	date, clock, _ := strings.Cut(strings.Replace(value, " ", "T", 1), "T")
	if !isDate(date) || !timeSyntax.MatchString(clock) {
		return ""
	}
	if strings.Contains(clock, ".") {
		clock = strings.TrimSuffix(strings.TrimRight(clock, "0"), ".")
	}
	if len(clock) == len("00:00:00") {
		clock = strings.TrimSuffix(clock, ":00")
	}
	return date + "T" + clock
}
