package spiderfile

import (
	"bytes"
	"cmp"
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/goccy/go-yaml"
	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/spider"
)

func examples(t testing.TB) (sources [][]byte) {
	paths, _ := filepath.Glob("../../../examples/shop/*.yaml")
	if len(paths) == 0 {
		t.Fatal("the shop's examples have moved")
	}
	for _, path := range append(paths, "../../../examples/suppliers.yaml") {
		source, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		sources = append(sources, source)
	}
	starter := Starter("a", "a.yaml", "http://a.test/")
	uncommented := regexp.MustCompile(`(?m)^( *)# ( *(?:- \{|[a-z_]+:))`).ReplaceAllString(starter, "$1$2")
	return append(sources, []byte(starter), []byte(uncommented))
}

func TestTheSchemaAcceptsWhatTheReaderDoes(t *testing.T) {
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(Schema()))
	compiler := jsonschema.NewCompiler()
	if err = cmp.Or(err, compiler.AddResource("s.json", document)); err != nil {
		t.Fatal(err)
	}
	schema := compiler.MustCompile("s.json")
	validate := func(source []byte) error {
		text, _ := yaml.YAMLToJSON(source)
		instance, _ := jsonschema.UnmarshalJSON(bytes.NewReader(text))
		return schema.Validate(instance)
	}
	for _, source := range examples(t) {
		if _, err := parse("s.yaml", source); err != nil || validate(source) != nil {
			t.Errorf("%s\n%v\n%v", source, err, validate(source))
		}
		if validate(bytes.ReplaceAll(source, []byte("fields:"), []byte("feilds:"))) == nil {
			t.Errorf("a misspelt key passes in\n%s", source)
		}
	}
}

// keysAt returns the keys that the schema offers at a path.
func keysAt(s schemaNode, root *schemaNode, path []string) (all []string) {
	if name, ok := strings.CutPrefix(s.Ref, "#/definitions/"); ok {
		s = root.Definitions[name]
	}
	for _, choice := range s.AnyOf {
		all = append(all, keysAt(choice, root, path)...)
	}
	if len(path) == 0 {
		return slices.Compact(slices.Sorted(slices.Values(slices.AppendSeq(all, maps.Keys(s.Properties)))))
	}
	inner, ok := s.Properties[path[0]]
	if ok || json.Unmarshal(s.AdditionalProperties, &inner) == nil {
		all = append(all, keysAt(inner, root, path[1:])...)
	}
	return all
}

// The reader's error for an unknown key lists all valid keys if none is similar. The test compares that list with the schema.
func TestTheSchemaHasEveryKey(t *testing.T) {
	var root schemaNode
	if err := json.Unmarshal(Schema(), &root); err != nil {
		t.Fatal(err)
	}
	for _, keyPath := range []string{
		"", "start", "start body", "login", "login expired", "scope", "options",
		"options hosts a", "retry_if", "expect", "pages start", "pages start next",
		"pages start next cursor", "pages start follow", "pages start download",
		"pages start items", "pages start items fields a", "pages start items skip_if", "pages start failed",
		"pages start steps", "pages start steps click", "login steps",
	} {
		path, source := strings.Fields(keyPath), "{'?': 1}"
		for _, key := range slices.Backward(path) {
			source = "{" + key + ": " + source + "}"
		}
		_, err := parse("s.yaml", []byte(source))
		offered := regexp.MustCompile(`"\?"; use one of: (.*)`).FindStringSubmatch(err.Error())
		if want := strings.Join(keysAt(root, &root, path), ", "); offered == nil || offered[1] != want {
			t.Errorf("at %q the schema has %s\n%v", keyPath, want, err)
		}
	}
}

// No spider file and no page may cause a panic, or an item that is not JSON.
func FuzzSpider(f *testing.F) {
	for _, source := range examples(f) {
		f.Add(source, []byte(productPage))
		f.Add(source, []byte(`{"products": [{"sku": 1}], "next": "x"}`))
	}
	f.Fuzz(func(t *testing.T, source, body []byte) {
		s, err := parse("s.yaml", source)
		if err != nil {
			return
		}
		for _, label := range s.Labels {
			request := &crawl.Request{Label: label, URL: "http://a.test/"}
			yield, _ := s.Handler(spider.Env{Args: s.Args})(t.Context(),
				&crawl.Response{Request: request, URL: request.URL, Body: body})
			for _, item := range yield.Items {
				if !json.Valid(item.Fields) || bytes.Contains(item.Fields, []byte("\n")) {
					t.Errorf("%q", item.Fields)
				}
			}
		}
	})
}
