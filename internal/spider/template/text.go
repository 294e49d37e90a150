// Package template makes requests from descriptions with ${name} in them. What is
// put in is escaped for where it stands, so that a crawled value stays a value.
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

// Replace puts in what value gives for each name. That is neither escaped nor looked at again.
func Replace(text string, value func(name string) string) string {
	return referencePattern.ReplaceAllStringFunc(text, func(ref string) string { return value(ref[len("${") : len(ref)-len("}")]) })
}

// Secret returns the environment variable that a name such as env:TOKEN stands for.
func Secret(name string) (variable string, ok bool) { return strings.CutPrefix(name, "env:") }

// HasSecret reports whether a text refers to an environment variable.
func HasSecret(text string) bool { return strings.Contains(text, "${env:") }

// soleReference returns the name that a text is nothing but a reference to.
func soleReference(text string) (name string, ok bool) {
	if match := referencePattern.FindStringSubmatch(text); match != nil && match[0] == text {
		return match[1], true
	}
	return "", false
}

// Values are what names stand for: an argument if there is one of that name, or else a field of the data.
type Values struct {
	Args map[string]string
	Data []byte // a JSON object
}

// Get returns a value, which does not exist if it is missing or null.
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

// Text fills in a plain text.
func (v Values) Text(text string) (string, error) {
	return v.fill(text, func(_, value string, _ int) string { return value })
}

// URL fills in a URL. A value at its very start is a URL itself, and so may be an argument before the query.
func (v Values) URL(text string) (string, error) {
	var empty error
	filled, err := v.fill(text, func(name, value string, at int) string {
		inQuery := strings.Contains(text[:at], "?")
		_, isArg := v.Args[name]
		if !isArg && !inQuery && strings.Trim(value, ".") == "" { // the path would lead to another page
			empty = MissingError{name}
		}
		if at == 0 || isArg && !inQuery {
			return value
		}
		return escape(value)
	})
	return filled, cmp.Or(err, empty)
}

func escape(value string) string { return strings.ReplaceAll(url.QueryEscape(value), "+", "%20") }

// JSON fills in the strings of some JSON. One that is only a reference takes its value's type.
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

// Merge returns the fields of two JSON objects, of which either may be empty. Those of top go over the other's.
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
