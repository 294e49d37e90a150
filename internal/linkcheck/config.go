package linkcheck

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"strings"

	"github.com/goccy/go-yaml/ast"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/options"
	"github.com/dogged-crawler/dogged/internal/spider"
	"github.com/dogged-crawler/dogged/internal/text/charset"
	"github.com/dogged-crawler/dogged/internal/text/yamltree"
)

// DefaultConfig is the config file that is read, if it exists, when the user names no other.
const DefaultConfig = "dogged-check.yaml"

const lycheeIgnore = ".lycheeignore"

// ReadConfig applies the working folder's .lycheeignore and then the config file at path. An empty path means [DefaultConfig].
func (o *Options) ReadConfig(path string) error {
	if err := o.readLycheeIgnore(); err != nil {
		return err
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

func (o *Options) readLycheeIgnore() error {
	data, err := os.ReadFile(lycheeIgnore)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	for i, line := range strings.Split(charset.DecodeFile(data), "\n") {
		if line = strings.TrimSpace(line); line != "" && line[0] != '#' {
			if err := o.ignore.add(line); err != nil {
				return crawl.Usagef("%s:%d: %w", lycheeIgnore, i+1, err)
			}
		}
	}
	return nil
}
