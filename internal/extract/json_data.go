package extract

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dogged-crawler/dogged/internal/extract/loosejson"
	"github.com/dogged-crawler/dogged/internal/text/rawjson"
)

// jsonData is the JSON in a page or in an element. A script may have many values, so a path can look into a value directly,
// as $.items does in window.state = {items: []}, or can start with the value's name, as $.state.items does.
type jsonData struct {
	// source and readCode are what an element's data was read from, and how.
	source   string
	readCode bool
	// isPlain is set if the source is valid JSON.
	isPlain bool
	// containers are the values into which a path looks directly.
	containers []loosejson.Value
	named      []loosejson.Value
	err        error
}

func plainJSON(text string) *jsonData {
	return &jsonData{isPlain: true, containers: []loosejson.Value{{JSON: text}}}
}

func scriptJSON(values []loosejson.Value, err error) *jsonData {
	data := &jsonData{err: err}
	var empty []loosejson.Value
	for _, v := range values {
		if len(v.Name) > 0 {
			data.named = append(data.named, v)
		}
		if v.JSON == "{}" || v.JSON == "[]" {
			empty = append(empty[:0], v)
		} else if v.IsContainer() {
			data.containers = append(data.containers, v)
		}
	}
	if len(data.containers) == 0 {
		data.containers = empty
	}
	return data
}

// find returns a path's matches. If the path fits several values and they disagree, it fails the page rather than choose.
func (data *jsonData) find(d *Document, path *jsonPath, limit int) []Node {
	if len(data.containers) == 1 && (len(data.named) == 0 || path.first(d, data.containers[0].JSON) != "") {
		return path.find(d, data.containers[0].JSON, limit)
	}
	var fitting []loosejson.Value
	var first string
	var nodes []Node
	agree := true
	for _, v := range slices.Concat(data.containers, data.withNames(path.firstName)) {
		match := path.first(d, v.JSON)
		if match == "" {
			continue
		}
		found := path.find(d, v.JSON, limit)
		if fitting = append(fitting, v); len(fitting) == 1 {
			first, nodes = match, found
		}
		agree = agree && match == first && slices.Equal(found, nodes)
	}
	if !agree && d != nil {
		d.fail(ambiguity(path.source+" fits data that", fitting))
	}
	return nodes
}

func ambiguity(subject string, values []loosejson.Value) error {
	var names []string
	for _, v := range values {
		if name := strings.Join(v.Name, "."); name != "" && len(names) < 5 && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	if names == nil {
		return fmt.Errorf("%s has several values with no names; take one with a regex", subject)
	}
	return fmt.Errorf("%s has several values, in %q; start a path with the name of one, as in $.window.%s, "+
		"and add an index such as [0] if that name has several", subject, names, names[0])
}

// withNames returns the values whose names start with first, each inside objects that spell its name. Every name also starts
// with window. Values that are pushed, or that have the same name, are in an array too.
func (data *jsonData) withNames(first string) (wrapped []loosejson.Value) {
	var order []string
	groups := map[string][]loosejson.Value{}
	for _, v := range data.named {
		if first == "window" || v.Name[0] == first {
			key := strings.Join(v.Name, "\x00")
			if groups[key] = append(groups[key], v); len(groups[key]) == 1 {
				order = append(order, key)
			}
		}
	}
	for _, key := range order {
		name := groups[key][0].Name
		steps := name
		if first == "window" {
			steps = append([]string{first}, name...)
		}
		var opening []byte
		for _, step := range steps {
			opening = append(rawjson.AppendString(append(opening, '{'), step), ':')
		}
		for _, json := range candidateValues(groups[key]) {
			wrapped = append(wrapped, loosejson.Value{Name: name, JSON: string(opening) + json + strings.Repeat("}", len(steps))})
		}
	}
	return wrapped
}

// candidateValues returns the JSON that a name may stand for, given the values that were assigned or pushed to it.
func candidateValues(values []loosejson.Value) []string {
	pushed := slices.ContainsFunc(values, func(v loosejson.Value) bool { return v.Pushed })
	var each []string
	for _, v := range values {
		if pushed && !v.Pushed && v.JSON[0] == '[' { // the array as it was before the pushes
			v.JSON = strings.TrimSpace(v.JSON[1 : len(v.JSON)-1])
		}
		if v.JSON != "" {
			each = append(each, v.JSON)
		}
	}
	switch {
	case pushed:
		return []string{"[" + strings.Join(each, ",") + "]"}
	case slices.ContainsFunc(each, func(json string) bool { return json != each[0] }):
		return append(each, "["+strings.Join(each, ",")+"]")
	}
	return each[:1]
}
