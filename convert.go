package dogged

import (
	"encoding/json"
	"time"

	"github.com/dogged-crawler/dogged/internal/extract/convert"
)

// ParseInteger reads a whole number as a page may write it, such as "1,234" or "€ 1 234".
func ParseInteger(text string) (int64, error) { return convert.Integer(text, "") }

// ParseDecimal reads a number such as "1.234,50 €" or "Rs.499", and keeps its exact digits. Mark is the decimal mark, "." or
// ",". If mark is empty, it is inferred from the text, and an ambiguous text such as "1,234" is an error.
func ParseDecimal(text, mark string) (json.Number, error) {
	if err := convert.CheckMark(mark); err != nil {
		return "", err
	}
	number, err := convert.Decimal(text, mark)
	return json.Number(number), err
}

// ParseDate reads a date, with an optional time, in a format such as "%d/%m/%Y". If format is empty, any common
// unambiguous form is accepted, such as "3. März 2030" or "May 18, 2030 at 8:30 pm EST", and "01/02/2030" is an error. A
// time with no zone is taken as UTC. A zone with several meanings, such as CST, is an error.
func ParseDate(text, format string) (time.Time, error) {
	if err := convert.CheckFormat(format); err != nil {
		return time.Time{}, err
	}
	moment, err := convert.Date(text, format)
	return moment.Time, err
}
