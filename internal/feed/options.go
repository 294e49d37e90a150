package feed

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/text/suggest"
	"github.com/dogged-crawler/dogged/internal/text/units"
)

var options = map[string]func(s *Spec, value string) error{
	"format": func(s *Spec, value string) error {
		s.shape.Format = value
		return suggest.Check(value, slices.Compact(slices.Sorted(maps.Values(extensions))))
	},
	"meta": func(s *Spec, value string) error {
		meta, err := units.ParseBool(value)
		s.shape.NoMeta = !meta
		return err
	},
	"raw":        func(s *Spec, value string) (err error) { s.shape.Raw, err = units.ParseBool(value); return err },
	"types":      func(s *Spec, value string) (err error) { s.shape.Types, err = names(value); return err },
	"fields":     func(s *Spec, value string) (err error) { s.shape.Fields, err = names(value); return err },
	"table":      func(s *Spec, value string) error { s.table = value; return nil },
	"token_env":  func(s *Spec, value string) error { s.tokenEnv = value; return nil },
	"batch_size": func(s *Spec, value string) (err error) { s.limits.size, err = units.ParseSize(value); return err },
	"batch_age": func(s *Spec, value string) (err error) {
		if s.limits.age, err = units.ParseDuration(value); err == nil && s.limits.age == 0 {
			err = errors.New("want more than 0")
		}
		return err
	},
	"batch_items": func(s *Spec, value string) (err error) {
		if s.limits.items, err = strconv.Atoi(value); err != nil || s.limits.items < 1 {
			return errors.New("want a whole number of at least 1")
		}
		return nil
	},
}

func (s *Spec) set(option string) error {
	name, value, _ := strings.Cut(option, "=")
	set := options[name]
	switch {
	case set == nil:
		return fmt.Errorf("unknown option %q; %s", name, suggest.Hint(name, slices.Collect(maps.Keys(options))))
	case value == "":
		return fmt.Errorf("option %s has no value", name)
	case strings.Contains(value, "="):
		return fmt.Errorf("option %s runs into another; start each with its own #", name)
	}
	if err := set(s, value); err != nil {
		return fmt.Errorf("option %s: %w", name, err)
	}
	return nil
}

func names(list string) (all []string, _ error) {
	for name := range strings.SplitSeq(list, ",") {
		if name = strings.TrimSpace(name); name == "" || slices.Contains(all, name) {
			return nil, errors.New("want different names with commas between them")
		}
		all = append(all, name)
	}
	return all, nil
}

// Check refuses a type or field that a spider which declares its items does not have.
func (s Spec) Check(declared []crawl.ItemType) error {
	if len(declared) == 0 {
		return nil
	}
	var types []string
	for _, t := range declared {
		types = append(types, t.Name)
	}
	fields := slices.Concat(s.shape.declaredFields(declared), crawl.MetaFields)
	if err := cmp.Or(checkNames("type", s.shape.Types, types), checkNames("field", s.shape.Fields, fields)); err != nil {
		return fmt.Errorf("feed %s: %w", s, err)
	}
	return nil
}

func checkNames(what string, wanted, known []string) error {
	for _, name := range wanted {
		if !slices.Contains(known, name) {
			return fmt.Errorf("no item has the %s %q; %s", what, name, suggest.Hint(name, known))
		}
	}
	return nil
}
