package generator

import (
	"cmp"
	"context"
	"maps"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/dogged-crawler/dogged/internal/linkcheck/markup"
	"github.com/dogged-crawler/dogged/internal/weburl"
)

// mdBook has the rules of mdBook. A chapter is published where its source is, with .html in place of .md.
type mdBook struct {
	*Site
	src string
	// hasPreprocessors says that the book runs programs of its own.
	hasPreprocessors bool
}

func openMdBook(s *Site) (rules, error) {
	c, err := readConfig(s.Config)
	m := &mdBook{Site: s, src: s.rootOr(cmp.Or(c.get("book", "src").text(), "src"))}
	for name := range c.get("preprocessor").entries() {
		m.hasPreprocessors = m.hasPreprocessors || name != "links" && name != "index"
	}
	html := c.get("output", "html")
	s.roots, s.statics = []string{m.src}, []mount{{"/", m.src}}
	s.templates = []string{s.in(cmp.Or(html.get("theme").text(), "theme"))}
	s.setAddress(html.get("site-url").text())
	others := slices.Concat(
		[]string{"index.html", "print.html", "toc.html", "404.html"},
		slices.Collect(maps.Keys(html.get("redirect").entries())),
		html.get("additional-css").texts(),
		html.get("additional-js").texts(),
	)
	chapters := sync.OnceValue(m.chapters)
	s.setRoutes(func(path string) []string {
		if chapters() != nil && !chapters()[path] {
			return nil
		}
		return []string{m.routeOf(path)}
	}, others...)
	return m, err
}

// chapters returns the files that SUMMARY.md lists, which are the only ones that are built. It returns nil if it cannot tell.
func (m *mdBook) chapters() map[string]bool {
	text, err := readStart(filepath.Join(m.src, "SUMMARY.md"), maxConfig)
	summary, scanErr := markup.Scan(context.Background(), markup.Markdown, text)
	if err != nil || scanErr != nil || len(summary.Links) == 0 {
		return nil
	}
	chapters := map[string]bool{}
	for _, link := range summary.Links {
		chapters[filepath.Join(m.src, weburl.Unescape(link.Ref))] = true
	}
	return chapters
}

func (m *mdBook) formatOf(path string) markup.Format { return markdownOnly(path) }

func (m *mdBook) routeOf(file string) string {
	name, _ := within(m.src, trimExt(file))
	if folder, base := path.Split("/" + name); strings.EqualFold(base, "README") {
		return folder + "index.html"
	}
	return "/" + name + ".html"
}

var mdBookInclude = regexp.MustCompile(`\\?\{\{\s*#(include|rustdoc_include|playground)\s+(([^\s:}]+)(?::([^\s:}]*)(:[^\s}]*)?)?)[^}]*\}\}`)

func (m *mdBook) includes(_ *Page, file, text string) (all []include) {
	prose := markup.Prose(text)
	for _, at := range mdBookInclude.FindAllStringSubmatchIndex(text, -1) {
		groups := markup.Groups(text, at)
		if groups[0][0] == '\\' {
			continue
		}
		inc := include{
			start: at[0], end: at[1], ref: groups[2], paths: []string{filepath.Join(filepath.Dir(file), groups[3])},
			isCode: groups[1] != "include" || prose[at[0]] == ' ',
		}
		switch _, err := strconv.Atoi(groups[4]); {
		case groups[5] != "":
			inc.part = lineRange(groups[4], groups[5][1:])
		case err == nil:
			inc.part = lineRange(groups[4], groups[4])
		case groups[4] != "":
			name := regexp.QuoteMeta(strings.ToValidUTF8(groups[4], "")) + `(?m:[^\w\n-]|$)` // and not a longer name
			inc.part = betweenLines("ANCHOR: "+name, "ANCHOR_END: "+name)
		}
		if inc.isCode {
			inc.end = inc.start
		}
		all = append(all, inc)
	}
	return all
}

// definedTerm matches the term of a definition, which has an anchor as a heading does.
var definedTerm = regexp.MustCompile(`(?m)^(\S.*)\n\n? *: `)

func (m *mdBook) scan(p *Page) error {
	if err := p.scanAs(p.text); err != nil {
		return err
	}
	p.addSmartHeadings()
	for _, term := range definedTerm.FindAllStringSubmatch(p.text, -1) {
		p.addAnchors(markup.GitHubSlug(term[1]))
	}
	p.addFootnotes("footnote-%s", "fr-%s-1", "%s")
	return nil
}

func (m *mdBook) resolve(p *Page, link Link, ref string) Target {
	file, page := link.beside(ref), m.routeOf(p.path)
	never := func(string) bool { return false }
	if filepath.Base(p.path) == "SUMMARY.md" {
		return fileTarget(file)
	}
	if path.Ext(ref) != ".md" {
		t := m.follow(page, ref, func(route string) bool { return isUnder(route, "css", "theme", "fonts") })
		if t.Broken != "" && m.follow(page, ref+".html", never).Path != "" {
			return Target{Unknown: "it works only on a server that adds .html"}
		}
		return t
	}
	t := m.follow(page, trimExt(ref)+".html", never)
	switch {
	case t.Broken == "" || path.IsAbs(ref):
		return t
	case !isFile(file):
		return noFile(file)
	case strings.EqualFold(path.Base(ref), "README.md"):
		return Target{Broken: "mdBook publishes README.md as index.html, so link to index.md"}
	}
	return Target{Broken: file + " is not in SUMMARY.md, so it is not built"}
}

var mdBookDirective = regexp.MustCompile(`\{\{\s*#|<!--\s*(?:cmdrun|ocirun)`)

var tagName = regexp.MustCompile(`<(\w+) `)

// builtAnchors takes a preprocessor to name an anchor after the tag that it replaces, as with <Listing> and #listing-2-1.
func (m *mdBook) builtAnchors(p *Page) func(string) bool {
	if !m.hasPreprocessors || mdBookDirective.MatchString(markup.Prose(p.text)) {
		return anyAnchorIf(m.hasPreprocessors)
	}
	tags := map[string]bool{"admonition": true}
	for _, match := range tagName.FindAllStringSubmatch(p.text, -1) {
		tags[strings.ToLower(match[1])] = true
	}
	return func(anchor string) bool {
		word, _, _ := strings.Cut(anchor, "-")
		return tags[word]
	}
}
