package spiderfile

import (
	"encoding/json"
	"maps"

	"github.com/dogged-crawler/dogged/internal/options"
)

// shape is a JSON Schema.
type shape struct {
	Schema      string           `json:"$schema,omitempty"`
	Ref         string           `json:"$ref,omitempty"`
	Description string           `json:"description,omitempty"`
	Type        []string         `json:"type,omitempty"`
	Enum        []string         `json:"enum,omitempty"`
	Properties  properties       `json:"properties,omitempty"`
	Others      json.RawMessage  `json:"additionalProperties,omitempty"`
	Required    []string         `json:"required,omitempty"`
	Items       *shape           `json:"items,omitempty"`
	AnyOf       []shape          `json:"anyOf,omitempty"`
	Definitions map[string]shape `json:"definitions,omitempty"`
}

type properties map[string]shape

// YAML takes 500 for a number and yes for a word, and the reader takes all as they are written.
var (
	scalar = shape{Type: []string{"string", "number", "boolean"}}
	toggle = shape{Type: []string{"boolean", "string"}}
	whole  = shape{Type: []string{"integer"}}
)

func (s shape) as(description string) shape {
	s.Description = description
	return s
}

func object(required []string, all ...properties) shape {
	s := shape{Type: []string{"object", "null"}, Properties: properties{}, Others: json.RawMessage("false"), Required: required}
	for _, some := range all {
		maps.Copy(s.Properties, some)
	}
	return s
}

func mapOf(value shape) shape {
	others, _ := json.Marshal(value) // a shape always encodes
	return shape{Type: []string{"object", "null"}, Others: others}
}

func oneOrMore(s shape) shape { return either(s, shape{Type: []string{"array", "null"}, Items: &s}) }

func either(all ...shape) shape { return shape{AnyOf: all} }

func defined(name string) shape { return either(shape{Ref: "#/definitions/" + name}) }

func selectorKeys(value shape) properties {
	return properties{
		"css":    value.as("A CSS selector."),
		"xpath":  value.as("An XPath 1.0 expression."),
		"json":   value.as("A path into JSON, as in items.0.name or $.items[*].name."),
		"jsonld": value.as("A type of linked data with any path into it, as in Product.offers.price."),
	}
}

func fieldKeys() properties {
	all := selectorKeys(oneOrMore(scalar))
	maps.Copy(all, properties{
		"value":        {Description: "A constant, which may refer to arguments and data as ${name}."},
		"header":       scalar.as("A header of the answer."),
		"page_url":     toggle.as("The page's own URL."),
		"attr":         scalar.as("Take this attribute, and not the text."),
		"regex":        scalar.as("Keep what the first group of this RE2 expression matches."),
		"type":         {Description: "What to convert it to.", Enum: typeNames()},
		"decimal_mark": {Description: "What stands before the decimals.", Enum: []string{".", ","}},
		"format":       scalar.as("A date's format, as in %d/%m/%Y."),
		"fields":       mapOf(defined("field")).as("Make it an object of these."),
		"list":         toggle.as("Take every match."),
		"default":      {Description: "What it is if it is missing or empty."},
		"required":     toggle.as("Fail the page if it is missing or empty."),
		"lenient":      toggle.as("Count a value that does not convert, and go on without it."),
	})
	return all
}

var requestKeys = properties{
	"url":      scalar.as("The URL, which may refer to arguments and data as ${name}."),
	"method":   scalar.as("GET by default, or POST if there is a body."),
	"key":      scalar.as("Tell requests apart by this, and not by their URL."),
	"priority": whole.as("Higher goes first."),
	"match":    oneOrMore(scalar).as("Take only the URLs that match one of these globs."),
	"exclude":  oneOrMore(scalar).as("Leave out the URLs that match."),
	"headers":  mapOf(scalar).as("Headers, which are stored with the request."),
	"body": either(scalar, object(nil, properties{
		"json": {Description: "Sent as JSON."},
		"form": mapOf(oneOrMore(scalar)).as("Sent as a form."),
	})),
}

func signShape(more properties) shape {
	return oneOrMore(either(scalar, object(nil, selectorKeys(scalar), more, properties{
		"missing": scalar.as("A selector that matches nothing on such a page."),
		"text":    scalar.as("Words in its source."),
		"url":     scalar.as("A glob on its URL."),
	})))
}

func pageShape() shape {
	links := func(more properties) shape {
		return oneOrMore(either(scalar, object(nil, selectorKeys(scalar), requestKeys, more, properties{
			"attr": scalar.as("The attribute with the link: href, or else src, by default."),
			"link": scalar.as("Where the link is inside each match."),
			"data": mapOf(defined("field")).as("Fields of each match, to carry to its page."),
		})))
	}
	return object(nil, properties{
		"follow":   links(properties{"as": scalar.as("The label of the page that it leads to.")}).as("Links to follow."),
		"download": links(properties{"type": scalar.as("The type of the file's item.")}).as("Files to save."),
		"items": oneOrMore(object([]string{"type", "fields"}, selectorKeys(scalar), properties{
			"type":   scalar.as("What the item is."),
			"key":    oneOrMore(scalar).as("The fields that identify it."),
			"fields": mapOf(defined("field")),
		})).as("Records to make."),
		"next": either(scalar, object(nil, properties{
			"link":   scalar.as("A selector for the next page's URL."),
			"header": scalar.as("Link, or another header that has the next URL."),
			"cursor": defined("field").as("Where the next cursor stands."),
			"param":  scalar.as("The parameter that takes the cursor."),
			"offset": scalar.as("The parameter that counts entries from 0."),
			"page":   scalar.as("The parameter that counts pages from 1."),
			"step":   whole.as("What to add each time."),
			"total":  defined("field").as("Where the number of entries, or of pages, stands."),
			"while":  scalar.as("Go on only while this matches."),
		})).as("How a listing goes on."),
		"retry_if": signShape(nil).as("Signs of a block or error page."),
		"render":   toggle.as("Load the page in Chromium."),
		"wait_for": scalar.as("What must appear on the rendered page."),
	})
}

func optionsShape() shape {
	headers := mapOf(scalar).as("Headers, which are never stored. They may refer to ${env:NAME}.")
	all := properties{"headers": headers, "output": oneOrMore(scalar).as("The feeds.")}
	perHost := properties{"headers": headers, "auth": scalar.as("USER:PASSWORD, for basic authentication.")}
	for _, s := range options.Settings {
		all[s.Key()] = scalar.as(s.Usage)
		if s.Repeats {
			all[s.Key()] = oneOrMore(scalar).as(s.Usage)
		}
		if s.PerHost {
			perHost[s.Key()] = all[s.Key()]
		}
	}
	all["hosts"] = mapOf(object(nil, perHost)).as("Options for the hosts that match a glob.")
	return object(nil, all)
}

// Schema returns a JSON Schema of spider files, from which editors offer completion.
func Schema() []byte {
	field := either(scalar, object(nil, fieldKeys()))
	s := object([]string{"name", "start", "pages"}, properties{
		"name":    scalar.as("The spider's name, and by default its crawl's."),
		"version": scalar.as("Recorded with each item."),
		"args": mapOf(either(scalar, shape{Type: []string{"null"}})).
			as("Arguments with their defaults. One with none is required."),
		"start": oneOrMore(either(scalar, object(nil, requestKeys, properties{
			"sitemap": scalar.as("A sitemap, an index of them, RSS, Atom, or a site whose robots.txt names some."),
			"since":   scalar.as("Leave out what was last changed before a date, or a time ago such as 7d."),
			"file":    scalar.as("A list of URLs, or a CSV file."),
			"column":  scalar.as("Its column with the URLs."),
			"range":   scalar.as("Numbers for ${n}, as in 1..500 or 0..1000 by 50."),
			"as":      scalar.as("The label of the pages."),
			"data":    mapOf(shape{}).as("Values to carry to them."),
		}))).as("Where the crawl starts."),
		"login": object([]string{"url", "fields"}, properties{
			"url":     scalar.as("The page with the form."),
			"fields":  mapOf(scalar).as("What to fill in. A password is written ${env:NAME}."),
			"form":    scalar.as("A selector for the form."),
			"success": scalar.as("Something on the page that a login ends at."),
			"expired": signShape(properties{
				"status": oneOrMore(whole).as("A status such as 403."),
			}).as("Signs that the session has ended."),
		}).as("A form to log in through."),
		"scope": object(nil, properties{
			"hosts":   oneOrMore(scalar).as("Globs on the host."),
			"paths":   oneOrMore(scalar).as("Prefixes of the path."),
			"exclude": oneOrMore(scalar).as("Globs on the URL."),
		}).as("Which links are followed."),
		"ignore_params": oneOrMore(scalar).as("Query parameters that do not make a different page."),
		"options":       optionsShape().as("The options of dogged crawl."),
		"retry_if":      signShape(nil).as("Signs of a block or error page, for every label."),
		"pages":         mapOf(pageShape()).as("The rules, by label."),
		"expect": object(nil, properties{
			"max_failed": scalar.as("The share of requests that may fail."),
			"items": mapOf(object(nil, properties{
				"min":      whole.as("The fewest items."),
				"max_drop": scalar.as("The share by which they may be fewer than in the window before."),
				"min_fill": mapOf(scalar).as("The share of items that must have each field."),
				"total": either(defined("field"), object(nil, fieldKeys(), properties{
					"page": scalar.as("The label of the page that has it."),
				})).as("Where the site says how many there are."),
			})),
		}).as("When a finished crawl is good enough."),
	})
	s.Schema, s.Definitions = "http://json-schema.org/draft-07/schema#", map[string]shape{"field": oneOrMore(field)}
	text, _ := json.MarshalIndent(s.as("A spider for dogged."), "", " ")
	return append(text, '\n')
}
