package spiderfile

import (
	"github.com/goccy/go-yaml/ast"

	"github.com/dogged-crawler/dogged/internal/feed"
	"github.com/dogged-crawler/dogged/internal/options"
	"github.com/dogged-crawler/dogged/internal/spider"
)

func (r *reader) readOptions(n ast.Node) {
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
