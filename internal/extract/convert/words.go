package convert

import (
	_ "embed" // for the tables of words
	"iter"
	"strconv"
	"strings"
	"sync"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

//go:generate sh -c "node words/generate.js > words/cldr.txt"

// The tables stay plain text until a value needs them, so that they cost a crawl nothing at start-up. usage.txt explains them.
var (
	//go:embed words/cldr.txt
	cldrWords string
	//go:embed words/usage.txt
	usageWords string
)

// tableLines yields the fields of each line of the tables: two that say what the words are, and then the words.
func tableLines() iter.Seq[[]string] {
	return func(yield func([]string) bool) {
		for line := range strings.Lines(cldrWords + usageWords) {
			if !strings.HasPrefix(line, "#") && !yield(strings.Fields(line)) {
				return
			}
		}
	}
}

// meaning is what a word of a date means in one language: a month, a weekday, or with neither, a filler such as "of".
type meaning struct {
	language string
	month    int
	weekday  bool
}

var dateWords = sync.OnceValue(func() map[string][]meaning {
	words := map[string][]meaning{}
	for line := range tableLines() {
		if line[0] == "currency" {
			continue
		}
		month, _ := strconv.Atoi(line[1]) // 0 for the other kinds of word
		for _, word := range line[2:] {
			key := fold(word)
			words[key] = append(words[key], meaning{line[0], month, line[1] == "weekday"})
		}
	}
	return words
})

func meaningsOf(word string) []meaning { return dateWords()[fold(word)] }

// fold removes case and accents, since capitals often go without accents: FEVRIER is février, and MAYIS is mayıs.
func fold(word string) string {
	return strings.Map(func(r rune) rune {
		if unicode.Is(unicode.Mn, r) {
			return -1
		}
		return unicode.ToLower(unicode.ToUpper(r))
	}, norm.NFD.String(word))
}

func isDigit(r rune) bool  { return '0' <= r && r <= '9' }
func isLetter(r rune) bool { return unicode.IsLetter(r) || unicode.IsMark(r) }

// cutWhile splits text before the first character that does not belong.
func cutWhile(text string, belongs func(rune) bool) (head, rest string) {
	rest = strings.TrimLeftFunc(text, belongs)
	return text[:len(text)-len(rest)], rest
}

// plainRune replaces a full-width character, a typographic space or a minus sign by its ASCII form, and drops an invisible
// mark of direction. Unicode's NFKC would also turn 12⁹⁹ into 1299.
func plainRune(r rune) rune {
	switch {
	case r < 0x80:
		return r
	case '！' <= r && r <= '～':
		return r - '！' + '!'
	case r == '−' || r == '‐' || r == '‑':
		return '-'
	case r == '\u200B' || unicode.Is(unicode.Zs, r):
		return ' '
	case r == '\uFEFF' || r == '\u2060' || unicode.Is(unicode.Bidi_Control, r):
		return -1
	}
	return r
}
