package run

import (
	"cmp"
	"slices"

	"github.com/goccy/go-yaml/ast"

	"github.com/dogged-crawler/dogged/internal/fetch"
	"github.com/dogged-crawler/dogged/internal/text/yamltree"
	"github.com/dogged-crawler/dogged/internal/weburl"
)

// OptionKeys returns the keys by which a YAML file gives the settings, headers and hosts. Args are those that it may refer to.
func OptionKeys(t *yamltree.Tree, o *Options, settings []Setting, args []string) yamltree.Keys {
	known := settingKeys(t, o, settings, args)
	known["hosts"] = func(n ast.Node) {
		o.Hosts = map[string]HostOptions{}
		for _, p := range t.Pairs(n) {
			_, err := weburl.ParseHostGlob(p.Name)
			t.Check(p.Key, err)
			var given Options
			var auth string
			known := settingKeys(t, &given,
				slices.DeleteFunc(slices.Clone(settings), func(s Setting) bool { return !s.PerHost() }), args)
			known["auth"] = func(n ast.Node) {
				auth, _ = t.Text(n)
				t.Check(n, CheckReferences(auth, args, true))
			}
			t.Read(p.Value, known)
			host := given.ForHost()
			host.Auth = auth
			o.Hosts[p.Name] = host
		}
	}
	return known
}

func settingKeys(t *yamltree.Tree, o *Options, settings []Setting, args []string) yamltree.Keys {
	known := yamltree.Keys{"headers": func(n ast.Node) {
		o.Headers = map[string]string{}
		for _, p := range t.Pairs(n) {
			value, _ := t.Text(p.Value)
			o.Headers[p.Name] = value
			t.Check(p.Key, fetch.CheckHeader(p.Name, value))
			t.Check(p.Value, CheckReferences(value, args, true))
		}
	}}
	for _, s := range settings {
		known[s.Key()] = func(n ast.Node) {
			if s.adds {
				t.Texts(n, func(value string) error { return cmp.Or(CheckReferences(value, args, true), s.Set(o, value)) })
			} else if value, ok := t.Text(n); ok {
				if err := s.Set(o, value); err != nil {
					t.Report(n, "%s: %v", s.Key(), err)
				}
			}
		}
	}
	return known
}
