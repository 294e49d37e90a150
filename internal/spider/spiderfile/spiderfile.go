// Package spiderfile compiles a spider from YAML. It reports together all the errors that can be found without fetching, each
// with its line and column.
//
// Five readers turn the YAML into rules. Each embeds the one before it, and adds the state that its own job needs:
//
//   - nodeReader reads plain values, selectors, conditions and browser steps.
//   - templateReader reads requests and other values with ${name} references.
//   - fieldReader reads fields and pagination.
//   - pageReader reads the rules of a page.
//   - spiderReader reads the top-level sections.
//
// The apply methods of the rules run them on a fetched page.
package spiderfile

import (
	"path/filepath"
	"strings"

	"github.com/goccy/go-yaml/ast"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/feed"
	"github.com/dogged-crawler/dogged/internal/fetch/browser"
	"github.com/dogged-crawler/dogged/internal/options"
	"github.com/dogged-crawler/dogged/internal/spider"
	"github.com/dogged-crawler/dogged/internal/text/yamltree"
	"github.com/dogged-crawler/dogged/internal/weburl"
)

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

// spiderReader reads the sections of a spider file into a spider.
type spiderReader struct {
	pageReader
	spider spider.Spider
	pages  rulesByLabel
	folder string // the folder that holds the spider file
}

func parse(name string, data []byte) (*spider.Spider, error) {
	r := &spiderReader{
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

func (r *spiderReader) readSpider(root ast.Node) {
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
	r.checkReferences(s.Seeds)
	if !r.hasDynamicFields { // otherwise feeds learn the fields from the items, as with a spider in Go
		s.Types = r.types
	}
}

func (r *spiderReader) readPages(n ast.Node) {
	s := &r.spider
	s.Render, s.Accepts, s.HandlesFailure = map[string]*browser.Page{}, map[string][]int{}, map[string]bool{}
	for _, p := range r.Pairs(n) {
		page := r.readPage(p)
		r.pages[p.Name] = page
		if page.render != nil {
			s.Render[p.Name] = page.render
		}
		if page.accepts != nil {
			s.Accepts[p.Name] = page.accepts
		}
		if page.failed != nil {
			s.HandlesFailure[p.Name] = true
		}
	}
}

func (r *spiderReader) readArgs(n ast.Node) {
	for _, p := range r.Pairs(n) {
		r.args = append(r.args, p.Name)
		if p.Value.Type() == ast.NullType {
			r.spider.Required = append(r.spider.Required, p.Name)
		} else {
			r.spider.Args[p.Name], _ = r.Text(p.Value)
		}
	}
}

func (r *spiderReader) readScope(n ast.Node) {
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

func (r *spiderReader) readOptions(n ast.Node) {
	o := &r.spider.Options
	known := options.YAMLKeys(&r.Tree, o, options.Settings, func(text string) error {
		return spider.CheckSecretReferences(text, r.args)
	})
	known["output"] = func(n ast.Node) {
		o.Output = r.Texts(n, r.allowArgs(func(text string) error {
			_, err := feed.Parse(text)
			return err
		}))
	}
	r.Read(n, known)
}
