// Package template makes requests from templates that contain ${name} references. Each value is escaped for the URL, form
// or JSON that it goes into, so crawled text cannot change the structure of a request.
package template

import (
	"cmp"
	"fmt"
	"net/url"
	"regexp"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/dogged-crawler/dogged/internal/text/rawjson"
)

var referencePattern = regexp.MustCompile(`\$\{([^{}]*)\}`)

// Names returns the names that a text refers to.
func Names(text string) (names []string) {
	for _, match := range referencePattern.FindAllStringSubmatch(text, -1) {
		names = append(names, match[1])
	}
	return names
}

// Replace replaces each ${name} with value(name). Replacements are not escaped, and are not searched for more references.
func Replace(text string, value func(name string) string) string {
	return referencePattern.ReplaceAllStringFunc(text, func(ref string) string {
		return value(ref[len("${") : len(ref)-len("}")])
	})
}

// SecretVariable reports whether name has the form env:TOKEN and, if so, returns the name of the environment variable.
func SecretVariable(name string) (variable string, ok bool) { return strings.CutPrefix(name, "env:") }

// HasSecret reports whether a text refers to an environment variable.
func HasSecret(text string) bool { return strings.Contains(text, "${env:") }

// soleReference returns the name in a text that consists of exactly one reference, such as "${id}".
func soleReference(text string) (name string, ok bool) {
	if match := referencePattern.FindStringSubmatch(text); match != nil && match[0] == text {
		return match[1], true
	}
	return "", false
}

// Values holds what references are replaced with. A name is looked up in Args first, and then among the fields of Data.
type Values struct {
	Args map[string]string
	Data []byte // a JSON object
}

// Get looks up a name. If the value is missing or null, Exists is false for the result.
func (v Values) Get(name string) gjson.Result {
	if arg, ok := v.Args[name]; ok {
		return gjson.ParseBytes(rawjson.AppendString(nil, arg))
	}
	if value := gjson.GetBytes(v.Data, gjson.Escape(name)); value.Type != gjson.Null {
		return value
	}
	return gjson.Result{}
}

// MissingError says that a name has no value.
type MissingError struct{ Name string }

func (e MissingError) Error() string { return fmt.Sprintf("${%s} has no value", e.Name) }

// fill replaces each reference with what escape returns for it; at is the offset of the reference in text. The error is a
// [MissingError] for the first name that has no value.
func (v Values) fill(text string, escape func(name, value string, at int) string) (_ string, err error) {
	if !strings.Contains(text, "${") {
		return text, nil
	}
	var out strings.Builder
	done := 0
	for _, m := range referencePattern.FindAllStringSubmatchIndex(text, -1) {
		name := text[m[2]:m[3]]
		value := v.Get(name)
		if !value.Exists() {
			err = cmp.Or[error](err, MissingError{name})
		}
		out.WriteString(text[done:m[0]] + escape(name, rawjson.Text(value), m[0]))
		done = m[1]
	}
	return out.String() + text[done:], err
}

// Text fills in text without escaping the values.
func (v Values) Text(text string) (string, error) {
	return v.fill(text, func(_, value string, _ int) string { return value })
}

// URL fills in a URL and percent-encodes the values: with q set to "tea & cake", /search?q=${q} becomes
// /search?q=tea%20%26%20cake. Two kinds of value are inserted unchanged: a value at the very start of the URL, and an
// argument before the "?".
//
// Data before the "?" that is empty or only dots counts as missing, because /item/ and /item/.. are other pages.
func (v Values) URL(text string) (string, error) {
	var empty error
	filled, err := v.fill(text, func(name, value string, at int) string {
		inQuery := strings.Contains(text[:at], "?")
		_, isArg := v.Args[name]
		if !isArg && !inQuery && strings.Trim(value, ".") == "" {
			empty = MissingError{name}
		}
		if at == 0 || isArg && !inQuery {
			return value
		}
		return escape(value)
	})
	return filled, cmp.Or(err, empty)
}

// escape makes a value safe in both a path and a query. url.PathEscape would leave & and = alone, and url.QueryEscape
// writes a space as +, which is no space in a path.
func escape(value string) string { return strings.ReplaceAll(url.QueryEscape(value), "+", "%20") }

// JSON appends template to out with its string values filled in. A string that is exactly one reference takes the type of
// the value, so "${id}" can become the number 7, and becomes null if there is no value.
func (v Values) JSON(out []byte, template gjson.Result) (_ []byte, err error) {
	switch {
	case template.Type == gjson.String:
		if name, ok := soleReference(template.Str); ok {
			return append(out, cmp.Or(v.Get(name).Raw, "null")...), nil
		}
		text, err := v.Text(template.Str)
		return rawjson.AppendString(out, text), err
	case template.Type != gjson.JSON:
		return append(out, template.Raw...), nil
	}
	out = append(out, template.Raw[0])
	start := len(out)
	template.ForEach(func(key, value gjson.Result) bool {
		if len(out) > start {
			out = append(out, ',')
		}
		if template.IsObject() {
			out = append(append(out, key.Raw...), ':')
		}
		out, err = v.JSON(out, value)
		return err == nil
	})
	return append(out, template.Raw[len(template.Raw)-1]), err
}

// Merge returns a JSON object with the fields of base and overrides. Where both have a field, overrides wins. Each must be
// a compact JSON object or empty.
func Merge(base, overrides []byte) []byte {
	if len(base) <= len("{}") {
		return overrides
	}
	if len(overrides) <= len("{}") {
		return base
	}
	out := []byte{'{'}
	gjson.ParseBytes(base).ForEach(func(key, value gjson.Result) bool {
		if !gjson.GetBytes(overrides, gjson.Escape(key.Str)).Exists() {
			out = append(append(append(append(out, key.Raw...), ':'), value.Raw...), ',')
		}
		return true
	})
	return append(out, overrides[1:]...)
}
