package spiderfile

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/goccy/go-yaml/ast"
	"github.com/tidwall/gjson"

	"github.com/dogged-crawler/dogged/internal/extract"
	"github.com/dogged-crawler/dogged/internal/extract/content"
	"github.com/dogged-crawler/dogged/internal/extract/convert"
	"github.com/dogged-crawler/dogged/internal/text/suggest"
)

// fieldReader reads the fields of items, of data and of pagination.
type fieldReader struct {
	templateReader
	inTable   bool     // the fields being read are those of a table's row
	fetchedAt ast.Node // the last fetched key of the page being read, or nil
}

// readFields reads a mapping of fields. compileBare compiles a selector that is written without a key such as css or json.
func (r *fieldReader) readFields(n ast.Node, compileBare compiler) []field {
	fields := []field{}
	for _, p := range r.Pairs(n) {
		// A reference to an earlier field is resolved here, and so is removed from those that checkReferences will see.
		before := len(r.references)
		f := r.readField(p.Name, p.Value, compileBare, nil)
		others := slices.DeleteFunc(r.references[before:], func(ref reference) bool {
			return slices.ContainsFunc(fields, func(earlier field) bool { return earlier.name == ref.name })
		})
		f.usesSiblings = before+len(others) < len(r.references)
		r.references, fields = r.references[:before+len(others)], append(fields, f)
	}
	return fields
}

// readReplacements reads a mapping from texts, or from regular expressions after "re:", to what replaces them.
func (r *fieldReader) readReplacements(n ast.Node) (all []replacement) {
	for _, p := range r.Pairs(n) {
		with, _ := r.Text(p.Value)
		source, isRegexp := strings.CutPrefix(p.Name, "re:")
		if !isRegexp {
			source, with = regexp.QuoteMeta(source), strings.ReplaceAll(with, "$", "$$")
		}
		pattern, err := regexp.Compile(source)
		if r.Check(p.Key, err); source == "" {
			r.Report(p.Key, "name the text to replace")
		}
		all = append(all, replacement{pattern, with})
	}
	return all
}

// readFetched reads the glob of a rule or field that selects from the JSON that a rendered page has fetched.
func (r *fieldReader) readFetched(glob *string) func(ast.Node) {
	return func(n ast.Node) {
		r.textInto(glob, checkGlob)(n)
		r.fetchedAt = n
	}
}

// readField reads a field in any of its forms: a selector, a template, a list of alternatives, or a mapping. extraKeys are
// accepted in the mapping besides a field's own keys.
func (r *fieldReader) readField(name string, n ast.Node, compileBare compiler, extraKeys keys) field {
	f := field{name: name}
	switch resolved := r.Resolve(n).(type) {
	case *ast.MappingNode:
		r.readFieldKeys(&f, n, compileBare, extraKeys)
	case *ast.SequenceNode:
		for _, entry := range resolved.Values {
			choice := r.readField(name, entry, compileBare, nil)
			f.alternatives = append(f.alternatives, choice)
			f.required = f.required || choice.required
			f.lenient = f.lenient || choice.lenient
		}
		if len(f.alternatives) == 0 {
			r.Report(n, "the list is empty; name the selectors to try in turn")
		}
	case *ast.StringNode:
		if strings.Contains(resolved.Value, "${") {
			f.template = gjson.ParseBytes(r.readJSON(nil, n))
			break
		}
		f.selectors = []*extract.Selector{r.readSelector(n, compileBare)}
	default:
		f.selectors = []*extract.Selector{r.readSelector(n, compileBare)}
	}
	return f
}

func (r *fieldReader) readFieldKeys(f *field, n ast.Node, compileBare compiler, extraKeys keys) {
	var fields ast.Node
	var hasJSONPath bool
	sources := 0
	known := keys{
		"value":    func(n ast.Node) { f.template, sources = gjson.ParseBytes(r.readJSON(nil, n)), sources+1 },
		"header":   func(n ast.Node) { f.header, _ = r.Text(n); sources++ },
		"page_url": func(n ast.Node) { f.pageURL, sources = r.readBool(n), sources+1 },
		"metadata": r.textInto(&f.metadata, func(name string) error {
			sources++
			return suggest.Check(name, extract.MetadataNames)
		}),
		"content": r.textInto((*string)(&f.content), func(name string) error { return suggest.Check(name, content.Formats) }),
		"without": func(n ast.Node) {
			for _, entry := range r.List(n) {
				f.without = append(f.without, r.readSelector(entry, extract.Compile))
			}
		},
		"status":  func(n ast.Node) { f.status, sources = r.readBool(n), sources+1 },
		"failure": func(n ast.Node) { f.failure, sources = r.readBool(n), sources+1 },
		"column": func(n ast.Node) {
			if f.column, _ = r.Text(n); !r.inTable {
				r.Report(n, "column is for the fields of an item that is a table's row; add table: SELECTOR to the item")
			}
		},
		"label":   r.textInto(&f.label, acceptAny),
		"fetched": r.readFetched(&f.fetched),
		"from": r.textInto(new(string), func(name string) error {
			f.fromPage = true
			return suggest.Check(name, []string{"page"})
		}),
		"replace": func(n ast.Node) { f.replacements = r.readReplacements(n) },
		"attr":    r.textInto(&f.attr, acceptAny),
		"regex":   r.regexInto(&f.regex),
		"type": r.textInto((*string)(&f.valueType), func(kind string) error {
			if known := typeNames(); !slices.Contains(known, kind) {
				return fmt.Errorf("there is no type %q; %s", kind, suggest.Hint(kind, known))
			}
			return nil
		}),
		"decimal_mark": r.textInto(&f.decimalMark, convert.CheckMark),
		"format":       r.textInto(&f.format, convert.CheckFormat),
		"fields":       func(n ast.Node) { fields = n },
		"list":         func(n ast.Node) { f.list = r.readBool(n) },
		"default":      func(n ast.Node) { f.defaultValue = r.readJSON(nil, n) },
		"required":     func(n ast.Node) { f.required = r.readBool(n) },
		"lenient":      func(n ast.Node) { f.lenient = r.readBool(n) },
	}
	for name, compile := range compilers {
		known[name] = func(n ast.Node) {
			sources++
			hasJSONPath = hasJSONPath || name == "json"
			for _, entry := range r.List(n) {
				f.selectors = append(f.selectors, r.readSelector(entry, compile))
			}
			if len(r.List(n)) == 0 {
				r.Text(n) // reports the missing value
			}
		}
	}
	maps.Copy(known, extraKeys)
	r.Read(n, known)
	if fields != nil {
		if f.fetched != "" {
			compileBare = extract.JSONPath
		} else if f.fromPage {
			compileBare = extract.Compile
		}
		if len(f.selectors) > 0 {
			compileBare = compilerWithin(f.selectors[0], compileBare)
		}
		f.fields = r.readFields(fields, compileBare)
	}
	if sources > 1 {
		r.Report(n, "there is already a selector; a field has one source, or is a list of fields to try in turn")
	} else {
		r.Check(n, f.check(hasJSONPath))
	}
}

// check returns an error if the field has settings that do not go together.
func (f *field) check(hasJSONPath bool) error {
	isObject, isTable := f.fields != nil, f.valueType == asTable || f.valueType == asPairs
	switch {
	case isObject && (f.valueType != "" || f.attr != "" || f.regex != nil):
		return errors.New("a field with fields is an object, and has no type, attr or regex")
	case f.content != "" && (isObject || f.valueType != "" || f.attr != "" || f.regex != nil):
		return errors.New("a field with content is a whole text, and has no type, attr, regex or fields")
	case f.replacements != nil && (isObject || f.content != "") ||
		isTable && (f.attr != "" || f.regex != nil || f.replacements != nil):
		return errors.New("attr, regex and replace are for a field that is one text")
	case f.without != nil && f.content == "":
		return errors.New("without is for content; add content: markdown or content: text")
	case f.decimalMark != "" && f.valueType != asDecimal && f.valueType != asInteger:
		return errors.New("decimal_mark is for a number; add type: decimal")
	case f.format != "" && f.valueType != asDate:
		return errors.New("format is for a date; add type: date")
	case f.list && f.valueType == asExists:
		return errors.New("a field of type exists is no list")
	case hasJSONPath && f.attr != "":
		return errors.New("JSON has no attributes; put the name in the path")
	}
	return nil
}
