package convert

import (
	"errors"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

var (
	errNotAlone = errors.New("only a sign and a currency may stand beside the digits")
	errLeading  = errors.New("the dot or dash before its digits could be read in two ways; cut the number out with a regex")
)

// amount is a number's text, taken apart.
type amount struct {
	negative bool
	digits   string // with their separators
	// currencies holds the names that stand before and after the digits. Either may be empty.
	currencies struct{ before, after string }
	// noCents means that a dash stands for the cents, as in 1.299,-.
	noCents bool
	// mark is the decimal mark, if the text has one that is never used for thousands.
	mark string
}

// splitAmount finds the digits in text, and checks that the rest is a sign and a currency.
func splitAmount(text string) (a amount, err error) {
	if strings.Contains(text, "٫") {
		a.mark = "."
	}
	text = strings.TrimSpace(strings.Map(plainNumberRune, text))
	if whole, cents, ok := cutAtEuroSign(text); ok {
		text, a.mark = whole+","+cents, ","
	}
	first, last := strings.IndexFunc(text, isDigit), strings.LastIndexFunc(text, isDigit)
	if first < 0 {
		return a, errNotAlone
	}
	a.digits = text[first : last+1]
	if strings.Trim(a.digits, "0123456789.,' ") != "" || !a.readSuffix(text[last+1:]) {
		return a, errNotAlone
	}
	return a, a.readPrefix(text[:first])
}

// cutAtEuroSign splits a price such as 12€99, where the sign stands for the decimal mark, as in French shops.
func cutAtEuroSign(text string) (whole, cents string, ok bool) {
	whole, cents, _ = strings.Cut(text, "€")
	if len(cents) != 2 || !isDigit(rune(cents[0])) || !isDigit(rune(cents[1])) {
		return "", "", false
	}
	return whole, cents, whole != "" && isDigit(rune(whole[0])) && isDigit(rune(whole[len(whole)-1]))
}

// plainNumberRune is [plainRune], and also gives the digits and separators of any script their ASCII forms.
func plainNumberRune(r rune) rune {
	switch r = plainRune(r); {
	case r < utf8.RuneSelf:
	case r == '–' || r == '‒':
		return '-'
	case r == '’' || r == '٬':
		return '\''
	case r == '٫':
		return '.'
	case unicode.IsDigit(r): // Unicode keeps each script's digits in a row, from zero
		zero := r
		for unicode.IsDigit(zero - 1) {
			zero--
		}
		return '0' + (r-zero)%10
	}
	return r
}

func (a *amount) readSuffix(text string) bool {
	if len(text) > 1 && strings.ContainsAny(text[:1], ".,:/") {
		if rest := strings.TrimLeft(text[1:], "-—="); rest != text[1:] {
			a.noCents, text = true, rest
		}
	}
	// Without its space, the billions of "12 B R$" would be the currency BR$.
	first, _, spaced := strings.Cut(strings.TrimSpace(text), " ")
	if spaced && !strings.HasSuffix(first, ".") && !isCurrency(first, after) {
		return false
	}
	a.currencies.after = currencyName(text)
	return text == "" || text[0] != '.' && isCurrency(a.currencies.after, after)
}

func (a *amount) readPrefix(text string) error {
	text, err := a.readLeadingMark(text)
	if err != nil {
		return err
	}
	signs := strings.Count(text, "-") + strings.Count(text, "+")
	name := strings.TrimRight(strings.TrimLeft(text, "+-"), "+-") // "€ - 5" keeps its dash, which need not be a minus
	a.negative, a.currencies.before = strings.Contains(text, "-"), currencyName(name)
	if signs > 1 || strings.HasPrefix(strings.TrimSpace(name), ".") ||
		a.currencies.before != "" && !isCurrency(a.currencies.before, before) {
		return errNotAlone
	}
	// In "CHF -.50" and "-,50 €" the dash stands for no francs or euros. Prices in dollars and pounds are not written so.
	isOnlyCents := len(a.digits) == len(".50") && !isDigit(rune(a.digits[0]))
	both := a.currencies.before + a.currencies.after
	isDollarsOrPounds := strings.ContainsAny(both, "$£") || slices.Contains([]string{"USD", "CAD", "AUD", "NZD", "GBP"}, both)
	if strings.HasSuffix(text, "-") && isOnlyCents && both != "" && !isDollarsOrPounds {
		return errLeading
	}
	return nil
}

// readLeadingMark moves a decimal mark from the end of the prefix to the digits, as in $.99. The dot of Rs.499 stays.
func (a *amount) readLeadingMark(prefix string) (string, error) {
	if !strings.HasSuffix(prefix, ".") && !strings.HasSuffix(prefix, ",") {
		return prefix, nil
	}
	rest, mark := prefix[:len(prefix)-1], prefix[len(prefix)-1:]
	name := strings.Trim(currencyName(rest), "+-")
	previous, _ := utf8.DecodeLastRuneInString(rest)
	endsWord := isLetter(previous) || previous == '/'
	switch {
	case mark == ",":
	case (endsWord || isCurrencySign(previous)) && strings.ContainsAny(a.digits, ".,"):
		return prefix, nil // the number has separators of its own
	case name == "INR" || name == "₹" || name == "₨" || name == "৳" || name == "Rs" && !endsWord:
		return "", errLeading // these are often given the dot of Rs.
	case !endsWord, isCurrencyCode(name) && len(a.digits) <= 2:
	case isCurrencyCode(name), len(name) == 1:
		return "", errLeading
	default:
		return prefix, nil
	}
	a.digits = mark + a.digits
	return rest, nil
}

// isForThousands reports whether the rest of the text shows that the one separator in digits such as 1,280 is for thousands.
func (a *amount) isForThousands(separator string) bool {
	certain := thousandsSeparators(a.currencies.before, before) + thousandsSeparators(a.currencies.after, after)
	return a.noCents || strings.Contains(certain, separator)
}
