package generator

import (
	"regexp"
	"slices"
	"strings"
)

// jsObject is an object in a config file of JavaScript or TypeScript, with those of its values that are plain strings or words.
type jsObject struct {
	// name is the key under which the object stands or, in a list, the string before it.
	name   string
	values map[string]string
}

var jsToken = regexp.MustCompile(`//.*|(?s:/\*.*?\*/)|"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|` + "`[^`]*`" + `|[\w$]+|\S`)

// computed stands for a value that only running the program would give.
const computed = "?"

// jsObjects finds the objects in a program without running it.
func jsObjects(source string) (all []*jsObject) {
	tokens := slices.DeleteFunc(jsToken.FindAllString(source, -1), func(t string) bool {
		return strings.HasPrefix(t, "//") || strings.HasPrefix(t, "/*")
	})
	unquote := func(token string) string { return strings.Trim(token, "\"'`") }
	isString := func(token string) bool { return unquote(token) != token && !strings.Contains(token, "${") }
	constants := map[string]string{}
	var open []*jsObject
	tokens = slices.Concat([]string{"", ""}, tokens, []string{"", ""})
	for i := 2; i < len(tokens)-2; i++ {
		switch before, value, after := unquote(tokens[i-1]), tokens[i+1], tokens[i+2]; tokens[i] {
		case "{":
			name := i - 2
			if before == "(" { // as around an object that has its type in a comment
				name = max(name-1, 0)
			}
			open = append(open, &jsObject{unquote(tokens[name]), map[string]string{}})
			all = append(all, open[len(open)-1])
		case "}":
			open = open[:max(len(open)-1, 0)]
		case "=":
			if isString(value) && after != "+" {
				constants[before] = unquote(value)
			}
		case ":":
			known, isConstant := constants[value]
			switch {
			case len(open) == 0:
				continue
			case after != "," && after != "}":
				known = computed
			case isString(value) || value == "true" || value == "false":
				known = unquote(value)
			case !isConstant:
				known = computed
			}
			open[len(open)-1].values[before] = known
		}
	}
	return all
}

// get returns a value, or a default if it is missing or computed.
func (o *jsObject) get(key, otherwise string) string {
	if value, ok := o.values[key]; ok && value != computed {
		return value
	}
	return otherwise
}
