package spiderfile

import (
	"strings"

	"github.com/goccy/go-yaml/ast"

	"github.com/dogged-crawler/dogged/internal/feed"
	"github.com/dogged-crawler/dogged/internal/fetch"
	"github.com/dogged-crawler/dogged/internal/runner"
)

func (r *reader) readOptions(n ast.Node) {
	o := &r.spider.Options
	known := keys{
		"headers": func(n ast.Node) { o.Headers = r.readHeaders(n) },
		"hosts":   r.readHosts,
		"output": func(n ast.Node) {
			o.Output = r.Texts(n, r.template(func(text string) error {
				_, err := feed.Parse(text)
				return err
			}))
		},
	}
	for _, setting := range runner.Settings {
		known[keyOf(setting)] = r.settingReader(setting, o)
	}
	r.Read(n, known)
}

func keyOf(s runner.Setting) string { return strings.ReplaceAll(s.Name, "-", "_") }

func (r *reader) settingReader(s runner.Setting, o *runner.Options) func(ast.Node) {
	return func(n ast.Node) {
		if value, ok := r.Text(n); ok {
			if err := s.Set(o, value); err != nil {
				r.Report(n, "%s: %v", keyOf(s), err)
			}
		}
	}
}

func (r *reader) readHosts(n ast.Node) {
	hosts := map[string]runner.HostOptions{}
	for _, p := range r.Pairs(n) {
		r.Check(p.Key, checkHost(p.Name))
		var o runner.Options
		known := keys{"headers": func(n ast.Node) { o.Headers = r.readHeaders(n) }}
		for _, setting := range runner.Settings {
			if setting.PerHost() {
				known[keyOf(setting)] = r.settingReader(setting, &o)
			}
		}
		r.Read(p.Value, known)
		hosts[p.Name] = runner.HostOptions{PerHost: o.PerHost, Delay: o.Delay, Headers: o.Headers}
	}
	r.spider.Options.Hosts = hosts
}

func (r *reader) readHeaders(n ast.Node) map[string]string {
	headers := map[string]string{}
	for _, p := range r.Pairs(n) {
		headers[p.Name], _ = r.Text(p.Value)
		r.Check(p.Key, fetch.CheckHeader(p.Name, headers[p.Name]))
		r.Check(p.Value, runner.CheckReferences(headers[p.Name], r.args, true))
	}
	return headers
}
