package generator

import (
	"context"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"sync"

	"github.com/dogged-crawler/dogged/internal/linkcheck/markup"
	"github.com/dogged-crawler/dogged/internal/weburl"
)

// Page is a source as its generator reads it, with what it includes.
type Page struct {
	*markup.Document
	Site *Site
	// Links takes the place of the document's. Files are the page's own and those that it includes.
	Links []Link
	Files []string

	ctx     context.Context
	path    string
	format  markup.Format
	text    string
	origins []origin // of each line of text
	anchors map[string]bool
	// ignored has, for each file, the lines that its comments ask not to be checked.
	ignored      map[string]markup.Lines
	builtAnchors func() func(string) bool
}

// Link is a link of a page. Its Line is in its File.
type Link struct {
	markup.Link
	File string
	// Known is set if where the link leads is clear without its Ref, as with the file of an include.
	Known *Target
	// folder is where a relative Ref starts.
	folder string
}

// origin is where a line of a page's text came from. Its folder is where the line's relative links start.
type origin struct {
	file, folder string
	line         int
}

// Loader returns the text of a file.
type Loader func(path string) (string, error)

// Plain returns the site of the files that belong to no generator. Only reStructuredText's own includes apply there.
func Plain() *Site { return &Site{rules: docutils{}} }

// Read reads a page.
func (s *Site) Read(ctx context.Context, path string, load Loader) (*Page, error) {
	p := &Page{Site: s, ctx: ctx, path: path, format: s.rules.formatOf(path), anchors: map[string]bool{}}
	p.builtAnchors = sync.OnceValue(func() func(string) bool { return s.rules.builtAnchors(p) })
	text, err := load(path)
	if err != nil {
		return nil, err
	}
	e := &expander{page: p, load: load}
	p.ignored = map[string]markup.Lines{path: markup.IgnoredLines(p.format, text)}
	e.add(text, origin{path, filepath.Dir(path), 1}, "", []string{path})
	if p.text = e.text.String(); e.err != nil {
		return nil, e.err
	}
	if err := s.rules.scan(p); err != nil {
		return nil, err
	}
	for _, link := range p.Document.Links {
		p.addLink(link, nil)
	}
	p.addAnchors(p.IDs...)
	return p, nil
}

// addLink takes a link whose line is counted in the expanded text, and records it at its own file and line.
func (p *Page) addLink(link markup.Link, known *Target) {
	at := p.origins[min(link.Line, len(p.origins))-1]
	link.Line, link.Ignored = at.line, p.ignored[at.file].Has(at.line)
	p.Links = append(p.Links, Link{link, at.file, known, at.folder})
}

func (p *Page) addAnchors(names ...string) {
	for _, name := range names {
		p.anchors[name] = true
	}
}

// scanAs sets the page's Document from a text that has the same lines as the page's own.
func (p *Page) scanAs(text string) (err error) {
	p.Document, err = markup.Scan(p.ctx, p.format, text)
	return err
}

// addHeadings gives an anchor to each heading that has no id of its own.
func (p *Page) addHeadings(separator string, slug func(title string) string) {
	slugs := markup.Slugs{Separator: separator}
	for _, h := range p.Headings {
		if h.Level > 0 && h.ID == "" {
			p.addAnchors(slugs.Unique(slug(h.Title)))
		}
	}
}

var dashes = regexp.MustCompile(`-{2,}`)

// addSmartHeadings is for a generator that turns -- and --- into dashes, which the anchor then lacks. That does not happen in
// code, and can be turned off, so the anchors with and without the hyphens both count.
func (p *Page) addSmartHeadings() {
	p.addHeadings("-", markup.GitHubSlug)
	p.addHeadings("-", func(title string) string { return markup.GitHubSlug(dashes.ReplaceAllString(title, "")) })
}

var footnote = regexp.MustCompile(`(?m)^[ \t]*\[\^([^\]\n]+)\]:`)

// addFootnotes gives each footnote the anchors of some patterns, in which %s is its label and %d its number.
func (p *Page) addFootnotes(patterns ...string) {
	for i, match := range footnote.FindAllStringSubmatch(p.text, -1) {
		for _, pattern := range patterns {
			p.addAnchors(strings.NewReplacer("%s", match[1], "%d", fmt.Sprint(i+1)).Replace(pattern))
		}
	}
}

// HasAnchor reports whether the built page is known to have an anchor.
func (p *Page) HasAnchor(name string) bool { return p.anchors[name] }

// MayHaveAnchor reports whether the build may make an anchor that the page is not known to have.
func (p *Page) MayHaveAnchor(name string) bool { return p.builtAnchors()(name) }

// Resolve finds where one of the page's links leads, unless that is plainly a URL or the page itself. It also returns the
// fragment.
func (p *Page) Resolve(link Link) (t Target, fragment string, ok bool) {
	if link.Known != nil {
		return *link.Known, "", true
	}
	t, fragment, ok = p.resolve(link)
	if isLeftOut := p.Site.isLeftOut; isLeftOut != nil && t.Path != "" && isLeftOut(t.Path) && !isLeftOut(p.path) {
		t = Target{Broken: t.Path + " is a draft, or is otherwise left out of the site"}
	}
	return t, fragment, ok
}

func (p *Page) resolve(link Link) (_ Target, fragment string, ok bool) {
	if r, ok := p.Site.rules.(specialResolver); ok {
		if t, fragment, ok := r.resolveSpecial(p, link); ok {
			return t, fragment, true
		}
	}
	ref, fragment, _ := strings.Cut(link.Ref, "#")
	if ref, _, _ = strings.Cut(ref, "?"); ref == "" || notAPath.MatchString(ref) || p.Site.Generator == "" {
		return Target{}, "", false
	}
	return p.Site.rules.resolve(p, link, weburl.Unescape(ref)), fragment, true
}

// specialResolver is for the rules of a generator that has links of its own kind, such as Hugo's {{< ref "page" >}}.
type specialResolver interface {
	resolveSpecial(*Page, Link) (_ Target, fragment string, ok bool)
}

var notAPath = regexp.MustCompile(`^(?:[a-zA-Z][a-zA-Z0-9+.-]*:|//|\{)|\{[{%]`)

// beside returns the path that a relative link names.
func (l Link) beside(ref string) string { return filepath.Join(l.folder, filepath.FromSlash(ref)) }
