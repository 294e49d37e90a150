package extract

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

var (
	simpleBracket = regexp.MustCompile(`\[(?:(\d+)|(\*?)|'([^']*)'|"([^"]*)")\]`)
	jsonLDKeyword = regexp.MustCompile(`(^|\.)@(type|id|context|graph|value|language)\b`)
	modifier      = regexp.MustCompile(`(?:^|[.|])@(\w+)`)
	// These are checked with the contents of strings removed.
	standardBracket = regexp.MustCompile(`\[\s*(?:[?(]|-|\d*\s*:)`)
	standardTypo    = regexp.MustCompile(`\[[\d*]*\]\w|^\$\s|\.\s|\s$|[\s,|]\$[.\[]`)
	badQuery        = regexp.MustCompile(`&&|\|\||===|!==|=~|<>|[=%<>]\s*'|[=%<>]\s*[)\]]|^#[(\[]\s*[)\]]`)
	quotedText      = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|\\.`)
)

// hasModifier reports whether a path has a step such as @keys, which is not a name.
func hasModifier(source string) bool {
	return slices.ContainsFunc(modifier.FindAllStringSubmatch(source, -1), func(match []string) bool {
		return gjson.ModifierExists(match[1], nil)
	})
}

func compileGJSON(source string) (*jsonPath, error) {
	path, steps, err := gjsonPath(source)
	if err != nil {
		return nil, err
	}
	get := func(json string) gjson.Result {
		if path == "" {
			return gjson.Parse(json)
		}
		return gjson.Get(json, path)
	}
	// gjson wraps the results of each # in an array that is not in the document. Count the levels to flatten.
	levels := strings.Count(path, "#.")
	if levels == 0 || strings.HasSuffix(source, "[*]") {
		levels++
	}
	compiled := &jsonPath{
		source: source,
		first:  func(_ *Document, json string) string { return strings.TrimSpace(get(json).Raw) },
		all:    func(d *Document, json string) []Node { return appendMatches(d, get(json), levels, nil) },
	}
	if len(steps) > 0 {
		compiled.firstName = steps[0]
	}
	return compiled, nil
}

// gjsonPath converts a path to the syntax of gjson, and splits it into steps. It accepts that syntax mixed with a leading $,
// [*], [0] and ['name']. gjson takes any text for a path and finds nothing by a malformed one, so that is refused here.
func gjsonPath(source string) (path string, steps []string, err error) {
	if source == "" {
		return "", nil, errors.New("it is empty")
	}
	if strings.HasPrefix(source, "$") && standardTypo.MatchString(quotedText.ReplaceAllString(source, "_")) {
		return "", nil, errors.New("it has a stray space, a second $, or no dot after a bracket")
	}
	path = simpleBracket.ReplaceAllStringFunc(source, func(step string) string {
		m := simpleBracket.FindStringSubmatch(step)
		if name := m[1] + m[3] + m[4]; name != "" {
			return "." + gjson.Escape(name)
		}
		return ".#"
	})
	rooted := path == "$" || strings.HasPrefix(path, "$.") || strings.HasPrefix(path, "$[")
	if rooted {
		path = path[1:]
	}
	if strings.HasSuffix(source, "]") { // to gjson, a # at the end is a count
		path = strings.TrimSuffix(path, ".#")
	}
	if path = jsonLDKeyword.ReplaceAllString(strings.TrimPrefix(path, "."), `$1\@$2`); path == "" {
		return "", nil, nil
	}
	if steps, err = splitSteps(path); err != nil {
		return "", nil, err
	}
	for _, step := range steps {
		if err := checkStep(step, rooted); err != nil {
			return "", nil, err
		}
	}
	if strings.HasPrefix(source, "$[") && strings.HasPrefix(path, "[") {
		return "", nil, errors.New("its first brackets hold neither a name in quotes nor an index")
	}
	return path, steps, nil
}

// splitSteps splits a path at the dots and bars that are outside brackets.
func splitSteps(path string) (steps []string, _ error) {
	var closers []byte
	start, inString := 0, false
	for i := 0; i < len(path); i++ {
		switch c := path[i]; {
		case c == '\\':
			if i++; i == len(path) {
				return nil, errors.New("it ends in a backslash")
			}
		case c == '"' && len(closers) > 0:
			inString = !inString
		case inString:
		case c == '(' || c == '[' || c == '{':
			closers = append(closers, ")]}"[strings.IndexByte("([{", c)])
		case c == ')' || c == ']' || c == '}':
			if len(closers) == 0 || closers[len(closers)-1] != c {
				return nil, fmt.Errorf(`its %c closes nothing (in a name, write \%[1]c)`, c)
			}
			closers = closers[:len(closers)-1]
		case (c == '.' || c == '|') && len(closers) == 0:
			steps, start = append(steps, path[start:i]), i+1
		}
	}
	if len(closers) > 0 {
		return nil, fmt.Errorf("it lacks a %c", closers[len(closers)-1])
	}
	return append(steps, path[start:]), nil
}

// checkStep is stricter in a path that starts with $, where brackets after a name can only be a mistake in JSONPath.
func checkStep(step string, rooted bool) error {
	bare := quotedText.ReplaceAllString(step, "_")
	switch {
	case bare == "":
		return errors.New("it has an empty step")
	case strings.HasPrefix(bare, "#(") || strings.HasPrefix(bare, "#["):
		if bare = strings.TrimSuffix(bare, "#"); badQuery.MatchString(bare) || !strings.ContainsAny(bare[len(bare)-1:], ")]") {
			return fmt.Errorf(`%s is not a query such as #(kind=="a")#, which has one comparison and double quotes`, step)
		}
	case bare[0] == '@' && hasModifier(bare) || bare[0] == '!':
	case standardBracket.MatchString(bare):
		return fmt.Errorf("%s has a slice or a filter, which cannot be mixed with the syntax of GJSON", step)
	case bare[0] == '[' || bare[0] == '{':
		if !strings.ContainsAny(bare[len(bare)-1:], "]}") {
			return fmt.Errorf("%s goes on after its closing bracket", step)
		}
	case strings.HasSuffix(bare, "()") || strings.Contains(bare, "#("):
		return fmt.Errorf("%s is neither a name nor a query", step)
	case strings.Contains(bare, "[") && (rooted || strings.ContainsAny(bare, ",'*")):
		return fmt.Errorf("the brackets of %s hold neither a name in quotes nor an index", step)
	}
	return nil
}
