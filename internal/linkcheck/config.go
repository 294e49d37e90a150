package linkcheck

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"strings"

	"github.com/goccy/go-yaml/ast"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/run"
	"github.com/dogged-crawler/dogged/internal/text/charset"
	"github.com/dogged-crawler/dogged/internal/text/yamltree"
)

// DefaultConfig is the file that is read if it is there and no other is named.
const DefaultConfig = "dogged-check.yaml"

const lycheeIgnore = ".lycheeignore"

// ReadConfig takes in a config file, and the .lycheeignore of the working folder.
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
		var web run.Options
		known := run.OptionKeys(t, &web, WebSettings, nil)
		known["inputs"] = func(n ast.Node) { o.Inputs = t.Texts(n, func(string) error { return nil }) }
		for _, s := range Settings {
			known[strings.ReplaceAll(s.Name, "-", "_")] = func(n ast.Node) { o.readSetting(t, s, n) }
		}
		t.Read(root, known)
		o.Web = web.Merge(o.Web)
	}
	return t.Err()
}

func (o *Options) readSetting(t *yamltree.Tree, s Setting, n ast.Node) {
	joined := func(n ast.Node) string { return strings.Join(t.Texts(n, func(string) error { return nil }), ",") }
	switch _, isMapping := t.Resolve(n).(*ast.MappingNode); {
	case isMapping && s.joint != "":
		for _, p := range t.Pairs(n) {
			t.Check(p.Key, s.Set(o, p.Name+s.joint+joined(p.Value)))
		}
	case s.adds:
		t.Texts(n, func(value string) error { return s.Set(o, value) })
	case s.Kind == "LIST":
		t.Check(n, s.Set(o, joined(n)))
	default:
		if value, ok := t.Text(n); ok {
			t.Check(n, s.Set(o, value))
		}
	}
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
