package spiderfile

import (
	"github.com/goccy/go-yaml/ast"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/extract"
	"github.com/dogged-crawler/dogged/internal/spider"
)

func (r *reader) readLogin(n ast.Node) {
	l := &spider.Login{Fields: map[string]string{}}
	r.Read(n, keys{
		"url":     r.textInto(&l.URL, r.allowArgs(checkStartURL)),
		"form":    func(n ast.Node) { l.Form = r.readSelector(n, extract.Compile) },
		"success": func(n ast.Node) { l.Success = r.readSelector(n, extract.Compile) },
		"fields": func(n ast.Node) {
			for _, p := range r.Pairs(n) {
				l.Fields[p.Name], _ = r.Text(p.Value)
				r.Check(p.Value, spider.CheckSecretReferences(l.Fields[p.Name], r.args))
			}
		},
		"expired": func(n ast.Node) {
			if all := r.readConditions(n, &l.Statuses); len(all) > 0 {
				l.Expired = func(page *crawl.Response) bool {
					isSitemap := page.Request.Label == crawl.SitemapLabel
					document := extract.New(page)
					defer document.Release()
					return !isSitemap && all.suiting(page).firstMatch(page, document) != nil
				}
			}
		},
	}, "url", "fields")
	r.spider.Login = l
}
