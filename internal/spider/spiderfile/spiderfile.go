// Package spiderfile compiles a spider from YAML. It reports together all the errors that can be found without fetching, each
// with its line and column.
//
// The methods of reader, named readX, turn the YAML into rules. The apply methods of the rules run them on a fetched page.
package spiderfile

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/goccy/go-yaml/ast"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/spider"
	"github.com/dogged-crawler/dogged/internal/spider/seed"
	"github.com/dogged-crawler/dogged/internal/spider/template"
	"github.com/dogged-crawler/dogged/internal/text/suggest"
	"github.com/dogged-crawler/dogged/internal/text/yamltree"
	"github.com/dogged-crawler/dogged/internal/weburl"
)

type keys = yamltree.Keys

// IsFile reports whether name has the extension of a spider file.
func IsFile(name string) bool {
	ext := strings.ToLower(filepath.Ext(name))
	return ext == ".yaml" || ext == ".yml"
}

// Load reads a spider file. Its errors are usage errors.
func Load(path string) (*spider.Spider, error) {
	data, err := yamltree.ReadFile(path)
	if err != nil {
		return nil, crawl.AsUsage(err)
	}
	return parse(path, data)
}

// reader builds a spider as it walks the file.
type reader struct {
	yamltree.Tree
	spider spider.Spider
	args   []string
	labels []string
	pages  rulesByLabel
	folder string // the folder that holds the spider file

	// A ${name} may refer to data that any rule or seed defines, even a later one. So references and the names of data are
	// collected here, and compared once the whole file has been read.
	references []reference
	dataNames  []string

	// What the rule or page being read has had so far.
	keyAt, fetchedAt ast.Node
	inTable          bool
	// pagesNameFields means that some item takes the names of its fields from a table or from labels.
	pagesNameFields bool
}

type reference struct {
	at   ast.Node
	name string
}

func parse(name string, data []byte) (*spider.Spider, error) {
	r := &reader{
		spider: spider.Spider{Version: "1", Args: map[string]string{}}, pages: rulesByLabel{}, folder: filepath.Dir(name),
	}
	if root := r.Parse(name, data); root != nil {
		r.readSpider(root)
	}
	if err := r.Err(); err != nil {
		return nil, crawl.AsUsage(err)
	}
	r.spider.Labels, r.spider.Definition = r.labels, r.Content()
	r.spider.Handler, r.spider.TextOnly, r.spider.KeepsNoBody = r.pages.handler, true, true
	return &r.spider, nil
}

func (r *reader) readSpider(root ast.Node) {
	s := &r.spider
	var expect ast.Node
	var retryIf conditions
	for _, p := range r.Pairs(root) { // read arguments and labels first, because the other sections refer to them
		switch p.Name {
		case "args":
			r.readArgs(p.Value)
		case "pages":
			for _, page := range r.Pairs(p.Value) {
				r.labels = append(r.labels, page.Name)
			}
		}
	}
	r.Read(root, keys{
		"name":          r.textInto(&s.Name, crawl.CheckName),
		"version":       func(n ast.Node) { s.Version, _ = r.Text(n) },
		"args":          func(ast.Node) {},
		"start":         r.readStart,
		"login":         r.readLogin,
		"retry_if":      func(n ast.Node) { retryIf = r.readConditions(n, nil) },
		"scope":         r.readScope,
		"ignore_params": func(n ast.Node) { s.IgnoreParams = r.Texts(n, acceptAny) },
		"options":       r.readOptions,
		"cookies":       func(n ast.Node) { s.Cookies = r.readSecrets(n) },
		"local_storage": func(n ast.Node) { s.LocalStorage = r.readSecrets(n) },
		"pages":         r.readPages,
		"expect":        func(n ast.Node) { expect = n },
	}, "name", "start", "pages")
	r.readExpect(expect) // read last, because it refers to the pages
	for _, page := range r.pages {
		page.retryIf = append(page.retryIf, retryIf...)
	}
	r.checkReferences()
	if r.pagesNameFields { // then feeds learn them from the items, as with a spider in Go
		s.Types = nil
	}
}

// recordReferences saves each ${name} in text for checkReferences, and returns text.
func (r *reader) recordReferences(at ast.Node, text string) string {
	for _, name := range template.Names(text) {
		r.references = append(r.references, reference{at, name})
	}
	return text
}

func (r *reader) readTemplate(n ast.Node) string {
	text, _ := r.Text(n)
	return r.recordReferences(n, text)
}

// checkReferences reports each ${name} that is a secret, or is neither an argument nor data. An unknown name may also be a
// column of a seed file: with one file it becomes a required column, and with several it is not checked.
func (r *reader) checkReferences() {
	known := slices.Concat(r.args, r.dataNames)
	var files []*seed.Source // a file's columns are not known until it is opened
	for i, s := range r.spider.Seeds {
		if s.File != "" {
			files = append(files, &r.spider.Seeds[i])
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

func (r *reader) readArgs(n ast.Node) {
	for _, p := range r.Pairs(n) {
		r.args = append(r.args, p.Name)
		if p.Value.Type() == ast.NullType {
			r.spider.Required = append(r.spider.Required, p.Name)
		} else {
			r.spider.Args[p.Name], _ = r.Text(p.Value)
		}
	}
}

// textInto returns a key handler that stores a text in *to, and reports any error that check finds in it.
func (r *reader) textInto(to *string, check func(string) error) func(ast.Node) {
	return func(n ast.Node) {
		if text, ok := r.Text(n); ok {
			*to = text
			r.Check(n, check(text))
		}
	}
}

func acceptAny(string) error { return nil }

// allowArgs wraps check so that the text may refer to arguments. For a text that does, only the references are checked,
// because the arguments have no values yet.
func (r *reader) allowArgs(check func(string) error) func(string) error {
	return func(text string) error {
		if strings.Contains(text, "${") {
			return spider.CheckReferences(text, r.args)
		}
		return check(text)
	}
}

func (r *reader) readScope(n ast.Node) {
	scope := &r.spider.Scope
	r.Read(n, keys{
		"hosts":   func(n ast.Node) { scope.Hosts = r.Texts(n, r.allowArgs(checkHost)) },
		"paths":   func(n ast.Node) { scope.Paths = r.Texts(n, r.allowArgs(weburl.CheckPrefix)) },
		"exclude": func(n ast.Node) { scope.Exclude = r.Texts(n, r.allowArgs(weburl.CheckURLGlob)) },
	})
}

func checkHost(glob string) error {
	_, err := weburl.ParseHostGlob(glob)
	return err
}
