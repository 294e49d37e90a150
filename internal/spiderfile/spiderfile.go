// Package spiderfile reads a spider from YAML. Every mistake that can be found
// without fetching is reported at once, with its line and column.
package spiderfile

import (
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/goccy/go-yaml/ast"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/engine"
	"github.com/dogged-crawler/dogged/internal/runner"
	"github.com/dogged-crawler/dogged/internal/textfile"
	"github.com/dogged-crawler/dogged/internal/weburl"
)

const maxSize = 1 << 20

// Load reads a spider file. Its errors are usage errors.
func Load(path string) (*runner.Spider, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, &crawl.UsageError{Err: err}
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, maxSize+1))
	switch {
	case err != nil:
		return nil, &crawl.UsageError{Err: err}
	case len(data) > maxSize:
		return nil, crawl.Usagef("%s is larger than 1 MiB, the limit for a spider file", path)
	}
	return parse(path, data)
}

// reader builds a spider as it walks the file.
type reader struct {
	tree
	spider runner.Spider
	args   []string
	labels []string
	pages  pages
}

func parse(name string, data []byte) (*runner.Spider, error) {
	r := &reader{tree: tree{name: name}, spider: runner.Spider{Version: "1", Args: map[string]string{}}, pages: pages{}}
	if root := r.parse(textfile.Decode(data)); root != nil {
		r.readSpider(root)
	}
	if err := r.err(); err != nil {
		return nil, &crawl.UsageError{Err: err}
	}
	r.spider.Handler = func(runner.Env) engine.Handler { return r.pages.handle }
	return &r.spider, nil
}

func (r *reader) readSpider(root ast.Node) {
	s := &r.spider
	for _, p := range r.pairs(root) { // these come first, wherever they stand, since the rest refers to them
		if p.name == "args" {
			r.readArgs(p.value)
		}
	}
	r.read(root, keys{
		"name": func(n ast.Node) {
			if name, ok := r.text(n); ok {
				s.Name = name
				r.check(n, runner.CheckName(name))
			}
		},
		"version": func(n ast.Node) { s.Version, _ = r.text(n) },
		"args":    func(ast.Node) {},
		"start": func(n ast.Node) {
			if s.Start = r.texts(n, r.template(checkStart)); len(r.list(n)) == 0 {
				r.report(n, "start has no URL; add one")
			}
		},
		"scope":         r.readScope,
		"ignore_params": func(n ast.Node) { s.IgnoreParams = r.texts(n, func(string) error { return nil }) },
		"options":       r.readOptions,
		"pages":         r.readPages,
	}, "name", "start", "pages")
}

func (r *reader) readArgs(n ast.Node) {
	for _, p := range r.pairs(n) {
		r.args = append(r.args, p.name)
		if p.value.Type() == ast.NullType {
			r.spider.Required = append(r.spider.Required, p.name)
		} else {
			r.spider.Args[p.name], _ = r.text(p.value)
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
	r.read(n, keys{
		"hosts":   func(n ast.Node) { scope.Hosts = r.texts(n, r.template(checkHost)) },
		"paths":   func(n ast.Node) { scope.Paths = r.texts(n, r.template(weburl.CheckPrefix)) },
		"exclude": func(n ast.Node) { scope.Exclude = r.texts(n, r.template(weburl.CheckURLGlob)) },
	})
}

func checkHost(glob string) error {
	_, err := weburl.ParseHostGlob(glob)
	return err
}
