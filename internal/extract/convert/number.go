// Package convert parses numbers, booleans and dates as pages write them. Ambiguous text is an error; the package never
// guesses.
package convert

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/dogged-crawler/dogged/internal/text/units"
)

var (
	errAmbiguous = errors.New("its separator could be for thousands or for decimals; give the decimal mark")
	errGrouping  = errors.New("its digits are not grouped as a number's are")
)

// Decimal converts text to a JSON number without rounding it or dropping trailing zeros. mark is the decimal mark, "." or
// ",". If mark is empty it is inferred from the text, and a text such as 1,234 is an error.
func Decimal(text, mark string) (string, error) {
	number, err := decimal(text, mark, false)
	if err != nil {
		return "", fmt.Errorf("%.60q is not a decimal number: %w", text, err)
	}
	return number, nil
}

// decimal is [Decimal]. If expectWhole is set, the separator in a text such as 1,234 is for thousands.
func decimal(text, mark string, expectWhole bool) (string, error) {
	a, err := splitAmount(text)
	if err != nil {
		return "", err
	}
	if mark = cmp.Or(a.mark, mark); mark == "" {
		if mark, err = inferMark(&a, expectWhole); err != nil {
			return "", err
		}
	}
	whole, fraction := a.digits, ""
	if mark != "" {
		whole, fraction, _ = strings.Cut(a.digits, mark)
	}
	whole, ok := ungroup(whole)
	if !ok || strings.TrimFunc(fraction, isDigit) != "" || a.noCents && len(fraction) > 2 {
		return "", errGrouping
	}
	number := cmp.Or(strings.TrimLeft(whole, "0"), "0")
	if fraction != "" {
		number += "." + fraction
	}
	if a.negative {
		number = "-" + number
	}
	return number, nil
}

// inferMark returns the decimal mark of an amount, or "" if it has none.
func inferMark(a *amount, expectWhole bool) (string, error) {
	last := strings.LastIndexAny(a.digits, ".,")
	if last < 0 {
		return "", nil
	}
	separator := a.digits[last : last+1]
	couldBeForThousands := len(a.digits)-last == 4 && last > 0 && last <= 3 && a.digits[0] != '0'
	switch {
	case strings.Count(a.digits, separator) > 1:
		return "", nil
	case !couldBeForThousands:
		return separator, nil
	case a.isForThousands(separator),
		expectWhole && !hasThreeDecimals(a.currencies.before) && !hasThreeDecimals(a.currencies.after):
		return "", nil
	}
	return "", errAmbiguous
}

// ungroup removes the separators from digits that are in groups of three or, as in India, in twos before the last three.
func ungroup(digits string) (_ string, ok bool) {
	i := strings.IndexAny(digits, ".,' ")
	if i < 0 {
		return digits, true
	}
	groups := strings.Split(digits, digits[i:i+1])
	size := len(groups[1])
	ok = i > 0 && i <= size && digits[0] != '0' && len(groups[len(groups)-1]) == 3 && (size == 3 || size == 2 && digits[i] != ' ')
	for _, group := range groups[1 : len(groups)-1] {
		ok = ok && len(group) == size
	}
	digits = strings.Join(groups, "")
	return digits, ok && strings.TrimFunc(digits, isDigit) == ""
}

// Integer parses a whole number. If mark is empty, the separator in a text such as 1,234 or 1.234 is taken to be for
// thousands.
func Integer(text, mark string) (int64, error) {
	number, err := decimal(text, mark, true)
	if err != nil {
		return 0, fmt.Errorf("%.60q is not an integer: %w", text, err)
	}
	whole, fraction, _ := strings.Cut(number, ".")
	n, err := strconv.ParseInt(whole, 10, 64)
	if err != nil || strings.Trim(fraction, "0") != "" {
		return 0, fmt.Errorf("%.60q is not an integer of up to 64 bits", text)
	}
	return n, nil
}

// CheckMark returns an error unless mark is ".", "," or empty.
func CheckMark(mark string) error {
	if mark != "" && mark != "." && mark != "," {
		return errors.New(`a decimal mark is "." or ","`)
	}
	return nil
}

// Boolean reads true, yes, on or 1, and their opposites.
func Boolean(text string) (bool, error) {
	value, err := units.ParseBool(strings.TrimSpace(text))
	if err != nil {
		return false, fmt.Errorf("%.60q is none of true, false, yes, no, on, off, 1 and 0", text)
	}
	return value, nil
}
