//go:build unix

package main

import (
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// mistakes each have a "?" in place of a name. The error then lists the names that are allowed there.
var mistakes = []struct{ place, command, file string }{
	{"dogged-check.yaml", "check -c file.yaml", "'?': 1"},
	{"dogged-check.yaml hosts.*", "check -c file.yaml", "hosts: {a: {'?': 1}}"},
	{"dogged-check.yaml format =", "check -c file.yaml", "format: '?'"},
	{"dogged-check.yaml fail_on =", "check -c file.yaml", "fail_on: '?'"},
	{"dogged-check.yaml stdin_format =", "check -c file.yaml", "stdin_format: '?'"},
	{"sweep file", "sweep requests --rules file.yaml", "'?': 1"},
	{"sweep file rules[]", "sweep requests --rules file.yaml", "rules: [{'?': 1}]"},
	{"sweep file rules[] state =", "sweep requests --rules file.yaml", "rules: [{state: '?'}]"},
	{"sweep file rules[] category =", "sweep requests --rules file.yaml", "rules: [{category: '?'}]"},
	{"spider.expect.items.*", "crawl file.yaml", "{pages: {start: {items: {type: a, fields: {b: c}}}}, expect: {items: {a: {'?': 1}}}}"},
	{"feed option", "crawl file.yaml", "options: {output: 'out.csv#?=1'}"},
	{"feed option format =", "crawl file.yaml", "options: {output: 'out.csv#format=?'}"},
	{"feed extension", "crawl file.yaml", "options: {output: 'out.?'}"},
	{"feed name part", "crawl file.yaml", "options: {output: '{x}.csv'}"}, // only letters make a part
}

var allowedNames = regexp.MustCompile(`one of:? (.*?)(, or add .*)?\n`)

// listFileKeys lists the keys and fixed values that users write in spider files, in other files, and after -o.
func listFileKeys(u user) []string {
	schema := gjson.Parse(u.run(0, "dogged", "schema"))
	facts := schemaFacts("spider", schema, schema, nil)
	for _, mistake := range mistakes {
		u.write("file.yaml", mistake.file)
		said := u.run(2, strings.Fields("dogged "+mistake.command)...)
		match := allowedNames.FindStringSubmatch(said)
		if match == nil {
			u.Fatalf("%s: the error does not list what is allowed:\n%s", mistake.place, said)
		}
		for name := range strings.FieldsSeq(strings.ReplaceAll(match[1], ",", "")) {
			facts = append(facts, mistake.place+" "+name)
		}
	}
	return facts
}

// schemaFacts lists the key paths at and below a node of a JSON Schema, with * for a name of the user's.
// A field can hold fields, so the references that led here are not followed again.
func schemaFacts(path string, node, schema gjson.Result, followed []string) []string {
	facts := []string{path}
	visit := func(path string, node gjson.Result) {
		facts = append(facts, schemaFacts(path, node, schema, followed)...)
	}
	if ref, ok := strings.CutPrefix(node.Get("$ref").Str, "#/"); ok && !slices.Contains(followed, ref) {
		followed = append(followed, ref)
		visit(path, schema.Get(strings.ReplaceAll(ref, "/", ".")))
	}
	for _, choice := range node.Get("anyOf").Array() {
		visit(path, choice)
	}
	for key, value := range node.Get("properties").Map() {
		visit(path+"."+key, value)
	}
	if value := node.Get("additionalProperties"); value.IsObject() {
		visit(path+".*", value)
	}
	if entry := node.Get("items"); entry.Exists() {
		facts = append(facts, path+" may be a list")
		visit(path, entry)
	}
	for _, value := range node.Get("enum").Array() {
		facts = append(facts, path+" = "+value.String())
	}
	return facts
}
