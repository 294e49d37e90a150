package spiderfile

import (
	"github.com/goccy/go-yaml/ast"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/extract"
	"github.com/dogged-crawler/dogged/internal/spider"
)

func (r *spiderReader) readLogin(n ast.Node) {
	l, problemsBefore := &spider.Login{}, r.ProblemCount()
	r.Read(n, keys{
		"url":     r.textInto(&l.URL, r.allowArgs(checkStartURL)),
		"form":    func(n ast.Node) { l.Form = r.readSelector(n, extract.Compile) },
		"success": func(n ast.Node) { l.Success = r.readSelector(n, extract.Compile) },
		"fields":  func(n ast.Node) { l.Fields = r.readSecrets(n) },
		"steps":   func(n ast.Node) { l.Steps = r.readSteps(n, r.readSecret) },
		"expired": func(n ast.Node) {
			if all := r.readConditions(n, &l.Statuses); len(all) > 0 {
				l.Expired = func(page *crawl.Response) bool {
					isSitemap := page.Request.Label == crawl.SitemapLabel
					document := extract.New(page)
					defer document.Release()
					return !isSitemap && all.applicableTo(page).firstMatch(page, document) != nil
				}
			}
		},
	}, "url")
	if r.ProblemCount() == problemsBefore {
		r.Check(n, l.Check())
	}
	r.spider.Login = l
}
