package feed

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/dogged-crawler/dogged/internal/suggest"
)

// stdout is the target that stands for standard output.
const stdout = "-"

// Spec is a feed as the user wrote it: a target, then any number of #name=value.
type Spec struct {
	target string
	shape
}

// shape is every choice that decides a feed's bytes.
type shape struct {
	format string
	noMeta bool
	raw    bool
}

var extensions = map[string]string{".jsonl": "jsonl", ".ndjson": "jsonl", ".jl": "jsonl", ".csv": "csv"}

var optionNames = []string{"format", "meta", "raw"}

// Parse reads a feed's spec.
func Parse(text string) (Spec, error) {
	var s Spec
	target, options := splitOptions(text)
	s.target, s.format = target, extensions[strings.ToLower(filepath.Ext(target))]
	if target == stdout {
		s.format = "jsonl"
	}
	for _, option := range options {
		if err := s.set(option); err != nil {
			return s, fmt.Errorf("feed %s: %w", target, err)
		}
	}
	if s.format == "" {
		return s, fmt.Errorf("feed %q has no known format; end its name with one of %s, or add #format=jsonl",
			target, strings.Join(slices.Sorted(maps.Keys(extensions)), " "))
	}
	return s, nil
}

// splitOptions leaves a # in the target unless what follows looks like an option.
func splitOptions(text string) (target string, options []string) {
	for {
		hash := strings.LastIndexByte(text, '#')
		name, _, ok := strings.Cut(text[hash+1:], "=")
		if hash < 0 || !ok || strings.ContainsAny(name, `./\`) {
			slices.Reverse(options)
			return text, options
		}
		text, options = text[:hash], append(options, text[hash+1:])
	}
}

func (s *shape) set(option string) (err error) {
	name, value, _ := strings.Cut(option, "=")
	switch name {
	case "format":
		if s.format = value; formats[value] == nil {
			return fmt.Errorf("unknown format %q; %s", value, suggest.Hint(value, slices.Collect(maps.Keys(formats))))
		}
	case "meta":
		var meta bool
		meta, err = strconv.ParseBool(value)
		s.noMeta = !meta
	case "raw":
		s.raw, err = strconv.ParseBool(value)
	default:
		return fmt.Errorf("unknown option %q; %s", name, suggest.Hint(name, optionNames))
	}
	if err != nil {
		return fmt.Errorf("option %s takes true or false, not %q", name, value)
	}
	return nil
}

// String is what the store keeps, and parseShape reads.
func (s shape) String() string {
	text := "format=" + s.format
	if s.noMeta {
		text += "#meta=false"
	}
	if s.raw {
		text += "#raw=true"
	}
	return text
}

func parseShape(text string) (s shape, err error) {
	for option := range strings.SplitSeq(text, "#") {
		if err := s.set(option); err != nil {
			return s, err
		}
	}
	return s, nil
}

// Describe names the destination of a spec for people.
func Describe(text string) string {
	if target, _ := splitOptions(text); target != stdout {
		return target
	}
	return "standard output"
}
