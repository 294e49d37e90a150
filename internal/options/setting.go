package options

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dogged-crawler/dogged/internal/text/units"
)

// Setting is an option as users type it, with one name and one syntax in flags and in YAML.
// O is the struct that it sets: [Options], or the link checker's own.
type Setting[O any] struct {
	// Name is the flag's, and Short is its letter, if it has one.
	Name, Short string
	// Kind stands for the value in help, as N or FILE does. It is empty for a switch.
	Kind  string
	Usage string
	// Set parses a value into the options.
	Set func(o *O, value string) error
	// Repeats says that each value adds to those before it. YAML may then give a list.
	Repeats bool
	// PairSeparator, if set, lets YAML give a mapping. Each key is joined to its value by the separator.
	PairSeparator string
}

// List is the Kind of a setting whose value is a list with commas. YAML may give a sequence.
const List = "LIST"

// NewSetting returns a setting that parses its value into one field.
func NewSetting[O, T any](name, kind, usage string, field func(*O) *T, parse func(string) (T, error)) Setting[O] {
	return Setting[O]{Name: name, Kind: kind, Usage: usage, Set: func(o *O, value string) (err error) {
		*field(o), err = parse(value)
		return err
	}}
}

// Verbatim is the parse function of a setting that takes any text.
func Verbatim(value string) (string, error) { return value, nil }

// Key is the setting's name in a YAML file.
func (s Setting[O]) Key() string { return strings.ReplaceAll(s.Name, "-", "_") }

// RunSetting is a row of [Settings].
type RunSetting struct {
	Setting[Options]
	// PerHost says that the setting can differ from host to host. It then needs a field in [Host].
	PerHost bool
	// ForChecks says that the link checker has the setting too.
	ForChecks bool

	hasReferences bool // its value may have ${…} in it
	mayBeOff      bool // [Options.Off] may name it
	byDefault     string
	merge         func(o, base *Options)
	// check, if set, refuses a value that was set in Go, and so was never parsed.
	check func(o *Options) error
}

// SetFlag is Set for the value of a flag, which may be written GLOB=VALUE to apply to some hosts only.
func (s RunSetting) SetFlag(o *Options, value string) error {
	glob, hostValue, ok := strings.Cut(value, "=")
	if !ok || !s.PerHost {
		return s.Set(o, value)
	}
	var parsed Options
	if err := s.Set(&parsed, hostValue); err != nil {
		return err
	}
	o.SetHost(glob, parsed.ForHost())
	return nil
}

// defaults takes the default as a user would type it, and adds it to the help.
func (s RunSetting) defaults(value string) RunSetting {
	s.byDefault, s.Usage = value, s.Usage+" (default "+value+")"
	return s
}

func (s RunSetting) byHost() RunSetting         { s.PerHost = true; return s }
func (s RunSetting) forChecks() RunSetting      { s.ForChecks = true; return s }
func (s RunSetting) withReferences() RunSetting { s.hasReferences = true; return s }

// allowOff lets [Options.Off] name the setting, which then takes no value from the options that it is merged with.
func (s RunSetting) allowOff() RunSetting {
	merge := s.merge
	s.mayBeOff, s.merge = true, func(o, base *Options) {
		if !slices.Contains(o.Off, s.Name) {
			merge(o, base)
		}
	}
	return s
}

// The functions below make a row for each kind of value.

func row[T comparable](name, kind, usage string, field func(*Options) *T, parse func(string) (T, error)) RunSetting {
	return RunSetting{
		Setting: NewSetting(name, kind, usage, field, parse),
		merge:   func(o, base *Options) { *field(o) = cmp.Or(*field(o), *field(base)) },
	}
}

// Whether a number may be 0.
const mayBeZero, positive = true, false

func number[T int | time.Duration](
	name, kind, usage string, zeroOK bool, field func(*Options) *T, parse func(string) (T, error),
) RunSetting {
	s := row(name, kind, usage, field, parse)
	s.check = func(o *Options) error {
		if v := *field(o); v < 0 && (v != Zero || !zeroOK) {
			return fmt.Errorf("option %s cannot be %v", name, v)
		}
		return nil
	}
	return s
}

func count(name, usage string, minimum int, field func(*Options) *int) RunSetting {
	return number(name, "N", usage, minimum == 0, field, func(s string) (int, error) {
		n, err := strconv.ParseInt(s, 10, 32)
		if err != nil || int(n) < minimum {
			return 0, fmt.Errorf("want a whole number of at least %d", minimum)
		}
		return cmp.Or(int(n), Zero), nil
	})
}

func duration(name, usage string, zeroOK bool, field func(*Options) *time.Duration) RunSetting {
	return number(name, "D", usage, zeroOK, field, func(s string) (time.Duration, error) {
		d, err := units.ParseDuration(s)
		if err == nil && d == 0 && !zeroOK {
			err = errors.New("want more than 0")
		}
		return cmp.Or(d, Zero), err
	})
}

func size(name, usage string, field func(*Options) *int) RunSetting {
	return number(name, "SIZE", usage, positive, field, units.ParseSize)
}

func text(name, kind, usage string, field func(*Options) *string) RunSetting {
	return row(name, kind, usage, field, Verbatim)
}

// words is a text to which each value is added, after a space.
func words(name, kind, usage string, field func(*Options) *string) RunSetting {
	s := text(name, kind, usage, field)
	s.Repeats, s.Set = true, func(o *Options, value string) error {
		if *field(o) = strings.TrimSpace(*field(o) + " " + value); *field(o) == "" {
			o.Off = append(slices.Clip(o.Off), name)
		}
		return nil
	}
	return s.allowOff()
}

func toggle(name, usage string, field func(*Options) *bool) RunSetting {
	s := row(name, "", usage, field, units.ParseBool)
	s.Set = func(o *Options, value string) (err error) {
		*field(o), err = units.ParseBool(value)
		if !*field(o) {
			o.Off = append(slices.Clip(o.Off), name)
		}
		return err
	}
	return s.allowOff()
}
