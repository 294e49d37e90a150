// Package spiderfile reads a spider from YAML. Every mistake that can be found
// without fetching is reported at once, with its line and column.
package spiderfile

import (
	"fmt"
	"strings"

	"github.com/goccy/go-yaml/ast"

	"github.com/dogged-crawler/dogged/internal/engine"
	"github.com/dogged-crawler/dogged/internal/runner"
	"github.com/dogged-crawler/dogged/internal/weburl"
	"github.com/dogged-crawler/dogged/internal/yamltree"
)

type keys = yamltree.Keys

// Load reads a spider file. Its errors are usage errors.
func Load(path string) (*runner.Spider, error) {
	data, err := yamltree.ReadFile(path)
	if err != nil {
		return nil, err
	}
	return parse(path, data)
}

// reader builds a spider as it walks the file.
type reader struct {
	yamltree.Tree
	spider runner.Spider
	args   []string
	labels []string
	pages  pages
}

func parse(name string, data []byte) (*runner.Spider, error) {
	r := &reader{spider: runner.Spider{Version: "1", Args: map[string]string{}}, pages: pages{}}
	if root := r.Parse(name, data); root != nil {
		r.readSpider(root)
	}
	if err := r.Err(); err != nil {
		return nil, err
	}
	r.spider.Labels, r.spider.Definition = r.labels, r.Content()
	r.spider.Handler = func(runner.Env) engine.Handler { return r.pages.handle }
	return &r.spider, nil
}

func (r *reader) readSpider(root ast.Node) {
	s := &r.spider
	var expect ast.Node
	for _, p := range r.Pairs(root) { // these come first, wherever they stand, since the rest refers to them
		if p.Name == "args" {
			r.readArgs(p.Value)
		}
	}
	r.Read(root, keys{
		"name": func(n ast.Node) {
			if name, ok := r.Text(n); ok {
				s.Name = name
				r.Check(n, runner.CheckName(name))
			}
		},
		"version": func(n ast.Node) { s.Version, _ = r.Text(n) },
		"args":    func(ast.Node) {},
		"start": func(n ast.Node) {
			if s.Start = r.Texts(n, r.template(checkStart)); len(r.List(n)) == 0 {
				r.Report(n, "start has no URL; add one")
			}
		},
		"scope":         r.readScope,
		"ignore_params": func(n ast.Node) { s.IgnoreParams = r.Texts(n, func(string) error { return nil }) },
		"options":       r.readOptions,
		"pages":         r.readPages,
		"expect":        func(n ast.Node) { expect = n },
	}, "name", "start", "pages")
	r.readExpect(expect) // last, as it refers to the pages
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

// template checks a text that may refer to arguments. If it does, the rest has
// to wait until they are known.
func (r *reader) template(check func(string) error) func(string) error {
	return func(text string) error {
		if strings.Contains(text, "${") {
			return runner.CheckReferences(text, r.args, false)
		}
		return check(text)
	}
}

func checkStart(text string) error {
	if _, _, err := weburl.Parse(text); err != nil {
		return fmt.Errorf("bad start URL: %w", err)
	}
	return nil
}

func (r *reader) readScope(n ast.Node) {
	scope := &r.spider.Scope
	r.Read(n, keys{
		"hosts":   func(n ast.Node) { scope.Hosts = r.Texts(n, r.template(checkHost)) },
		"paths":   func(n ast.Node) { scope.Paths = r.Texts(n, r.template(weburl.CheckPrefix)) },
		"exclude": func(n ast.Node) { scope.Exclude = r.Texts(n, r.template(weburl.CheckURLGlob)) },
	})
}

func checkHost(glob string) error {
	_, err := weburl.ParseHostGlob(glob)
	return err
}
