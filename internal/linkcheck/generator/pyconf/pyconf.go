// Package pyconf reads the settings in a Python file, such as Sphinx's conf.py, without running it.
//
// A value is a string, a float64, a bool, nil, a []any or a map[string]any. Whatever only Python could work out is [Unknown].
package pyconf

import (
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

type unknown struct{}

// Unknown stands for a value that is computed.
var Unknown any = unknown{}

// UnknownKey is in a dictionary that has further entries, which are computed.
const UnknownKey = "\x00"

var token = regexp.MustCompile(`#.*|\\\n|\n[ \t]*|(?i:[rbfu]{0,2})(?:"""(?s:[^\\]|\\.)*?"""|'''(?s:[^\\]|\\.)*?'''|"(?:[^"\\\n]|\\(?s:.))*"|'(?:[^'\\\n]|\\(?s:.))*')|[\w.]+|[+|=!<>]=|\S`)

// Read returns the variables that a file sets. One that is changed within a block, such as an if, gets an [Unknown] part.
func Read(source string) map[string]any {
	e := evaluator{variables: map[string]any{}, budget: new(maxCopied)}
	var statement []string
	depth, isNested := 0, false
	for _, t := range token.FindAllString(source+"\n", -1) {
		switch t[0] {
		case '#', '\\':
			continue
		case '\n':
			if depth == 0 {
				e.run(statement, isNested)
				statement, isNested = nil, len(t) > 1
			}
			continue
		case '(', '[', '{':
			depth++
		case ')', ']', '}':
			depth = max(depth-1, 0)
		case ';', ':':
			if depth == 0 && len(statement) > 0 && (t == ";" || slices.Contains(blockWords, statement[0])) {
				e.run(statement, isNested)
				statement, isNested = nil, isNested || t == ":"
				continue
			}
		}
		statement = append(statement, t)
	}
	return e.variables
}

var blockWords = []string{"if", "elif", "else", "for", "while", "with", "try", "except", "finally"}

// evaluator is passed by value, so that depth counts the nesting of one expression.
type evaluator struct {
	variables map[string]any
	budget    *int
	depth     int
}

// maxCopied is how many values and bytes a file may take from its variables in all. A few lines could otherwise make a value of
// any size.
const maxCopied = 16 << 20

// spend takes a value's size from the budget, and reports whether that was enough.
func (e evaluator) spend(value any) bool {
	*e.budget -= 8
	switch v := value.(type) {
	case string:
		*e.budget -= len(v)
	case []any:
		return *e.budget > 0 && !slices.ContainsFunc(v, func(member any) bool { return !e.spend(member) })
	case map[string]any:
		return *e.budget > 0 && e.spend(slices.Collect(maps.Values(v)))
	}
	return *e.budget > 0
}

func (e evaluator) variable(name string) any {
	if value := e.variables[name]; e.spend(value) {
		return value
	}
	return Unknown
}

// run carries out an assignment, or a call that adds to a list or a dictionary.
func (e evaluator) run(statement []string, isNested bool) {
	if len(statement) < 3 {
		return
	}
	name, method, _ := strings.Cut(statement[0], ".")
	var added any
	switch sides := split(statement, "="); {
	case statement[1] == "+=" || statement[1] == "|=":
		added = e.value(statement[2:])
	case method == "append":
		added = []any{e.value(statement[1:])}
	case method == "extend" || method == "update":
		added = e.value(statement[1:])
	case len(sides) < 2 || method != "":
		return
	case statement[1] == "[":
		added = map[string]any{e.key(sides[0][2:max(len(sides[0])-1, 2)]): e.value(sides[1])}
	case statement[1] != "=" && statement[1] != ":":
		return
	case !isNested:
		value := e.value(sides[len(sides)-1])
		for _, target := range sides[:len(sides)-1] {
			if len(target) > 0 {
				e.variables[target[0]] = value
			}
		}
		return
	}
	if isNested {
		added = Unknown
	}
	e.variables[name] = join(e.variable(name), added)
}

// join is Python's + for strings and lists, and its | for dictionaries.
func join(a, b any) any {
	const maxLength = 1 << 20
	switch a := a.(type) {
	case string:
		if b, ok := b.(string); ok && len(a)+len(b) < maxLength {
			return a + b
		}
	case []any:
		if b, ok := b.([]any); ok && len(a)+len(b) < maxLength {
			return slices.Concat(a, b)
		}
		return append(slices.Clip(a), Unknown)
	case map[string]any:
		more, ok := b.(map[string]any)
		if !ok {
			more = map[string]any{UnknownKey: Unknown}
		}
		joined := maps.Clone(a)
		maps.Copy(joined, more)
		return joined
	}
	return Unknown
}

// split cuts tokens at each separator that is not within brackets. It leaves out an empty part at the end.
func split(tokens []string, separator string) (parts [][]string) {
	depth, start := 0, 0
	for i, t := range tokens {
		switch {
		case t == "(" || t == "[" || t == "{":
			depth++
		case t == ")" || t == "]" || t == "}":
			depth--
		case t == separator && depth == 0:
			parts, start = append(parts, tokens[start:i]), i+1
		}
	}
	if start < len(tokens) {
		parts = append(parts, tokens[start:])
	}
	return parts
}

func (e evaluator) key(tokens []string) string {
	if key, ok := e.value(tokens).(string); ok {
		return key
	}
	return UnknownKey
}

func (e evaluator) value(tokens []string) any {
	if e.depth++; len(tokens) == 0 || e.depth > 20 || len(split(tokens, "if"))+len(split(tokens, "for")) > 2 {
		return Unknown
	}
	if terms := split(tokens, "+"); len(terms) > 1 {
		sum := e.value(terms[0])
		for _, term := range terms[1:] {
			sum = join(sum, e.value(term))
		}
		return sum
	}
	first, last := tokens[0], len(tokens)-1
	switch {
	case strings.HasSuffix(first, `"`) || strings.HasSuffix(first, `'`):
		var text any = ""
		for _, t := range tokens {
			text = join(text, e.text(t))
		}
		return text
	case last == 0:
		return e.word(first)
	case isOneGroup(tokens):
		return e.group(first, tokens[1:last])
	case first == "re.compile" && isOneGroup(tokens[1:]):
		return e.value(tokens[1:])
	case first == "re.escape" && isOneGroup(tokens[1:]):
		if text, ok := e.value(tokens[1:]).(string); ok {
			return regexp.QuoteMeta(text)
		}
	case first == "dict" && isOneGroup(tokens[1:]):
		return e.dictionary(tokens[2:last], "=", func(name []string) string { return strings.Join(name, "") })
	}
	return Unknown
}

// isOneGroup reports whether the bracket that tokens start with is closed by the last of them.
func isOneGroup(tokens []string) bool {
	depth := 0
	for i, t := range tokens {
		switch t {
		case "(", "[", "{":
			depth++
		case ")", "]", "}":
			depth--
		}
		if depth == 0 {
			return i > 0 && i == len(tokens)-1
		}
	}
	return false
}

func (e evaluator) word(word string) any {
	if value, ok := map[string]any{"True": true, "False": false, "None": nil}[word]; ok {
		return value
	}
	if _, ok := e.variables[word]; ok {
		return e.variable(word)
	}
	if number, err := strconv.ParseFloat(word, 64); err == nil {
		return number
	}
	return Unknown
}

// group returns a tuple or a set as a list.
func (e evaluator) group(bracket string, inside []string) any {
	entries := split(inside, ",")
	switch {
	case len(split(inside, "for")) > 1:
		return Unknown
	case bracket == "(" && len(entries) == 1 && len(entries[0]) == len(inside):
		return e.value(inside)
	case bracket == "{" && (len(inside) == 0 || len(split(inside, ":")) > 1):
		return e.dictionary(inside, ":", e.key)
	}
	list := []any{}
	for _, entry := range entries {
		list = append(list, e.value(entry))
	}
	return list
}

func (e evaluator) dictionary(inside []string, separator string, keyOf func([]string) string) map[string]any {
	mapping := map[string]any{}
	for _, entry := range split(inside, ",") {
		if pair := split(entry, separator); len(pair) == 2 {
			mapping[keyOf(pair[0])] = e.value(pair[1])
		} else {
			mapping[UnknownKey] = Unknown
		}
	}
	return mapping
}

var (
	escapes     = strings.NewReplacer(`\\`, `\`, `\'`, `'`, `\"`, `"`, `\n`, "\n", `\t`, "\t", "\\\n", "")
	placeholder = regexp.MustCompile(`\{\{|\}\}|\{[^{}]*\}`)
)

// text returns the value of a string's token.
func (e evaluator) text(t string) any {
	quote := strings.IndexAny(t, `"'`)
	if quote < 0 || len(t) < quote+2 {
		return Unknown
	}
	prefix, text := strings.ToLower(t[:quote]), t[quote+1:len(t)-1]
	if len(text) >= 4 && text[0] == t[quote] {
		text = text[2 : len(text)-2]
	}
	if !strings.Contains(prefix, "r") {
		text = escapes.Replace(text)
	}
	if !strings.Contains(prefix, "f") {
		return text
	}
	var result any = ""
	done := 0
	for _, at := range placeholder.FindAllStringIndex(text, -1) {
		var value any = text[at[0] : at[0]+1]
		if match := text[at[0]:at[1]]; match != "{{" && match != "}}" {
			value = e.variable(match[1 : len(match)-1])
		}
		result, done = join(join(result, text[done:at[0]]), value), at[1]
	}
	return join(result, text[done:])
}
