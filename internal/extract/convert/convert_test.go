package convert

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"
	"testing"
)

// checkTable runs convert on each line of a table of the form text|setting|result. A result that starts with ! is part of
// the expected error message.
func checkTable(t *testing.T, table string, convert func(text, setting string) (string, error)) {
	t.Helper()
	for line := range strings.Lines(strings.TrimSpace(table)) {
		cells := strings.Split(strings.TrimSpace(line), "|")
		got, err := convert(cells[0], cells[1])
		part, fails := strings.CutPrefix(cells[2], "!")
		if fails != (err != nil) || fails && !strings.Contains(err.Error(), part) || !fails && got != part {
			t.Errorf("%s: got %s, %v", cells, got, err)
		}
	}
}

func TestDecimal(t *testing.T) {
	checkTable(t, `
		12.50||12.50
		12,5 €||12.5
		US$1,234.50||1234.50
		EUR 1.234.567,8||1234567.8
		1 234,567||1234.567
		1'234.5 CHF||1234.5
		12,34,567.00||1234567.00
		1.234.567||1234567
		−0,125||-0.125
		$-.5||-0.5
		19,– €||19
		1234.567||1234.567
		1,234||!give the decimal mark
		1.234 €||!give the decimal mark
		1,234|.|1234
		1,234|,|1.234
		12.5|,|!not grouped
		1,23,4||!not grouped
		1.234,567.8||!not grouped
		12 34||!not grouped
		1.5 MIO||!only a sign
		1.2k||!only a sign
		5 - 7||!only a sign
		10%||!only a sign
		NaN||!only a sign`, Decimal)
}

func TestInteger(t *testing.T) {
	checkTable(t, `
		1,234||1234
		-1.234||-1234
		007||7
		12.00||12
		1.000|.|1
		12.5||!not an integer
		1,234|,|!not an integer
		9223372036854775808||!64 bits`, func(text, mark string) (string, error) {
		n, err := Integer(text, mark)
		return fmt.Sprint(n), err
	})
}

func TestDate(t *testing.T) {
	checkTable(t, `
		2030-01-02||2030-01-02
		2030-01-02T03:04:05.5+01:00||2030-01-02T03:04:05.5+01:00
		2030-01-02 03:04||2030-01-02T03:04:00
		Wed, 02 Jan 2030 03:04:05 GMT||2030-01-02T03:04:05Z
		Wednesday, January 2nd, 2030 3:04 pm||2030-01-02T15:04:00
		Jan. 2, 2030||2030-01-02
		1 August 2030||2030-08-01
		2.1.2030||2030-01-02
		01/02/2030||!day or its month first
		01/02/2030|%d/%m/%Y|2030-02-01
		1/2/30 15:04|%m/%d/%y %H:%M|2030-01-02T15:04:00
		20300102|%Y%m%d|2030-01-02
		1893553445|%s|2030-01-02T03:04:05Z
		1893553445000|%s|!of the format
		2030-02-30||!not a date
		2 Jan 2030 03:04 EST||2030-01-02T03:04:00-05:00
		yesterday||!not a date
		x|%d %Q|!cannot have %Q
		x|DD/MM/YYYY|!a day, a month and a year
		5 2030|%d %Y|!a month
		Sept. 5, 2030||2030-09-05
		5/3/2030 7 PM|%d/%m/%Y %I %p|2030-03-05T19:00:00`, func(text, format string) (string, error) {
		moment, err := Date(text, format)
		return moment.String(), cmp.Or(CheckFormat(format), err)
	})
}

// A converted number must be valid JSON with the same digits as the text, and must stay the same when the decimal mark is
// given. A converted date must parse back to the same time.
func FuzzConvert(f *testing.F) {
	for _, text := range []string{"€ 1.234,50", "-.5", "1'000", "Wed, 02 Jan 2030 03:04:05 GMT"} {
		f.Add(text)
	}
	digits := func(s string) string {
		return strings.TrimLeft(strings.Join(strings.FieldsFunc(s, func(r rune) bool { return r < '0' || r > '9' }), ""), "0")
	}
	f.Fuzz(func(t *testing.T, text string) {
		if number, err := Decimal(text, ""); err == nil {
			point, _ := Decimal(text, ".")
			comma, _ := Decimal(text, ",")
			if !json.Valid([]byte(number)) || digits(number) != digits(text) ||
				number != point && number != comma || point != "" && comma != "" && point != comma {
				t.Errorf("%q gives %q; with a mark, %q and %q", text, number, point, comma)
			}
		}
		if moment, err := Date(text, ""); err == nil {
			if again, err := Date(moment.String(), ""); err != nil || !again.Equal(moment.Time) {
				t.Errorf("%q gives %s, and that %s, %v", text, moment, again, err)
			}
		}
	})
}
