package spiderfile

import (
	"encoding/json"
	"net/url"
	"slices"
	"strings"

	"github.com/goccy/go-yaml/ast"

	"github.com/dogged-crawler/dogged/internal/spider"
	"github.com/dogged-crawler/dogged/internal/spider/seed"
	"github.com/dogged-crawler/dogged/internal/spider/template"
	"github.com/dogged-crawler/dogged/internal/text/rawjson"
	"github.com/dogged-crawler/dogged/internal/text/suggest"
)

// templateReader reads the values that may contain ${name} references, and checks that every name is defined.
type templateReader struct {
	nodeReader
	args []string

	// A ${name} may refer to data that any rule or seed defines, even a later one. So references and the names of data are
	// collected here, and compared once the whole file has been read.
	references []reference
	dataNames  []string
}

type reference struct {
	at   ast.Node
	name string
}

// readTemplate reads a text that may refer to arguments and data, and saves its references for checkReferences.
func (r *templateReader) readTemplate(n ast.Node) string {
	text, _ := r.Text(n)
	for _, name := range template.Names(text) {
		r.references = append(r.references, reference{n, name})
	}
	return text
}

// readJSON appends a YAML value to out as JSON. Its strings may refer to arguments and data.
func (r *templateReader) readJSON(out []byte, n ast.Node) []byte {
	// Each element is appended with a leading comma. enclose overwrites the first comma with the opening bracket.
	enclose := func(start int, open, end byte) []byte {
		if len(out) == start {
			out = append(out, 0)
		}
		out[start] = open
		return append(out, end)
	}
	switch start, value := len(out), r.Resolve(n); value.(type) {
	case nil, *ast.NullNode:
		return append(out, "null"...)
	case *ast.MappingNode:
		for _, p := range r.Pairs(value) {
			out = r.readJSON(append(rawjson.AppendString(append(out, ','), p.Name), ':'), p.Value)
		}
		return enclose(start, '{', '}')
	case *ast.SequenceNode:
		for _, entry := range r.List(value) {
			out = r.readJSON(append(out, ','), entry)
		}
		return enclose(start, '[', ']')
	case *ast.IntegerNode, *ast.FloatNode, *ast.BoolNode:
		if text := strings.ToLower(value.GetToken().Value); json.Valid([]byte(text)) { // 007 is not JSON, and stays text
			return append(out, text...)
		}
	}
	return rawjson.AppendString(out, r.readTemplate(n))
}

func (r *templateReader) readFormValues(n ast.Node) url.Values {
	values := url.Values{}
	for _, p := range r.Pairs(n) {
		values[p.Name] = nil
		for _, value := range r.List(p.Value) {
			values.Add(p.Name, r.readTemplate(value))
		}
	}
	return values
}

// readSecret reads a text that may refer to arguments and to the environment.
func (r *templateReader) readSecret(n ast.Node) string {
	text, _ := r.Text(n)
	r.Check(n, spider.CheckSecretReferences(text, r.args))
	return text
}

func (r *templateReader) readSecrets(n ast.Node) map[string]string {
	all := map[string]string{}
	for _, p := range r.Pairs(n) {
		all[p.Name] = r.readSecret(p.Value)
	}
	return all
}

// allowArgs wraps check so that the text may refer to arguments. For a text that does, only the references are checked,
// because the arguments have no values yet.
func (r *templateReader) allowArgs(check func(string) error) func(string) error {
	return func(text string) error {
		if strings.Contains(text, "${") {
			return spider.CheckReferences(text, r.args)
		}
		return check(text)
	}
}

// declareData records the names in a data mapping, so that templates may refer to them.
func (r *templateReader) declareData(n ast.Node) {
	for _, p := range r.Pairs(n) {
		r.dataNames = append(r.dataNames, p.Name)
		if slices.Contains(r.args, p.Name) {
			r.Report(p.Key, "%s is the name of an argument too; give one of them another", p.Name)
		}
	}
}

// checkReferences reports each ${name} that is a secret, or is neither an argument nor data. An unknown name may also be a
// column of a seed file: with one file it becomes a required column, and with several it is not checked.
func (r *templateReader) checkReferences(seeds []seed.Source) {
	known := slices.Concat(r.args, r.dataNames)
	var files []*seed.Source // a file's columns are not known until it is opened
	for i, s := range seeds {
		if s.File != "" {
			files = append(files, &seeds[i])
		}
	}
	for _, ref := range r.references {
		switch _, isSecret := template.SecretVariable(ref.name); {
		case isSecret:
			r.Check(ref.at, spider.CheckReferences("${"+ref.name+"}", nil))
		case slices.Contains(known, ref.name):
		case len(files) == 1:
			files[0].Columns = append(files[0].Columns, ref.name)
		case len(files) == 0:
			r.Report(ref.at, "${%s} is not one of the spider's args, nor data that a rule gives; %s",
				ref.name, suggest.Hint(ref.name, known))
		}
	}
}
