package convert

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"
)

const directives = "YymdbBaAHIMSpzZ%"

// CheckFormat returns an error unless format is empty or a supported strftime format, such as %d/%m/%Y.
func CheckFormat(format string) error {
	if format == "" || format == "%s" {
		return nil
	}
	used := ""
	for _, rest, found := strings.Cut(format, "%"); found; _, rest, found = strings.Cut(rest[1:], "%") {
		if rest == "" || !strings.Contains(directives, rest[:1]) {
			return fmt.Errorf("a format cannot have %%%.1s; it takes %%Y %%y %%m %%d %%b %%B %%a %%A %%H %%I %%M %%S %%p %%z %%Z, or %%s alone", rest)
		}
		used += rest[:1]
	}
	if !strings.Contains(used, "d") || !strings.ContainsAny(used, "mbB") || !strings.ContainsAny(used, "Yy") ||
		strings.ContainsFunc(format, isDigit) {
		return errors.New("a format has a day, a month and a year, and no digits of its own, as in %d/%m/%Y")
	}
	return nil
}

var errMismatch = errors.New("the text does not fit the directive")

// readFormat reads a date in a strftime format. time.Parse would know only English names, and take an unknown zone for UTC.
func (p *dateParts) readFormat(text, format string) error {
	s := formatScanner{dateParts: p, text: text, packed: strings.Contains(format, "%m%d") || strings.Contains(format, "%d%m")}
	err := s.scan(plainDate(format))
	if errors.Is(err, errMismatch) {
		return fmt.Errorf("is not a date of the format %s", format)
	}
	return err
}

// formatScanner consumes a text, directive by directive.
type formatScanner struct {
	*dateParts
	text string
	// packed means that nothing separates the day from the month, so each must have two digits.
	packed    bool
	monthName token
	words     []token
}

func (s *formatScanner) scan(format string) (err error) {
	for format != "" && err == nil {
		if len(format) > 1 && format[0] == '%' {
			err, format = s.directive(format[1], format[2:]), format[2:]
		} else {
			err, format = s.literal(format[:1]), format[1:]
		}
	}
	switch {
	case err != nil:
	case s.text != "":
		err = errMismatch
	case s.monthName.isMonth():
		s.month, err = monthOf(s.monthName, s.words)
	}
	return err
}

// directive consumes what the directive stands for. following is the rest of the format.
func (s *formatScanner) directive(letter byte, following string) (err error) {
	least := 1
	if s.packed {
		least = 2
	}
	switch letter {
	case 'Y':
		s.year, err = s.digits(4, 4)
	case 'y':
		s.year, err = s.digits(2, 2)
		s.year = 1969 + (s.year+31)%100 // from 1969 to 2068, as in POSIX
	case 'm':
		s.month, err = s.digits(least, 2)
	case 'd':
		s.day, err = s.digits(least, 2)
	case 'H', 'I':
		s.hasClock = true
		if s.hour, err = s.digits(1, 2); letter == 'I' && s.hour > 12 {
			err = errMismatch
		}
	case 'M':
		s.minute, err = s.digits(2, 2)
	case 'S':
		s.second, err = s.digits(2, 2)
		s.fraction(following)
	case 'b', 'B':
		s.monthName, err = s.word(token.isMonth, following)
	case 'a', 'A':
		_, err = s.word(token.isWeekday, following)
	case 'p':
		return s.dayPeriod(following)
	case 'z', 'Z':
		return s.timeZone()
	case 's':
		return s.unixSeconds()
	default:
		return s.literal("%")
	}
	return err
}

func (s *formatScanner) literal(want string) error {
	rest, found := strings.CutPrefix(s.text, want)
	if s.text = rest; !found {
		return errMismatch
	}
	return nil
}

func (s *formatScanner) digits(least, most int) (int, error) {
	digits, _ := cutWhile(s.text[:min(most, len(s.text))], isDigit)
	if s.text = s.text[len(digits):]; len(digits) < least {
		return 0, errMismatch
	}
	return number(digits), nil
}

// fraction consumes a fraction of a second, unless the format has another use for its separator.
func (s *formatScanner) fraction(following string) {
	if len(s.text) > 1 && strings.ContainsAny(s.text[:1], ".,") && isDigit(rune(s.text[1])) &&
		!strings.HasPrefix(following, s.text[:1]+"%") {
		var digits string
		digits, s.text = cutWhile(s.text[1:], isDigit)
		s.nanosecond = nanoseconds(digits)
	}
}

// word consumes the longest name that fits, since the format's own letters may follow it, and the dot of an abbreviation.
func (s *formatScanner) word(fits func(token) bool, following string) (token, error) {
	letters, _ := cutWhile(s.text, isLetter)
	for letters != "" {
		if t := (token{text: letters, meanings: meaningsOf(letters)}); fits(t) {
			s.text, s.words = s.text[len(letters):], append(s.words, t)
			if !strings.HasPrefix(following, ".") {
				s.text = strings.TrimPrefix(s.text, ".")
			}
			return t, nil
		}
		_, size := utf8.DecodeLastRuneInString(letters)
		letters = letters[:len(letters)-size]
	}
	return token{}, errMismatch
}

var periodWord = lazyPattern(`(?i)^(?:[ap]m|` + periodWords + `)`)

func (s *formatScanner) dayPeriod(following string) error {
	word := periodWord().FindString(s.text)
	if word == "" {
		return errMismatch
	}
	if strings.HasPrefix(following, ".") {
		word = strings.TrimSuffix(word, ".")
	}
	s.period, s.text = periodOf(word), s.text[len(word):]
	return nil
}

func (s *formatScanner) timeZone() (err error) {
	if s.text, err = s.cutZone(s.text); err != nil || s.zone != nil {
		return err
	}
	if name, _ := cutWhile(s.text, isLetter); name != "" {
		return unknownZoneError(name)
	}
	return errMismatch
}

func (s *formatScanner) unixSeconds() error {
	seconds, err := strconv.ParseInt(s.text, 10, 37) // a number over 37 bits is likely to be in milliseconds
	if err != nil {
		return errMismatch
	}
	t := time.Unix(seconds, 0).UTC()
	s.year, s.month, s.day, s.zone, s.text = t.Year(), int(t.Month()), t.Day(), time.UTC, ""
	s.hour, s.minute, s.second = t.Clock()
	return nil
}
