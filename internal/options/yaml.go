package options

import (
	"fmt"
	"slices"
	"strings"

	"github.com/goccy/go-yaml/ast"

	"github.com/dogged-crawler/dogged/internal/fetch"
	"github.com/dogged-crawler/dogged/internal/text/yamltree"
	"github.com/dogged-crawler/dogged/internal/weburl"
)

// ReadYAML sets the setting from its value in a YAML file. Mistakes are reported to the tree.
func (s Setting[O]) ReadYAML(t *yamltree.Tree, o *O, n ast.Node) {
	set := func(value string) error { return s.Set(o, value) }
	joined := func(n ast.Node) string { return strings.Join(t.Texts(n, func(string) error { return nil }), ",") }
	switch _, isMapping := t.Resolve(n).(*ast.MappingNode); {
	case isMapping && s.PairSeparator != "":
		for _, p := range t.Pairs(n) {
			t.Check(p.Key, set(p.Name+s.PairSeparator+joined(p.Value)))
		}
	case s.Repeats:
		t.Texts(n, set)
	case s.Kind == List:
		t.Check(n, set(joined(n)))
	default:
		if value, ok := t.Text(n); ok {
			t.Check(n, set(value))
		}
	}
}

// YAMLKeys returns the keys by which a YAML file gives o: those of the settings, and headers and hosts.
// CheckReferences is called for each text that may have ${…} in it.
func YAMLKeys(t *yamltree.Tree, o *Options, settings []RunSetting, checkReferences func(string) error) yamltree.Keys {
	keys := settingKeys(t, o, settings, checkReferences)
	keys["hosts"] = func(n ast.Node) {
		perHost := slices.DeleteFunc(slices.Clone(settings), func(s RunSetting) bool { return !s.PerHost })
		o.Hosts = map[string]Host{}
		for _, p := range t.Pairs(n) {
			_, err := weburl.ParseHostGlob(p.Name)
			t.Check(p.Key, err)
			var given Options
			var auth string
			keys := settingKeys(t, &given, perHost, checkReferences)
			keys["auth"] = func(n ast.Node) {
				auth, _ = t.Text(n)
				t.Check(n, checkReferences(auth))
			}
			t.Read(p.Value, keys)
			host := given.ForHost()
			host.Auth = auth
			o.Hosts[p.Name] = host
		}
	}
	return keys
}

func settingKeys(t *yamltree.Tree, o *Options, settings []RunSetting, checkReferences func(string) error) yamltree.Keys {
	keys := yamltree.Keys{"headers": func(n ast.Node) {
		o.Headers = map[string]string{}
		for _, p := range t.Pairs(n) {
			value, _ := t.Text(p.Value)
			o.Headers[p.Name] = value
			t.Check(p.Key, fetch.CheckHeader(p.Name, value))
			t.Check(p.Value, checkReferences(value))
		}
	}}
	for _, s := range settings {
		set := s.Set
		s.Set = func(o *Options, value string) error {
			if err := set(o, value); err != nil {
				return fmt.Errorf("%s: %w", s.Key(), err)
			}
			return nil
		}
		keys[s.Key()] = func(n ast.Node) {
			if s.hasReferences {
				t.Texts(n, checkReferences)
			}
			s.ReadYAML(t, o, n)
		}
	}
	return keys
}
