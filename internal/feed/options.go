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

// optionSetters has a parser for each option that can follow a target as #name=value.
var optionSetters = map[string]func(s *Spec, value string) error{
	"format": func(s *Spec, value string) error {
		s.output.Format = value
		return suggest.Check(value, slices.Compact(slices.Sorted(maps.Values(extensions))))
	},
	"meta": func(s *Spec, value string) error {
		meta, err := units.ParseBool(value)
		s.output.NoMeta = !meta
		return err
	},
	"changes":    func(s *Spec, value string) (err error) { s.output.Changes, err = units.ParseBool(value); return err },
	"raw":        func(s *Spec, value string) (err error) { s.output.Raw, err = units.ParseBool(value); return err },
	"types":      func(s *Spec, value string) (err error) { s.output.Types, err = parseNames(value); return err },
	"fields":     func(s *Spec, value string) (err error) { s.output.Fields, err = parseNames(value); return err },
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

func (s *Spec) setOption(option string) error {
	name, value, _ := strings.Cut(option, "=")
	set := optionSetters[name]
	switch {
	case set == nil:
		return fmt.Errorf("unknown option %q; %s", name, suggest.Hint(name, slices.Collect(maps.Keys(optionSetters))))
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

func parseNames(list string) (all []string, _ error) {
	for name := range strings.SplitSeq(list, ",") {
		if name = strings.TrimSpace(name); name == "" || slices.Contains(all, name) {
			return nil, errors.New("want different names with commas between them")
		}
		all = append(all, name)
	}
	return all, nil
}

// Check returns an error if #types= or #fields= names something that the spider does not declare. If the spider declares
// no items, any name is accepted.
func (s Spec) Check(declared []crawl.ItemType) error {
	if len(declared) == 0 {
		return nil
	}
	var types []string
	for _, t := range declared {
		types = append(types, t.Name)
	}
	fields := slices.Concat(s.output.declaredFields(declared), crawl.MetaFields, []string{changeField})
	if s.kind == toCorpus && !slices.Contains(fields, contentField) {
		return fmt.Errorf("feed %s: no item has a field named content; crawl a URL with --content markdown, "+
			"or give the spider that field", s)
	}
	if err := cmp.Or(checkNames("type", s.output.Types, types), checkNames("field", s.output.Fields, fields)); err != nil {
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
