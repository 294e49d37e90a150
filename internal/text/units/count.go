package units

import (
	"regexp"
	"strconv"
	"strings"
	"sync"
)

var (
	// countPattern captures a whole number: in threes with one kind of separator, grouped as in India, or plain.
	countPattern = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(\d\d?(?:,\d\d)+,\d{3}|\d{1,3}(?:(?:,\d{3})+|(?:\.\d{3})+|(?:['’]\d{3})+|(?:\p{Zs}\d{3})+)|\d+)(?:\D|$)`)
	})
	roundedPattern = sync.OnceValue(func() *regexp.Regexp {
		const words = `thousand|mil|mill?ion\pL*|millones|mio|mln|tsd|tys|тыс|млн`
		return regexp.MustCompile(`\d(?:[kKM]\b|\s?[万萬億亿만]|\p{Zs}?(?i:` + words + `)(?:\PL|$))`)
	})
)

// LargestCount returns the largest whole number in a text such as "1–20 of 2,345 results", whatever separates its thousands.
// It finds none in "1–20 of 2.3k", since a total that is too small would end a listing early.
func LargestCount(text string) (largest int64, found bool) {
	text = strings.Map(func(r rune) rune {
		if '，' <= r && r <= '９' { // full-width digits and separators
			return r - '０' + '0'
		}
		return r
	}, text)
	if roundedPattern().MatchString(text) {
		return 0, false
	}
	for _, match := range countPattern().FindAllStringSubmatch(text, -1) {
		digits := strings.Map(func(r rune) rune {
			if r < '0' || r > '9' {
				return -1
			}
			return r
		}, match[1])
		if n, err := strconv.ParseInt(digits, 10, 64); err == nil {
			largest, found = max(largest, n), true
		}
	}
	return largest, found
}
