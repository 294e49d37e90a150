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

func (r *reader) readStart(n ast.Node) {
	for _, entry := range r.List(n) {
		var s seed.Source
		if r.isShort(entry) {
			r.into(&s.Request.URL, r.template(checkStart))(entry)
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

func checkStart(text string) error {
	if _, _, err := weburl.Parse(text); err != nil {
		return fmt.Errorf("bad start URL: %w", err)
	}
	return nil
}

func checkSince(text string) error {
	_, err := seed.ParseSince(text, time.Now())
	return err
}

func (r *reader) readSeed(n ast.Node) (s seed.Source) {
	before := r.ProblemCount()
	r.Read(n, r.withRequest(&s.Request, &s.Filter, keys{
		"sitemap": r.into(&s.Sitemap, r.template(checkStart)),
		"since":   r.into(&s.Since, r.template(checkSince)),
		"file":    r.into(&s.File, r.template(anything)),
		"column":  r.into(&s.Column, r.template(anything)),
		"range":   r.into(&s.Range, r.template(anything)),
		"as":      func(n ast.Node) { s.Request.Label = r.readLabel(n) },
		"data": func(n ast.Node) {
			r.declareData(n)
			if !r.isShort(n) {
				s.Data = r.readJSON(nil, n)
			}
		},
	}))
	if r.ProblemCount() == before {
		r.Check(n, s.Check())
	}
	if s.Range != "" {
		r.data = append(r.data, "n")
	}
	// A path that the file spells out travels with it, and one from an argument is as it was typed.
	if s.File != "" && !filepath.IsAbs(s.File) && !strings.HasPrefix(s.File, "${") {
		s.File = filepath.Join(r.folder, s.File)
	}
	return s
}
