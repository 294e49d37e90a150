package convert

import (
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/currency"
)

// side is where a currency stands: before or after its number.
type side bool

const before, after side = false, true

// currencyWords says of each sign and abbreviation whether it may follow a number. Some may not: K500 is kwacha, but 500K is
// half a million. Case matters, or km and ft would be currencies, but a word may be capitalised.
var currencyWords = sync.OnceValue(func() map[string]bool {
	words := map[string]bool{}
	for line := range tableLines() {
		if line[0] != "currency" {
			continue
		}
		for _, word := range line[2:] {
			_, size := utf8.DecodeRuneInString(word)
			for _, form := range []string{word, strings.ToUpper(word), strings.ToUpper(word[:size]) + word[size:]} {
				words[form] = line[1] == "anywhere"
			}
		}
	}
	return words
})

// currencyName drops the dots and spaces from the text beside a number, so that "Rs. " is Rs and "US $" is US$.
func currencyName(text string) string {
	return strings.Map(func(r rune) rune {
		if r == '.' || unicode.IsSpace(r) {
			return -1
		}
		return r
	}, text)
}

func isCurrencySign(r rune) bool { return unicode.Is(unicode.Sc, r) }
func isCapital(r rune) bool      { return 'A' <= r && r <= 'Z' }

func isCurrencyCode(name string) bool {
	if len(name) != 3 || strings.TrimFunc(name, isCapital) != "" {
		return false
	}
	_, err := currency.ParseISO(name)
	return err == nil || currencyWords()[name] // the package lacks the latest codes
}

// isCurrency reports whether a name that [currencyName] returned is a currency on that side of a number.
func isCurrency(name string, where side) bool {
	if i := strings.IndexFunc(name, isCurrencySign); i >= 0 {
		sign, size := utf8.DecodeRuneInString(name[i:])
		letters := name[:i] + name[i+size:]
		// Any country may put its letters before a sign, as in TT$5, but K€ and M£ are thousands and millions.
		isCountry := where == before && i == len(letters) && i <= 2 && strings.TrimFunc(letters, isCapital) == "" &&
			(sign == '$' || !strings.ContainsAny(letters, "KMBT"))
		if letters == "" || isCountry || isCurrencyCode(letters) && (i == 0 || i == len(letters)) {
			return true
		}
	}
	if isCurrencyCode(name) {
		return true
	}
	mayFollow, known := currencyWords()[name]
	return known && (where == before || mayFollow)
}

// thousandsSeparators returns the separators that can only be for thousands in an amount of a currency. The euro and the
// dollar have none: fuel costs 1,799 € and $3.499. Nor has a code such as JPY, in which exchange rates are given everywhere.
func thousandsSeparators(name string, where side) string {
	switch name {
	case "円", "圓", "圆", "元", "원", "Rs", "RS", "rs", "रु", "रू", "NT$":
		return ","
	case "¥", "￥", "₩", "￦", "₹", "₨":
		if where == before {
			return ","
		}
	case "₫", "đ", "Đ", "VNĐ", "Rp":
		return ".,"
	}
	return ""
}

// hasThreeDecimals reports whether a currency is divided in thousandths, so that 1.250 is no whole number.
func hasThreeDecimals(name string) bool {
	if isCurrencyCode(name) {
		unit, err := currency.ParseISO(name)
		decimals, _ := currency.Standard.Rounding(unit)
		return err == nil && decimals == 3
	}
	return slices.Contains([]string{"KD", "BD", "JD", "DT", "RO", "دك", "دب", "دأ", "دت", "دل", "رع", "دينار"}, name)
}
