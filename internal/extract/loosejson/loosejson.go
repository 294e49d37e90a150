// Package loosejson turns what sites publish as JSON into valid JSON: a reply behind a guard or in a callback, a block of
// JSON-LD with mistakes in it, and the data in a script. It runs no code, and reads each byte a bounded number of times.
package loosejson

import (
	"errors"
	"regexp"
	"strings"
)

// maxDepth is how deeply values and brackets may be nested.
const maxDepth = 1000

var (
	// guard is what a site puts before JSON so that another site cannot load it as a script.
	guard = regexp.MustCompile(`^(?:[\s\x{FEFF}]+|[)\]}]{3}['"]?[,;]?|(?:while\s*\(\s*(?:1|true)\s*\)|for\s*\(\s*;\s*;\s*\))\s*;?` +
		`|</x>|\{\}\s*&&|&&&START&&&|throw [^;\n]*;(?:\s*<[^>\n]*>)?)*`)
	// scriptStart is how a callback or a file of data starts, and a message or a page of HTML does not.
	scriptStart = regexp.MustCompile(`^(?:(?:var|let|const|typeof|export)\s|try\s*\{|if\s*\(|["']use strict|` +
		`[\w$.]+(?:\[[^\]\n]+\][\w$.]*)*\s*(?:\(|=|&&)|[(\[{])`)
)

// CutGuard returns a reply without a prefix such as )]}' or while(1);.
func CutGuard(reply string) string { return reply[len(guard.FindString(reply)):] }

// Reply returns the data in a whole reply that is not plain JSON. Unlike [InScript] it fails unless all of the data can be
// read, so that a reply that was cut off is not taken for a complete one.
func Reply(text string) ([]Value, error) {
	p := &parser{src: CutGuard(text)}
	if p.skipSpace(); p.peek() == '{' || p.peek() == '[' {
		values, err := Values(p.src)
		if err == nil && len(values) > 1 {
			err = errors.New("it has several values in a row")
		}
		if err != nil {
			return nil, err
		}
		return []Value{{JSON: values[0]}}, nil
	}
	if !scriptStart.MatchString(p.src[p.at:]) {
		return nil, ErrNoData
	}
	values, err := InScript(p.src)
	for _, v := range values {
		if err == nil && v.IsContainer() {
			return values, nil
		}
	}
	if err == nil {
		err = ErrNoData
	}
	return nil, err
}

// ErrNoData is the error of [Reply] for a text that does not look like data at all.
var ErrNoData = errors.New("it has no object or array")

// Values reads a text that is meant to be JSON: objects or arrays in a row, perhaps with comments, wrappers, semicolons and
// the syntax of JavaScript's literals. With an error, it returns the values that were complete before it.
func Values(text string) (all []string, _ error) {
	p := &parser{src: text}
	for p.skipSpace(); p.at < len(p.src) && p.err == nil; p.skipSpace() {
		switch p.peek() {
		case ';', ',':
			p.at++
		case '{', '[':
			if json, ok := p.literal(); ok {
				all = append(all, json)
			}
		default:
			p.fail("expected { or [")
		}
		if len(all) > maxValues {
			return nil, errTooManyValues
		}
	}
	return all, p.err
}

// Value is a piece of data in a script.
type Value struct {
	// Name is the variable that the value is assigned to, or the function that it is passed to, as the parts between its
	// dots and without a leading window. It is empty if there is none.
	Name []string
	JSON string
	// Pushed is set if the value is appended to the array called Name.
	Pushed bool
}

// IsContainer reports whether the value is an object or an array.
func (v Value) IsContainer() bool {
	return strings.HasPrefix(v.JSON, "{") || strings.HasPrefix(v.JSON, "[")
}
