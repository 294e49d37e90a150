package generator

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/lexer"
	"github.com/goccy/go-yaml/parser"
	"github.com/pelletier/go-toml/v2"

	"github.com/dogged-crawler/dogged/internal/linkcheck/markup"
	"github.com/dogged-crawler/dogged/internal/text/charset"
	"github.com/dogged-crawler/dogged/internal/text/yamltree"
)

// config is a part of a config file or of a page's front matter. A part that is missing has no value.
type config struct{ value any }

// get follows a path of keys, in any case. A list of names and mappings, as MkDocs has for plugins, counts as one mapping.
func (c config) get(keys ...string) config {
	for _, key := range keys {
		var found any
		for name, value := range c.entries() {
			if strings.EqualFold(name, key) {
				found = value.value
			}
		}
		c = config{found}
	}
	return c
}

// entries returns the members of a mapping. A name with no value gets an empty mapping, so that it counts as set.
func (c config) entries() map[string]config {
	all := map[string]config{}
	switch v := c.value.(type) {
	case map[string]any:
		for name, value := range v {
			if all[name] = (config{value}); value == nil {
				all[name] = config{map[string]any{}}
			}
		}
	case []any:
		for _, entry := range v {
			if name, ok := entry.(string); ok {
				all[name] = config{map[string]any{}}
			}
			maps.Copy(all, config{entry}.entries())
		}
	}
	return all
}

func (c config) isSet() bool { return c.value != nil }

// text returns a single value as text, or else "".
func (c config) text() string {
	switch v := c.value.(type) {
	case nil, map[string]any, []any:
		return ""
	case time.Time:
		return v.Format(time.RFC3339)
	}
	return fmt.Sprint(c.value)
}

// texts returns the values of a list, or a single value as a list.
func (c config) texts() (all []string) {
	list, ok := c.value.([]any)
	if !ok {
		list = []any{c.value}
	}
	for _, value := range list {
		if text := (config{value}).text(); text != "" {
			all = append(all, text)
		}
	}
	return all
}

// readStart returns the text of a file, up to a number of bytes.
func readStart(path string, limit int64) (string, error) {
	if !isFile(path) {
		return "", os.ErrNotExist
	}
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, limit))
	return charset.DecodeFile(data), err
}

const maxConfig = 4 << 20

// readConfig reads TOML, YAML or JSON. With no path, the config is empty.
func readConfig(path string) (config, error) {
	if path == "" {
		return config{}, nil
	}
	text, err := readStart(path, maxConfig)
	if err != nil {
		return config{}, err
	}
	return parseConfig(text, filepath.Ext(path) == ".toml")
}

// bareTag matches MkDocs's tags that have no value. The parser would take the next entry of an outer list for their value.
var bareTag = regexp.MustCompile(`(?m)([:-] +!(?:!python/name:\S+|relative))[ \t]*(?: #.*)?$`)

func parseConfig(text string, isTOML bool) (config, error) {
	if isTOML {
		var value map[string]any
		err := toml.Unmarshal([]byte(text), &value)
		return config{value}, err
	}
	tokens := lexer.Tokenize(bareTag.ReplaceAllString(text, `$1 ""`))
	if yamltree.TooDeep(tokens) != nil {
		return config{}, errors.New("it is nested too deeply")
	}
	file, err := parser.Parse(tokens, 0, parser.AllowDuplicateMapKey())
	if err != nil {
		return config{}, errors.New(yaml.FormatError(err, false, false))
	}
	if len(file.Docs) == 0 {
		return config{}, nil
	}
	r := &yamlReader{anchors: map[string]ast.Node{}}
	if value := r.value(file.Docs[0].Body); r.nodes <= maxNodes {
		return config{value}, nil
	}
	return config{}, errors.New("its aliases make it too large")
}

const maxNodes = 200_000

// yamlReader turns YAML into plain values. The library's own decoder would drop the tags by which MkDocs names Python's
// functions.
type yamlReader struct {
	anchors map[string]ast.Node
	nodes   int
}

// value keeps a tag under the key "!". Of !ENV [NAME, default] it takes the default.
func (r *yamlReader) value(node ast.Node) any {
	if r.nodes++; r.nodes > maxNodes {
		return nil
	}
	switch n := node.(type) {
	case *ast.MappingNode:
		var merged any
		mapping := map[string]any{}
		for _, pair := range n.Values {
			if pair.Key.IsMergeKey() {
				merged = r.value(pair.Value)
			} else {
				mapping[config{r.value(pair.Key)}.text()] = r.value(pair.Value)
			}
		}
		return overlay(merged, mapping)
	case *ast.SequenceNode:
		var list []any
		for _, value := range n.Values {
			list = append(list, r.value(value))
		}
		return list
	case *ast.AnchorNode:
		defer func() { r.anchors[n.Name.String()] = n.Value }()
		return r.value(n.Value)
	case *ast.AliasNode:
		return r.value(r.anchors[n.Value.String()])
	case *ast.TagNode:
		value := r.value(n.Value)
		if list, ok := value.([]any); ok && n.Start.Value == "!ENV" && len(list) > 1 {
			return list[len(list)-1]
		}
		return map[string]any{"!": n.Start.Value, "of": value}
	case *ast.LiteralNode:
		return n.Value.Value
	case ast.ScalarNode:
		return n.GetValue()
	}
	return nil
}

// overlay merges two mappings at every level. Any other value replaces the one beneath it.
func overlay(base, top any) any {
	under, isMapping := base.(map[string]any)
	over, ok := top.(map[string]any)
	if !isMapping || !ok {
		return top
	}
	merged := maps.Clone(under)
	for name, value := range over {
		merged[name] = overlay(under[name], value)
	}
	return merged
}

// frontMatterOf is empty for a file that has none, or one that cannot be read.
func frontMatterOf(path string) config {
	text, _ := readStart(path, 64<<10)
	matter := strings.TrimSpace(markup.FrontMatter(text))
	if matter == "" {
		return config{}
	}
	c, _ := parseConfig(matter[3:len(matter)-3], matter[0] == '+')
	return c
}

// code is the source of what runs in a build, such as hooks. It is not run, but searched for the names of pages and anchors.
type code string

func readCode(paths ...string) (all code) {
	for _, path := range paths {
		text, _ := readStart(path, maxConfig) // a file that is missing makes nothing
		all += code(text)
	}
	return all
}

// mentions reports whether the code has a name in quotes, or as a part of a path or URL.
func (c code) mentions(name string) bool {
	if name == "" || !strings.Contains(string(c), name) {
		return false
	}
	pattern, err := regexp.Compile("[\"'`/#]" + regexp.QuoteMeta(name) + "[\"'`/. }]")
	return err == nil && pattern.MatchString(string(c))
}

// mentionsRoute reports whether the code names the first or the last part of a route.
func (c code) mentionsRoute(route string) bool {
	parts := strings.Split(trimExt(routeKey(route)), "/")
	return c.mentions(parts[0]) || c.mentions(parts[len(parts)-1])
}
