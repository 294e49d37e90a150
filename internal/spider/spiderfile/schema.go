package spiderfile

import (
	"encoding/json"
	"maps"

	"github.com/dogged-crawler/dogged/internal/extract"
	"github.com/dogged-crawler/dogged/internal/extract/content"
	"github.com/dogged-crawler/dogged/internal/fetch/browser"
	"github.com/dogged-crawler/dogged/internal/options"
)

// schemaNode is a JSON Schema, or a subschema of one.
type schemaNode struct {
	Schema               string                `json:"$schema,omitempty"`
	Ref                  string                `json:"$ref,omitempty"`
	Description          string                `json:"description,omitempty"`
	Type                 []string              `json:"type,omitempty"`
	Enum                 []string              `json:"enum,omitempty"`
	Properties           properties            `json:"properties,omitempty"`
	AdditionalProperties json.RawMessage       `json:"additionalProperties,omitempty"`
	Required             []string              `json:"required,omitempty"`
	Items                *schemaNode           `json:"items,omitempty"`
	AnyOf                []schemaNode          `json:"anyOf,omitempty"`
	Definitions          map[string]schemaNode `json:"definitions,omitempty"`
}

type properties map[string]schemaNode

// The reader takes every scalar as the text that was written, but an editor sees YAML's types: 500 is a number, and yes is a
// string. So these schemas accept more than one type.
var (
	scalar  = schemaNode{Type: []string{"string", "number", "boolean"}}
	boolean = schemaNode{Type: []string{"boolean", "string"}}
	integer = schemaNode{Type: []string{"integer"}}
)

func (s schemaNode) describe(description string) schemaNode {
	s.Description = description
	return s
}

func object(required []string, all ...properties) schemaNode {
	s := schemaNode{
		Type: []string{"object", "null"}, Properties: properties{},
		AdditionalProperties: json.RawMessage("false"), Required: required,
	}
	for _, some := range all {
		maps.Copy(s.Properties, some)
	}
	return s
}

func mapOf(value schemaNode) schemaNode {
	additional, _ := json.Marshal(value) // a schemaNode always encodes
	return schemaNode{Type: []string{"object", "null"}, AdditionalProperties: additional}
}

func oneOrMore(s schemaNode) schemaNode {
	return anyOf(s, schemaNode{Type: []string{"array", "null"}, Items: &s})
}

func anyOf(all ...schemaNode) schemaNode { return schemaNode{AnyOf: all} }

func definitionRef(name string) schemaNode { return anyOf(schemaNode{Ref: "#/definitions/" + name}) }

func selectorKeys(value schemaNode) properties {
	return properties{
		"css":    value.describe("A CSS selector."),
		"xpath":  value.describe("An XPath 1.0 expression."),
		"json":   value.describe("A path into JSON, as in items.0.name or $.items[*].name."),
		"jsonld": value.describe("A type of linked data with any path into it, as in Product.offers.price."),
	}
}

func fieldKeys() properties {
	all := selectorKeys(oneOrMore(scalar))
	maps.Copy(all, properties{
		"value":        {Description: "A constant, which may refer to arguments and data as ${name}."},
		"header":       scalar.describe("A header of the answer."),
		"page_url":     boolean.describe("The page's own URL."),
		"metadata":     {Description: "What the page says about itself.", Enum: extract.MetadataNames},
		"content":      {Description: "Take the element, or the page's main content, as this.", Enum: content.Formats},
		"without":      oneOrMore(scalar).describe("Selectors of the elements to leave out of the content."),
		"status":       boolean.describe("The status of the answer."),
		"failure":      boolean.describe("Under failed, why the request has failed."),
		"column":       scalar.describe("The cell under this heading, in an item that is a table's row."),
		"label":        scalar.describe("The value that has this label."),
		"fetched":      fetched,
		"from":         {Description: "Look in the whole page, and not inside the match.", Enum: []string{"page"}},
		"replace":      mapOf(scalar).describe("Texts, or regular expressions after re:, with what replaces them."),
		"attr":         scalar.describe("Take this attribute, and not the text."),
		"regex":        scalar.describe("Keep what the first group of this RE2 expression matches."),
		"type":         {Description: "What to convert it to.", Enum: typeNames()},
		"decimal_mark": {Description: "What stands before the decimals.", Enum: []string{".", ","}},
		"format":       scalar.describe("A date's format, as in %d/%m/%Y."),
		"fields":       mapOf(definitionRef("field")).describe("Make it an object of these."),
		"list":         boolean.describe("Take every match."),
		"default":      {Description: "What it is if it is missing or empty."},
		"required":     boolean.describe("Fail the page if it is missing or empty."),
		"lenient":      boolean.describe("Count a value that does not convert, and go on without it."),
	})
	return all
}

var (
	fetched  = scalar.describe("Select from the JSON that a rendered page has fetched from the URLs that match this glob.")
	formKeys = properties{
		"submit": scalar.describe("A selector for a form to send, or for its button."),
		"fill":   mapOf(oneOrMore(scalar)).describe("What to enter in that form."),
	}
)

func stepsSchema() schemaNode {
	argument := anyOf(scalar, object(nil, properties{
		"css":      scalar.describe("A CSS selector."),
		"xpath":    scalar.describe("An XPath 1.0 expression."),
		"text":     scalar.describe("What to fill in, select or press."),
		"optional": boolean.describe("Go on if nothing matches."),
		"repeat":   boolean.describe("Click until the element is gone, disabled or adds nothing."),
		"max":      integer.describe("Stop after so many clicks or screens."),
		"keep":     scalar.describe("The rows to keep if the page drops them. By default, those of items and follow."),
	}))
	actions := properties{}
	for _, action := range browser.Actions {
		actions[string(action)] = argument
	}
	return oneOrMore(object(nil, actions)).describe("What to do in the browser, in order.")
}

var requestKeys = properties{
	"url":      scalar.describe("The URL, which may refer to arguments and data as ${name}."),
	"method":   scalar.describe("GET by default, or POST if there is a body."),
	"key":      scalar.describe("Tell requests apart by this, and not by their URL."),
	"priority": integer.describe("Higher goes first."),
	"match":    oneOrMore(scalar).describe("Take only the URLs that match one of these globs."),
	"exclude":  oneOrMore(scalar).describe("Leave out the URLs that match."),
	"headers":  mapOf(scalar).describe("Headers, which are stored with the request."),
	"body": anyOf(scalar, object(nil, properties{
		"json": {Description: "Sent as JSON."},
		"form": mapOf(oneOrMore(scalar)).describe("Sent as a form."),
	})),
}

func conditionsSchema(extraKeys properties) schemaNode {
	return oneOrMore(anyOf(scalar, object(nil, selectorKeys(scalar), extraKeys, properties{
		"missing": scalar.describe("A selector that matches nothing on such a page."),
		"text":    scalar.describe("Words in its source."),
		"url":     scalar.describe("A glob on its URL."),
	})))
}

func pageSchema() schemaNode {
	links := func(extraKeys properties) schemaNode {
		return oneOrMore(anyOf(scalar, object(nil, selectorKeys(scalar), requestKeys, formKeys, extraKeys, properties{
			"fetched": fetched,
			"attr":    scalar.describe("The attribute with the link: href, or else src, by default."),
			"link":    scalar.describe("Where the link is inside each match."),
			"data":    mapOf(definitionRef("field")).describe("Fields of each match, to carry to its page."),
		})))
	}
	rules := properties{
		"follow": links(properties{"as": scalar.describe("The label of the page that it leads to.")}).
			describe("Links to follow."),
		"download": links(properties{"type": scalar.describe("The type of the file's item.")}).describe("Files to save."),
		"items": oneOrMore(object([]string{"type"}, selectorKeys(scalar), properties{
			"type":    scalar.describe("What the item is."),
			"key":     oneOrMore(scalar).describe("The fields that identify it."),
			"fields":  mapOf(definitionRef("field")),
			"table":   scalar.describe("A selector for tables, each row of which is an item."),
			"pairs":   scalar.describe("A selector for labels and values, which become further fields."),
			"fetched": fetched,
			"skip_if": oneOrMore(anyOf(scalar, object(nil, properties{
				"empty": scalar.describe("A field that has no value."),
				"field": scalar.describe("A field whose text matches regex."),
				"regex": scalar,
			}))).describe("Leave out, and count, an item in which this selector matches or of which this holds."),
		})).describe("Records to make."),
	}
	return object(nil, rules, properties{
		"accept": oneOrMore(integer).describe("Statuses other than 2xx whose pages are read."),
		"failed": object(nil, rules).describe("Rules for a request that has failed for good."),
		"steps":  stepsSchema(),
		"next": anyOf(scalar, object(nil, formKeys, properties{
			"link":   scalar.describe("A selector for the next page's URL."),
			"header": scalar.describe("Link, or another header that has the next URL."),
			"cursor": definitionRef("field").describe("Where the next cursor stands."),
			"param":  scalar.describe("The parameter that takes the cursor."),
			"offset": scalar.describe("The parameter that counts entries from 0."),
			"page":   scalar.describe("The parameter that counts pages from 1."),
			"step":   integer.describe("What to add each time."),
			"total":  definitionRef("field").describe("Where the number of entries, or of pages, stands."),
			"while":  scalar.describe("Go on only while this matches."),
		})).describe("How a listing goes on."),
		"retry_if": conditionsSchema(nil).describe("Signs of a block or error page."),
		"render":   boolean.describe("Load the page in Chromium."),
		"wait_for": scalar.describe("What must appear on the rendered page."),
	})
}

func optionsSchema() schemaNode {
	headers := mapOf(scalar).describe("Headers, which are never stored. They may refer to ${env:NAME}.")
	all := properties{"headers": headers, "output": oneOrMore(scalar).describe("The feeds.")}
	perHost := properties{"headers": headers, "auth": scalar.describe("USER:PASSWORD, for basic authentication.")}
	for _, s := range options.Settings {
		all[s.Key()] = scalar.describe(s.Usage)
		if s.Repeats {
			all[s.Key()] = oneOrMore(scalar).describe(s.Usage)
		}
		if s.PerHost {
			perHost[s.Key()] = all[s.Key()]
		}
	}
	all["hosts"] = mapOf(object(nil, perHost)).describe("Options for the hosts that match a glob.")
	return object(nil, all)
}

// Schema returns the JSON Schema of spider files, which editors use for completion.
func Schema() []byte {
	field := anyOf(scalar, object(nil, fieldKeys()))
	s := object([]string{"name", "start", "pages"}, properties{
		"name":    scalar.describe("The spider's name, and by default its crawl's."),
		"version": scalar.describe("Recorded with each item."),
		"args": mapOf(anyOf(scalar, schemaNode{Type: []string{"null"}})).
			describe("Arguments with their defaults. One with none is required."),
		"start": oneOrMore(anyOf(scalar, object(nil, requestKeys, properties{
			"sitemap": scalar.describe("A sitemap, an index of them, RSS, Atom, or a site whose robots.txt names some."),
			"since":   scalar.describe("Leave out what was last changed before a date, or a time ago such as 7d."),
			"file":    scalar.describe("A list of URLs, or a CSV file."),
			"column":  scalar.describe("Its column with the URLs."),
			"range":   scalar.describe("Numbers for ${n}, as in 1..500 or 0..1000 by 50."),
			"as":      scalar.describe("The label of the pages."),
			"data":    mapOf(schemaNode{}).describe("Values to carry to them."),
		}))).describe("Where the crawl starts."),
		"login": object([]string{"url"}, properties{
			"steps":   stepsSchema(),
			"url":     scalar.describe("The page with the form."),
			"fields":  mapOf(scalar).describe("What to fill in. A password is written ${env:NAME}."),
			"form":    scalar.describe("A selector for the form."),
			"success": scalar.describe("Something on the page that a login ends at."),
			"expired": conditionsSchema(properties{
				"status": oneOrMore(integer).describe("A status such as 403."),
			}).describe("Signs that the session has ended."),
		}).describe("A form to log in through."),
		"scope": object(nil, properties{
			"hosts":   oneOrMore(scalar).describe("Globs on the host."),
			"paths":   oneOrMore(scalar).describe("Prefixes of the path."),
			"exclude": oneOrMore(scalar).describe("Globs on the URL."),
		}).describe("Which links are followed."),
		"cookies":       mapOf(scalar).describe("Cookies that the hosts in scope are sent, until they set their own."),
		"local_storage": mapOf(scalar).describe("What rendered pages find in their local storage."),
		"ignore_params": oneOrMore(scalar).describe("Query parameters that do not make a different page."),
		"options":       optionsSchema().describe("The options of dogged crawl."),
		"retry_if":      conditionsSchema(nil).describe("Signs of a block or error page, for every label."),
		"pages":         mapOf(pageSchema()).describe("The rules, by label."),
		"expect": object(nil, properties{
			"max_failed": scalar.describe("The share of requests that may fail."),
			"items": mapOf(object(nil, properties{
				"min":      integer.describe("The fewest items."),
				"max_drop": scalar.describe("The share by which they may be fewer than in the window before."),
				"min_fill": mapOf(scalar).describe("The share of items that must have each field."),
				"total": anyOf(definitionRef("field"), object(nil, fieldKeys(), properties{
					"page": scalar.describe("The label of the page that has it."),
				})).describe("Where the site says how many there are."),
			})),
		}).describe("When a finished crawl is good enough."),
	})
	s.Schema, s.Definitions = "http://json-schema.org/draft-07/schema#", map[string]schemaNode{"field": oneOrMore(field)}
	text, _ := json.MarshalIndent(s.describe("A spider for dogged."), "", " ")
	return append(text, '\n')
}
