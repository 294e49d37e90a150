package extract

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"
)

// A spider may go through every script of a page to find the one that is JSON. Most of the others are the code of trackers and
// widgets, in which a path such as $.name would match by chance. So with such a selector, a path looks into code only if it
// starts with $.window. Any other path looks into the scripts that are valid JSON and, if none of those has it, into the scripts
// that hold one value and no other code.

// everyScript matches a selector, in CSS or XPath, that does not say which script it wants.
var everyScript = regexp.MustCompile(
	`^(?:[\s>./]|html|head|body)*script(?::not\(\[src\]\)|\[not\(@src\)\]|\[@?type\]|/text\(\)|::text)*\s*$`)

// markEveryScript sets amongScripts on the matches of a selector that everyScript matches.
func markEveryScript(selector string, matches []Node) {
	if len(matches) > 1 && strings.Contains(selector, "script") && everyScript.MatchString(selector) {
		for i := range matches {
			matches[i].amongScripts = true
		}
	}
}

// scriptWithJSONHas reports whether a path leads somewhere in one of the page's scripts that is valid JSON.
func (d *Document) scriptWithJSONHas(path *jsonPath) bool {
	cache := &d.json
	if cache.inValidScript == nil {
		cache.inValidScript = map[string]bool{}
		for n := range d.tree().Descendants() {
			if isScript(n) && json.Valid([]byte(leadingText(n))) {
				cache.validScripts = append(cache.validScripts, leadingText(n))
			}
		}
	}
	found, known := cache.inValidScript[path.source]
	if !known {
		found = slices.ContainsFunc(cache.validScripts, func(json string) bool { return len(path.find(d, json, -1)) > 0 })
		cache.inValidScript[path.source] = found
	}
	return found
}
