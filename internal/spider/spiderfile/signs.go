package spiderfile

import (
	"bytes"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/goccy/go-yaml/ast"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/extract"
	"github.com/dogged-crawler/dogged/internal/text/yamltree"
	"github.com/dogged-crawler/dogged/internal/weburl"
)

// sign shows that a page is not the one that was asked for. All that it sets must hold.
type sign struct {
	present, missing *extract.Selector
	text, url        string
}

func (s *sign) String() string {
	var parts []string
	if s.present != nil {
		parts = append(parts, "the page has "+s.present.String())
	}
	if s.missing != nil {
		parts = append(parts, "the page has no "+s.missing.String())
	}
	if s.text != "" {
		parts = append(parts, "it says "+strconv.Quote(s.text))
	}
	if s.url != "" {
		parts = append(parts, "its URL matches "+s.url)
	}
	return strings.Join(parts, " and ")
}

type signs []*sign

// shownBy returns the first sign that a page shows, or nil.
func (all signs) shownBy(page *crawl.Response, d *extract.Document) *sign {
	for _, s := range all {
		if (s.url == "" || weburl.MatchURL(s.url, weburl.URL(page.URL))) && bytes.Contains(d.Text(), []byte(s.text)) &&
			(s.present == nil || s.present.Matches(d.Root())) && (s.missing == nil || !s.missing.Matches(d.Root())) {
			return s
		}
	}
	return nil
}

// readSigns takes statuses too, if there is somewhere to put them.
func (r *reader) readSigns(n ast.Node, statuses *[]int) (all signs) {
	for _, entry := range r.List(n) {
		s, before := &sign{}, r.ProblemCount()
		known := r.withSelector(&s.present, keys{
			"missing": func(n ast.Node) { s.missing = r.readSelector(n, extract.Compile) },
			"text":    func(n ast.Node) { s.text, _ = r.Text(n) },
			"url":     r.into(&s.url, checkGlob),
		})
		hasStatus := false
		if statuses != nil {
			known["status"] = func(n ast.Node) {
				for _, code := range r.List(n) {
					*statuses = append(*statuses, yamltree.Value(&r.Tree, code, parseRefusal))
					hasStatus = true
				}
			}
		}
		if r.isShort(entry) {
			s.present = r.readSelector(entry, extract.Compile)
		} else {
			r.Read(entry, known)
		}
		switch isEmpty := *s == (sign{}); {
		case r.ProblemCount() > before:
		case hasStatus && !isEmpty:
			r.Report(entry, "a status is a sign by itself; make it an entry of its own")
		case isEmpty && !hasStatus:
			r.Report(entry, "this sign says nothing; add css, xpath, json, missing, text or url")
		case !isEmpty:
			all = append(all, s)
		}
	}
	return all
}

func parseRefusal(text string) (int, error) {
	code, err := strconv.Atoi(text)
	if err != nil || code < 400 || code > 499 || slices.Contains([]int{407, 429}, code) {
		return 0, errors.New("want a status such as 403")
	}
	return code, nil
}
