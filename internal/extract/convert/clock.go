package convert

import (
	"errors"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"
)

// dayPeriod is the part of the day that a twelve-hour clock names.
type dayPeriod int

const (
	wholeDay dayPeriod = iota
	morning
	afternoon
	aroundNoon // from 11 to 2
	evening    // whose 12 could be the midnight at either end of the day
)

func (d dayPeriod) hourOfDay(hour int) (_ int, ok bool) {
	switch {
	case d == wholeDay:
		return hour, true
	case d == morning:
		return hour % 12, hour <= 12
	case d == aroundNoon && hour >= 11:
		return hour, true
	case d == evening && hour%12 < 5:
		return 0, false
	}
	return hour%12 + 12, hour < 24
}

// periodWords has those of English and Spanish, Hungarian, Greek, Japanese, Chinese and Korean.
const periodWords = `[ap]\.? ?m\b\.?|d[eu]\.|[πμ]\.?μ\.?|午前|午後|上午|下午|中午|早上|清晨|凌晨|傍晚|晚上|오전|오후`

// periodOf returns the meaning of a match of periodWords.
func periodOf(word string) dayPeriod {
	switch word = strings.ToLower(word); {
	case word == "中午":
		return aroundNoon
	case word == "傍晚" || word == "晚上":
		return evening
	case word == "午後" || word == "下午" || word == "오후" || word == "du." ||
		strings.HasPrefix(word, "p") || strings.HasPrefix(word, "μ"):
		return afternoon
	}
	return morning
}

// clockPattern matches a time, as its first group, where it is not a part of some longer run of numbers.
func clockPattern(clock, followedBy string) func() *regexp.Regexp {
	return lazyPattern(`(?i)(?:^|[^\d:.+/-]|\pL\.)(` + clock + `)(?:` + followedBy + `)`)
}

var (
	// clockPatterns are tried in order. Their next groups are the hour, the minute, the second and its fraction.
	clockPatterns = []func() *regexp.Regexp{
		clockPattern(`(\d\d?):(\d\d)(?::(\d\d)(?:[.,](\d+))?)?`, `$|\D`),
		clockPattern(`(\d\d?) ?[時时点點시](?: ?(\d\d?|半|반) ?[分분]?(?: ?(\d\d?) ?[秒초])?)?`, `$|\D`),
		clockPattern(`(\d\d?) ?(?:h|u|uhr) ?(\d\d)(?: ?min(?: (\d\d) ?s\b)?)?`, `$|\D`),
		clockPattern(`(\d\d?)\.(\d\d)(?:\.(\d\d))?`, `\.?$|[^\d.]`),
		clockPattern(`(\d\d?)`, ` ?(?:h|uhr|uur|[ap]\.? ?m)\b`),
	}
	periodAtEnd   = lazyPattern(`(?i)(?:^|[^a-z])(` + periodWords + `) ?$`)
	periodAtStart = lazyPattern(`(?i)^ ?(` + periodWords + `|[ap]m(z)$)`)
	oClock        = lazyPattern(`(?i)^ ?(?:uhr|uur|hrs?|hs?|horas?|heures?|val|ч|год)(?:\.|$|([^\pL]))`)
	zoneAtEnd     = lazyPattern(`(?:GMT|UTC)(?:[+-][\d:]+)? $`)
	germanOn      = lazyPattern(`^ am \d\d?\.`)
)

// cutClock reads the time and the zone in text, if it has them, and returns the rest.
func (p *dateParts) cutClock(text string) (string, error) {
	for _, pattern := range clockPatterns {
		at := pattern().FindStringSubmatchIndex(text)
		if at == nil {
			continue
		}
		var groups [4]string
		for i := range len(at)/2 - 2 {
			if start := at[4+2*i]; start >= 0 {
				groups[i] = text[start:at[5+2*i]]
			}
		}
		p.hasClock, p.hour, p.minute, p.second = true, number(groups[0]), number(groups[1]), number(groups[2])
		p.nanosecond = nanoseconds(groups[3])
		if groups[1] == "半" || groups[1] == "반" {
			p.minute = 30
		}
		return p.readAroundClock(text[:at[2]], text[at[3]:], groups[2] != "")
	}
	return text, nil
}

func nanoseconds(fraction string) int { return number((fraction + "000000000")[:9]) }

// readAroundClock reads the period of the day and the zone from the texts on either side of a time, and returns the rest.
func (p *dateParts) readAroundClock(left, right string, hasSeconds bool) (string, error) {
	if p.hour == 12 && germanOn().MatchString(right) {
		return "", errors.New(`has an "am" that could be English or German; give its format`)
	}
	if m := periodAtStart().FindStringSubmatch(right); m != nil {
		p.period, right = periodOf(m[1]), m[2]+right[len(m[0]):]
	} else if at := periodAtEnd().FindStringSubmatchIndex(left); at != nil && !strings.HasSuffix(left, " am ") {
		p.period, left = periodOf(left[at[2]:at[3]]), left[:at[2]] // "am" before a time is Welsh for "at"
	}
	right = oClock().ReplaceAllString(right, "$1")
	isISO := len(left) > 1 && isDigit(rune(left[len(left)-2])) && strings.EqualFold(left[len(left)-1:], "T")
	if isISO {
		left = left[:len(left)-1]
	} else if !hasSeconds && p.couldBeRange(left, right) {
		return "", errors.New("could end in a second time or in a zone's offset; cut one time out with a regex, or give its format")
	}
	if at := zoneAtEnd().FindStringIndex(left); at != nil { // Chinese has the zone first
		left, right = left[:at[0]], " "+left[at[0]:]+right
	}
	right, err := p.cutZone(right)
	if err != nil {
		return "", err
	}
	return left + " " + right, checkWordAfterClock(right)
}

var (
	secondTime = lazyPattern(`^-(\d\d?)(?::\d\d)?\b`)
	isoDay     = lazyPattern(`^\d{4}-\d\d-\d\d $`)
)

// couldBeRange reports whether what follows a time could be the end of a range, as in 10:00-11:00. After an ISO date, one
// that would run backwards is an offset.
func (p *dateParts) couldBeRange(left, right string) bool {
	m := secondTime().FindStringSubmatch(right)
	return m != nil && (number(m[1]) >= p.hour || !isoDay().MatchString(left))
}

// checkWordAfterClock refuses a word after a time that may be a zone or a period of the day that is not known here. Among so
// many languages it could pass for a weekday: PET is Peru's time and Croatia's Friday, and the p of 8:30p is Hungary's.
func checkWordAfterClock(right string) error {
	word, _ := cutWhile(strings.TrimLeft(right, " ,("), isLetter)
	isEnglish := token{meanings: meaningsOf(word)}.isIn("en")
	switch {
	case word == "" || isEnglish:
		return nil
	case strings.TrimFunc(word, isCapital) == "" && len(word) <= 5:
		return unknownZoneError(word)
	case len(word) <= 2 && !slices.Contains([]string{"le", "el", "il"}, word), utf8.RuneCountInString(word) == 1:
		return errNoDate
	}
	return nil
}
