package linkcheck

import (
	"cmp"
	"errors"
	"io/fs"
	"path/filepath"

	"github.com/goccy/go-yaml/ast"

	"github.com/dogged-crawler/dogged/internal/options"
	"github.com/dogged-crawler/dogged/internal/spider"
	"github.com/dogged-crawler/dogged/internal/text/yamltree"
)

// DefaultConfig is the config file that is read, if it exists, when the user names no other.
const DefaultConfig = "dogged-check.yaml"

// ReadConfig applies the working folder's .lycheeignore and then the config file at path. An empty path means lychee.toml and
// then [DefaultConfig], if they exist.
func (o *Options) ReadConfig(path string) error {
	if err := o.readLycheeIgnore(); err != nil {
		return err
	}
	if filepath.Ext(path) == ".toml" {
		return o.readLycheeConfig(path)
	} else if path == "" && isFile(lycheeConfig) {
		if err := o.readLycheeConfig(lycheeConfig); err != nil {
			return err
		}
	}
	data, err := yamltree.ReadFile(cmp.Or(path, DefaultConfig))
	if path == "" && errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	t := &yamltree.Tree{MayBeEmpty: true}
	if root := t.Parse(cmp.Or(path, DefaultConfig), data); root != nil {
		var web options.Options
		checkSecrets := func(text string) error { return spider.CheckSecretReferences(text, nil) }
		known := options.YAMLKeys(t, &web, WebSettings, checkSecrets)
		known["inputs"] = func(n ast.Node) { o.Inputs = t.Texts(n, func(string) error { return nil }) }
		for _, s := range Settings {
			known[s.Key()] = func(n ast.Node) { s.ReadYAML(t, o, n) }
		}
		t.Read(root, known)
		o.Web = web.Merge(o.Web)
	}
	return t.Err()
}
