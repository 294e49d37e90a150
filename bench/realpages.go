package main

import (
	"errors"
	"flag"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
)

var pagesFolder = flag.String("pages", "", "a `folder` of pages, with an index.html that links to each as a.page, for real")

// fieldsSpider takes five fields from each page. The selectors are left to fill in.
const fieldsSpider = `name: fields
start: %sindex.html
pages:
  start:
    follow: {css: a.page, as: page}
  page:
    items:
      type: page
      fields: {title: %s, h1: %s, description: %s, headings: %s, links: %s}
`

// realPages takes the same fields from saved pages of many sites with CSS, with XPath and with a Go handler. It also takes their
// main content as Markdown.
func realPages(w *workspace) error {
	folder, err := filepath.Abs(*pagesFolder)
	if err != nil || !exists(filepath.Join(folder, "index.html")) {
		return errors.New("give -pages a folder that has an index.html; docs/performance.md says how to make one")
	}
	paths, _ := filepath.Glob(filepath.Join(folder, "*.html"))
	for i, path := range paths {
		paths[i] = filepath.Base(path)
	}
	url, stop, err := w.site("-dir", folder)
	if err != nil {
		return err
	}
	defer stop()
	if err := errors.Join(
		w.write("css.yaml", fmt.Sprintf(fieldsSpider, url, "title", "h1", `{css: 'meta[name="description"]', attr: content}`,
			"{css: h2, list: true}", `{css: "a[href]", attr: href, list: true}`)),
		w.write("xpath.yaml", fmt.Sprintf(fieldsSpider, url, "//title", "//h1", `'//meta[@name="description"]/@content'`,
			"{xpath: //h2, list: true}", "{xpath: //a/@href, list: true}")),
	); err != nil {
		return err
	}
	all := []crawler{
		{name: "dogged", command: crawlCommand("dogged", "css.yaml")},
		{name: "dogged, XPath", command: crawlCommand("dogged", "xpath.yaml")},
		{name: "dogged, Go", command: crawlCommand("fieldspider", "-a", "url="+url+"index.html")},
		{
			name: "dogged, Markdown", hasOwnFields: true,
			command: crawlCommand("dogged", url+"index.html", "--max-depth", "1", "--content", "markdown"),
		},
		// Colly takes the content of <noscript> for text, and a heading's styles and scripts for part of the heading.
		{name: "colly", mayDiffer: 0.2, command: []string{"colly", url + "index.html", "", "out.jsonl", *concurrency, "fields"}},
	}
	return w.compareCrawlers(url, all, paths, func() (map[string]string, error) {
		return w.readOutput(func(r outputItem) (string, string) {
			values := slices.Concat([]string{r.Title, r.H1, r.Description}, r.Headings, r.Links)
			return r.PageURL + r.URL, strings.Join(strings.Fields(strings.Join(values, "|")), "")
		})
	})
}
