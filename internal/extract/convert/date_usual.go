package convert

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"
)

var (
	basicISO       = lazyPattern(`^(\d{4})(\d\d)(\d\d)T(\d\d):?(\d\d):?(\d\d)`)
	eastAsianDate  = lazyPattern(`(令和|平成|昭和|民國|民国)? ?(\d+|元) ?[年년] ?(\d+) ?[月월] ?(\d+) ?[日일号號]`)
	vietnameseDate = lazyPattern(`(?i)(?:(?:thứ|th) \d, )?(\d+) (?:tháng|thg) (\d+),? (?:năm )?(\d+)`)
	dayOrMonth     = lazyPattern(`(?:^|[^\d/-])\d\d?[/-]\d\d?[/-]\d\d`)

	errDayOrMonth = errors.New("could have its day or its month first; give a format, such as %d/%m/%Y")
)

// yearsBeforeEra is added to a year of a Japanese or Taiwanese era.
func yearsBeforeEra(era string) int {
	return map[string]int{"令和": 2018, "平成": 1988, "昭和": 1925, "民國": 1911, "民国": 1911}[era]
}

// readUsual reads a date without a format. It takes out the time and its zone, and the rest must be a day, a month and a year.
func (p *dateParts) readUsual(text string) error {
	if dayOrMonth().MatchString(text) {
		return errDayOrMonth
	}
	text = basicISO().ReplaceAllString(text, "$1-$2-${3}T$4:$5:$6")
	text = vietnameseDate().ReplaceAllString(text, "$1.$2.$3")
	if m := eastAsianDate().FindStringSubmatch(text); m != nil {
		year := yearsBeforeEra(m[1]) + cmp.Or(number(m[2]), 1) // 元 is the first year
		text = strings.Replace(text, m[0], fmt.Sprintf(" %d-%s-%s ", year, m[3], m[4]), 1)
	}
	text, err := p.cutClock(text)
	if err != nil {
		return err
	}
	return p.readDay(text)
}

// token is a number or a word of a date.
type token struct {
	text     string
	gap      string    // the punctuation and the filler words before it
	meanings []meaning // nil for a number
}

func (t token) isYear() bool { return t.meanings == nil && len(t.text) == 4 }
func (t token) isDay() bool  { return t.meanings == nil && len(t.text) <= 2 }
func (t token) isMonth() bool {
	return slices.ContainsFunc(t.meanings, func(m meaning) bool { return m.month > 0 })
}
func (t token) isWeekday() bool {
	return slices.ContainsFunc(t.meanings, func(m meaning) bool { return m.weekday })
}
func (t token) isFiller() bool {
	return !t.isMonth() && slices.ContainsFunc(t.meanings, func(m meaning) bool { return !m.weekday })
}

func (t token) isIn(language string) bool {
	return slices.ContainsFunc(t.meanings, func(m meaning) bool { return m.language == language })
}

// tokenize returns the numbers, months and weekdays in text as tokens. words has every word, including fillers such as "of".
func tokenize(text string) (tokens, words []token, _ error) {
	for gap := ""; text != ""; {
		var t token
		r, size := utf8.DecodeRuneInString(text)
		switch {
		case isDigit(r):
			t.text, text = cutWhile(text, isDigit)
		case isLetter(r):
			t.text, text = cutWhile(text, isLetter)
			if t.meanings = meaningsOf(t.text); t.meanings == nil {
				return nil, nil, fmt.Errorf("is not a date in a usual form, for the word %.20q; give its format", t.text)
			}
			words = append(words, t)
		case strings.ContainsRune(" .,-–—/()[]|·•@:'’°、", r):
			gap, text = gap+text[:size], text[size:]
			continue
		default:
			return nil, nil, errNoDate
		}
		if t.isFiller() {
			gap += t.text
			continue
		}
		t.gap, gap = strings.TrimSpace(gap), ""
		tokens = append(tokens, t)
	}
	return tokens, words, nil
}

// readDay finds a day, a month and a year in a row. Weekdays may stand around them but not between, as in "1st Friday of
// March 2030". So position tells the Tuesday from the March in Spanish "mar, 5 mar 2030".
func (p *dateParts) readDay(text string) error {
	tokens, words, err := tokenize(text)
	if err != nil {
		return err
	}
	for i := 0; i+3 <= len(tokens); i++ {
		day, month, year, ok := inOrder(tokens[i], tokens[i+1], tokens[i+2])
		if !ok || slices.ContainsFunc(slices.Concat(tokens[:i], tokens[i+3:]), func(t token) bool { return !t.isWeekday() }) {
			continue
		}
		p.day, p.month, p.year = number(day.text), number(month.text), number(year.text)
		if month.isMonth() {
			p.month, err = monthOf(month, words)
		}
		return err
	}
	return errNoDate
}

// inOrder sorts three tokens. With a month in figures, only two orders are safe: the year first, or the day first with dots.
func inOrder(a, b, c token) (day, month, year token, ok bool) {
	inFigures := b.isDay() && b.gap == c.gap && slices.Contains([]string{".", "-", "/"}, b.gap)
	switch {
	case a.isYear() && c.isDay() && (b.isMonth() || inFigures):
		return c, b, a, true
	case a.isDay() && c.isYear() && (b.isMonth() || inFigures && b.gap == "."):
		return a, b, c, true
	case a.isMonth() && b.isDay() && c.isYear():
		return b, a, c, true
	}
	return b, c, a, a.isYear() && b.isDay() && c.isMonth()
}

// monthOf returns the number of a named month. If languages disagree on it, only those count that have all the date's words:
// "listopada" is November after Polish "niedziela", October after Croatian "nedjelja", and alone it is an error.
// A weekday and a month with no language in common are of some language that is not known here.
func monthOf(name token, words []token) (int, error) {
	for _, word := range words {
		sharesLanguage := slices.ContainsFunc(name.meanings, func(m meaning) bool { return word.isIn(m.language) })
		if !word.isFiller() && !sharesLanguage && !word.isIn("en") && !name.isIn("en") {
			return 0, errNoDate
		}
	}
	var all, fitting []int
	for _, m := range name.meanings {
		if m.month > 0 {
			all = append(all, m.month)
			if !slices.ContainsFunc(words, func(t token) bool { return !t.isIn(m.language) }) {
				fitting = append(fitting, m.month)
			}
		}
	}
	for _, months := range [][]int{all, fitting} {
		if len(months) > 0 && slices.Min(months) == slices.Max(months) {
			return months[0], nil
		}
	}
	return 0, fmt.Errorf("has the month %q, which differs from language to language; select the date with its weekday, or in figures",
		name.text)
}
