package extract

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"golang.org/x/net/html"

	"github.com/dogged-crawler/dogged/internal/extract/loosejson"
)

// JSON returns a node for a valid JSON value.
func JSON(raw string) Node { return Node{kind: jsonValue, value: raw} }

// Raw returns n's JSON on one line, and reports whether n is a JSON value.
func (n Node) Raw() (string, bool) {
	if n.kind != jsonValue || n.value[0] != '{' && n.value[0] != '[' {
		return strings.ToValidUTF8(n.value, "\uFFFD"), n.kind == jsonValue
	}
	var compact bytes.Buffer
	err := json.Compact(&compact, []byte(n.value))
	return strings.ToValidUTF8(compact.String(), "\uFFFD"), err == nil
}

// jsonCache is what a document has read as JSON so far.
type jsonCache struct {
	page *jsonData
	// element is the last element or attribute that a path looked into. The fields of an item look into it one after another.
	element    *jsonData
	linkedData *linkedData
	// validScripts are the scripts that are valid JSON, and inValidScript says which paths lead somewhere in them.
	validScripts  []string
	inValidScript map[string]bool
}

// DecodeJSON decodes the body into v. The JSON may be behind a guard, in a callback or assigned to a variable.
func (d *Document) DecodeJSON(v any) error {
	err := json.Unmarshal(d.Text(), v)
	if _, malformed := errors.AsType[*json.SyntaxError](err); !malformed {
		return err
	}
	data := d.pageJSON()
	switch {
	case data.err != nil:
		return data.err
	case len(data.containers) > 1:
		return ambiguity("it", data.containers)
	}
	return json.Unmarshal([]byte(data.containers[0].JSON), v)
}

// checkJSON validates with encoding/json, which limits the depth. gjson's validator would overflow the stack on deep
// nesting.
func checkJSON(text []byte) error {
	if json.Valid(text) {
		return nil
	}
	return json.Unmarshal(text, new(json.RawMessage))
}

func (d *Document) pageJSON() *jsonData {
	if d.json.page == nil {
		d.json.page = readBodyJSON(d.Text(), d.response.Status)
	}
	return d.json.page
}

func readBodyJSON(body []byte, status int) *jsonData {
	text, invalid := string(body), checkJSON(body)
	if invalid == nil || status == http.StatusNoContent {
		return plainJSON(text)
	}
	if unguarded := loosejson.CutGuard(text); len(unguarded) < len(text) && json.Valid(body[len(text)-len(unguarded):]) {
		return plainJSON(unguarded)
	}
	values, err := loosejson.Reply(text)
	if errors.Is(err, loosejson.ErrNoData) {
		err = invalid
	}
	return scriptJSON(values, err)
}

// elementJSON returns the data in a plain value, or in the text of an element such as a <script>.
func (n Node) elementJSON(readCode bool) *jsonData {
	text := n.value
	if n.kind == element {
		text = leadingText(n.node)
	}
	if d := n.doc; d != nil && d.json.element != nil && d.json.element.source == text && d.json.element.readCode == readCode {
		return d.json.element
	}
	var data *jsonData
	switch {
	case json.Valid([]byte(text)):
		data = plainJSON(text)
	case readCode:
		data = scriptJSON(loosejson.InScript(text))
	default:
		data = scriptJSON(loosejson.OnlyValue(text), nil)
	}
	data.source, data.readCode = text, readCode
	if n.doc != nil {
		n.doc.json.element = data
	}
	return data
}

func isScript(n *html.Node) bool { return n.Type == html.ElementNode && n.Data == "script" }

// leadingText returns the text and comments with which an element starts. Some frameworks keep their JSON in a comment.
func leadingText(parent *html.Node) string {
	var parts []string
	for n := parent.FirstChild; n != nil && (n.Type == html.TextNode || n.Type == html.CommentNode); n = n.NextSibling {
		if n.Type == html.TextNode || len(parts) == 0 && strings.ContainsAny(n.Data, "{[") {
			if len(parts) > 0 || strings.TrimSpace(n.Data) != "" {
				parts = append(parts, n.Data)
			}
		}
	}
	return strings.Join(parts, "")
}

// findJSON returns a path's matches in n, which may be a JSON value, a whole page, or an element or attribute that holds data.
func (n Node) findJSON(path *jsonPath, limit int) []Node {
	switch d := n.doc; n.kind {
	case jsonValue:
		return path.find(d, n.value, limit)
	case wholePage:
		data := d.pageJSON()
		if data.err != nil {
			d.fail(fmt.Errorf("the page is not JSON: %w", data.err))
		}
		return data.find(d, path, limit)
	}
	readCode := !n.amongScripts || path.firstName == "window"
	data := n.elementJSON(readCode)
	nodes := data.find(n.doc, path, limit)
	if !readCode && !data.isPlain && len(nodes) > 0 && n.doc.scriptWithJSONHas(path) {
		return nil
	}
	if len(nodes) == 0 && data.err != nil && n.doc != nil {
		err := fmt.Errorf("%s found nothing, and data that it looked into cannot be read: %w", path.source, data.err)
		n.doc.unreadable = append(n.doc.unreadable, Unreadable{"unreadable JSON", err})
		data.err = nil // count it once
	}
	return nodes
}
