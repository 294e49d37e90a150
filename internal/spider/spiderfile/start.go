package spiderfile

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/goccy/go-yaml/ast"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/spider/seed"
	"github.com/dogged-crawler/dogged/internal/weburl"
)

func (r *spiderReader) readStart(n ast.Node) {
	for _, entry := range r.List(n) {
		var s seed.Source
		if r.isShorthand(entry) {
			r.textInto(&s.Request.URL, r.allowArgs(checkStartURL))(entry)
		} else {
			s = r.readSeed(entry)
		}
		if s.Request.Label == "" && len(r.labels) > 0 && !slices.Contains(r.labels, crawl.StartLabel) {
			r.Report(entry,
				"no page is labelled %q, which is where start URLs arrive; add one, rename one, or name one here with as",
				crawl.StartLabel)
		}
		r.spider.Seeds = append(r.spider.Seeds, s)
	}
	if len(r.List(n)) == 0 {
		r.Report(n, "start has no URL; add one")
	}
}

func checkStartURL(text string) error {
	if _, _, err := weburl.Parse(text); err != nil {
		return fmt.Errorf("bad start URL: %w", err)
	}
	return nil
}

func checkSince(text string) error {
	_, err := seed.ParseSince(text, time.Now())
	return err
}

func (r *spiderReader) readSeed(n ast.Node) (s seed.Source) {
	var keyAt ast.Node
	problemsBefore := r.ProblemCount()
	r.Read(n, r.withRequest(&s.Request, &s.Filter, &keyAt, keys{
		"sitemap": r.textInto(&s.Sitemap, r.allowArgs(checkStartURL)),
		"since":   r.textInto(&s.Since, r.allowArgs(checkSince)),
		"file":    r.textInto(&s.File, r.allowArgs(acceptAny)),
		"column":  r.textInto(&s.Column, r.allowArgs(acceptAny)),
		"range":   r.textInto(&s.Range, r.allowArgs(acceptAny)),
		"as":      func(n ast.Node) { s.Request.Label = r.readLabel(n) },
		"data": func(n ast.Node) {
			r.declareData(n)
			if !r.isShorthand(n) {
				s.Data = r.readJSON(nil, n)
			}
		},
	}))
	if s.Sitemap+s.File+s.Range != "" {
		r.checkKeyVaries(keyAt, s.Request.Key)
	}
	if r.ProblemCount() == problemsBefore {
		r.Check(n, s.Check())
	}
	if s.Range != "" {
		r.dataNames = append(r.dataNames, "n")
	}
	// A relative path is relative to the spider file. A path that starts with an argument is left as the user typed it.
	if s.File != "" && !filepath.IsAbs(s.File) && !strings.HasPrefix(s.File, "${") {
		s.File = filepath.Join(r.folder, s.File)
	}
	return s
}
