// Package convert parses numbers, booleans and dates as pages write them. Ambiguous text is an error; the package never
// guesses.
package convert

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/currency"

	"github.com/dogged-crawler/dogged/internal/text/units"
)

var (
	// amount matches a number with an optional currency symbol or code on either side. A price may end in ",-".
	amount = regexp.MustCompile(`^([-+−]?)\s*(?:[A-Z]{0,2}\p{Sc}|[A-Z]{3})?\s*([-+−]?)([.,]?\d(?:[\d.,'’ ]*\d)?)(?:[.,][-–])?\s*(?:\p{Sc}|[A-Z]{3})?$`)
	// grouped matches digits with _ as the separator: in groups of three or, as in India, in twos before the last three.
	grouped      = regexp.MustCompile(`^(?:\d*|[1-9]\d{0,2}(?:_\d{3})+|[1-9]\d?(?:_\d\d)+_\d{3})$`)
	currencyCode = regexp.MustCompile(`[A-Z]{3}`)
	spaces       = strings.NewReplacer("\u00A0", " ", "\u202F", " ", "\u2009", " ")

	errAmbiguous = errors.New("its separator could be for thousands or for decimals; give the decimal mark")
)

// Decimal converts text to a JSON number without rounding it or dropping trailing zeros. Mark is the decimal mark, "." or
// ",". If mark is empty it is inferred from the text, and a text such as 1,234 is an error.
func Decimal(text, mark string) (string, error) {
	number, err := decimal(text, mark)
	if err != nil {
		return "", fmt.Errorf("%.60q is not a decimal number: %w", text, err)
	}
	return number, nil
}

func decimal(text, mark string) (string, error) {
	m := amount.FindStringSubmatch(strings.TrimSpace(spaces.Replace(text)))
	if m == nil || m[1] != "" && m[2] != "" || slices.ContainsFunc(currencyCode.FindAllString(text, -1), isUnknownCurrency) {
		return "", errors.New("only a sign and a currency may stand beside the digits")
	}
	digits := m[3]
	if last := strings.LastIndexAny(digits, ".,"); mark == "" && last >= 0 && strings.Count(digits, digits[last:last+1]) == 1 {
		mark = digits[last : last+1]
		if len(digits)-last == 4 && last > 0 && last <= 3 && digits[0] != '0' {
			return "", errAmbiguous
		}
	}
	whole, fraction := digits, ""
	if mark != "" {
		whole, fraction, _ = strings.Cut(digits, mark)
	}
	if i := strings.IndexAny(whole, ".,'’ "); i >= 0 {
		whole = strings.ReplaceAll(whole, string([]rune(whole[i:])[0]), "_")
	}
	if !grouped.MatchString(whole) || strings.Trim(fraction, "0123456789") != "" {
		return "", errors.New("its digits are not grouped as a number's are")
	}
	number := strings.TrimLeft(strings.ReplaceAll(whole, "_", ""), "0")
	if number == "" {
		number = "0"
	}
	if fraction != "" {
		number += "." + fraction
	}
	if sign := m[1] + m[2]; sign != "" && sign != "+" {
		number = "-" + number
	}
	return number, nil
}

func isUnknownCurrency(code string) bool {
	_, err := currency.ParseISO(code)
	return err != nil
}

// Integer parses a whole number. If mark is empty, the separator in a text such as 1,234 or 1.234 is taken to be for
// thousands.
func Integer(text, mark string) (int64, error) {
	number, err := decimal(text, mark)
	if errors.Is(err, errAmbiguous) {
		number, err = decimal(strings.ReplaceAll(text, ".", ","), ".")
	}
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
