package generator

import (
	"cmp"
	"fmt"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/dogged-crawler/dogged/internal/linkcheck/markup"
	"github.com/dogged-crawler/dogged/internal/weburl"
)

// jekyll has the rules of Jekyll, also as GitHub Pages runs it. A file with no front matter may be read on GitHub itself.
type jekyll struct {
	*Site
	config config
	source string
	// hasPlugins says that the site has code of its own, or a plugin that makes pages.
	hasPlugins bool
	// linksToFiles says that a link to a source leads to its page, by the plugin jekyll-relative-links.
	linksToFiles bool
}

func openJekyll(s *Site) (rules, error) {
	if s.Config != "" && exists(s.in("_toc.yml")) { // Jupyter Book's
		return nil, nil
	}
	c, err := readConfig(s.Config)
	if c.get("source_dir").isSet() { // Hexo's
		return nil, nil
	}
	j := &jekyll{Site: s, config: c, source: s.in(cmp.Or(c.get("source").text(), "."))}
	plugins := strings.Join(append(c.get("plugins").texts(), c.get("gems").texts()...), " ")
	makesPages := strings.Contains(plugins, "archives") || strings.Contains(plugins, "paginate")
	j.hasPlugins = makesPages || exists(filepath.Join(j.source, "_plugins"))
	gems := string(readCode(s.in("Gemfile"))) // a site with none is taken to be on GitHub Pages
	j.linksToFiles = gems == "" || strings.Contains(gems, "github-pages") || strings.Contains(gems+plugins, "relative-links")
	s.isLeftOut = func(file string) bool {
		return isMarkdown(file) && frontMatterOf(file).get("published").text() == "false"
	}
	s.roots, s.statics = []string{j.source}, []mount{{"/", j.source}}
	s.templates = []string{filepath.Join(j.source, "_layouts"), filepath.Join(j.source, "_includes")}
	if address := c.get("url").text() + c.get("baseurl").text(); address != "" {
		s.setAddress(address)
	}
	s.setRoutes(j.routesOf)
	return j, err
}

func (j *jekyll) formatOf(file string) markup.Format {
	name, _ := within(j.source, file)
	destination := cmp.Or(j.config.get("destination").text(), "_site")
	if isUnder("/"+name, append(j.config.get("exclude").texts(), destination, "vendor", "node_modules")...) {
		return ""
	}
	if markup.ByName(name) == markup.HTML {
		if start, _ := readStart(file, 4); strings.HasPrefix(start, "---") {
			return markup.HTML
		}
	}
	return markdownOnly(file)
}

var (
	postName        = regexp.MustCompile(`^(?:(.*)/)?_posts/(?:.*/)?(\d{4})-(\d\d)-(\d\d)-(.*)$`)
	permalinkStyles = map[string]string{
		"date":   "/:categories/:year/:month/:day/:title:output_ext",
		"pretty": "/:categories/:year/:month/:day/:title/",
		"none":   "/:categories/:title:output_ext",
	}
)

// routesOf returns the page's own route first. GitHub Pages serves a page with and without its .html.
func (j *jekyll) routesOf(file string) []string {
	name, _ := within(j.source, trimExt(file))
	matter, style := frontMatterOf(file), cmp.Or(j.config.get("permalink").text(), "date")
	style = cmp.Or(permalinkStyles[style], style)
	pattern, title := "/:path:output_ext", path.Base(name)
	values := []string{":output_ext", ".html", ":basename", title, ":name", title}
	if strings.HasSuffix(style, "/") {
		pattern = "/:path/"
	}
	collection, rest, inCollection := strings.Cut(strings.TrimPrefix(name, j.config.get("collections_dir").text()+"/"), "/")
	if post := postName.FindStringSubmatch(name); post != nil {
		categories := slices.Concat([]string{post[1]}, matter.get("categories").texts(), matter.get("category").texts())
		if date := matter.get("date").text(); len(date) >= len(time.DateOnly) {
			post[2], post[3], post[4] = date[:4], date[5:7], date[8:10]
		}
		pattern, title = style, post[5]
		folders := strings.ToLower(strings.Join(strings.Fields(strings.Join(categories, " ")), "/"))
		values = append(values, ":year", post[2], ":month", post[3], ":day", post[4], ":categories", folders)
	} else if inCollection && collection[0] == '_' {
		name, values = rest, append(values, ":collection", collection[1:])
		pattern = cmp.Or(j.config.get("collections", collection[1:], "permalink").text(), "/:collection"+pattern)
	} else if title == "index" || title == "README" {
		name, pattern = path.Dir(name), "/:path/"
	}
	title = cmp.Or(matter.get("slug").text(), title)
	values = append(values, ":path", name, ":title", title, ":slug", title)
	route := strings.NewReplacer(values...).Replace(cmp.Or(matter.get("permalink").text(), pattern))
	bare := strings.TrimSuffix(route, ".html")
	return append([]string{route, bare, bare + ".html"}, matter.get("redirect_from").texts()...)
}

var (
	liquidInclude = regexp.MustCompile(`\{%-?\s*include(_relative)?\s+([^\s{%]+)[^%]*%\}`)
	liquidComment = regexp.MustCompile(`(?s)\{%-?\s*comment\s*-?%\}.*?\{%-?\s*endcomment\s*-?%\}`)
	liquidRaw     = regexp.MustCompile(`(?s)\{%-?\s*(?:raw|comment)\s*-?%\}.*?\{%-?\s*end(?:raw|comment)`)
)

// includes reads only Markdown. Any other file is a template, which may also come from the theme.
func (j *jekyll) includes(_ *Page, file, text string) (all []include) {
	active := liquidRaw.ReplaceAllStringFunc(text, func(raw string) string { return strings.Repeat(" ", len(raw)) })
	for _, at := range liquidInclude.FindAllStringSubmatchIndex(active, -1) {
		groups := markup.Groups(text, at)
		inc := include{start: at[0], end: at[1], ref: groups[2], paths: []string{filepath.Join(j.source, "_includes", groups[2])}}
		if groups[1] != "" {
			inc.paths[0] = filepath.Join(filepath.Dir(file), inc.ref)
		} else if !isFile(inc.paths[0]) && (j.config.get("theme").isSet() || j.config.get("remote_theme").isSet()) {
			inc.paths = nil
		}
		if inc.isCode = !isMarkdown(inc.ref); inc.isCode {
			inc.end = inc.start
		}
		all = append(all, inc)
	}
	return all
}

func (j *jekyll) scan(p *Page) error {
	err := p.scanAs(liquidComment.ReplaceAllStringFunc(withoutHighlights(p.text), markup.OnlyLineBreaks))
	if err == nil {
		p.addSmartHeadings()
		p.addFootnotes("fn:%s", "fnref:%s")
	}
	return err
}

var (
	siteAddress = regexp.MustCompile(`^(?:\{\{-?\s*site\.(?:url|baseurl|github\.url)\s*-?\}\})+`)
	liquidLink  = regexp.MustCompile(`^/?\{%-?\s*(link|post_url)\s+([^\s{]+)\s*-?%\}$|^\{\{-?\s*["']([^"']*)["']\s*\|\s*(?:relative_url|absolute_url|prepend:\s*site\.baseurl)\s*-?\}\}$`)
)

// resolveSpecial is for the tags and the filters of Liquid that only name a place in the site.
func (j *jekyll) resolveSpecial(_ *Page, link Link) (Target, string, bool) {
	written, fragment, _ := strings.Cut(link.Ref, "#")
	ref := siteAddress.ReplaceAllString(written, "")
	switch match := liquidLink.FindStringSubmatch(ref); {
	case match != nil && match[1] == "link":
		collections := filepath.Join(j.source, j.config.get("collections_dir").text())
		return fileTarget(filepath.Join(j.source, match[2]), filepath.Join(collections, match[2])), fragment, true
	case match != nil && match[1] == "post_url":
		for _, file := range j.routes() {
			if filepath.Base(trimExt(file)) == path.Base(match[2]) {
				return Target{Path: file}, fragment, true
			}
		}
		return Target{Broken: "there is no post " + match[2]}, "", true
	case match != nil:
		ref = match[3]
	case ref == written || strings.Contains(ref, "{"):
		return Target{}, "", false
	}
	ref, _, _ = strings.Cut(ref, "?")
	route := path.Join("/", weburl.Unescape(ref))
	return j.at(route).orBuilt(j.mayMake(route)), fragment, true
}

func (j *jekyll) resolve(p *Page, link Link, ref string) Target {
	file := link.beside(ref)
	if path.IsAbs(ref) {
		file = filepath.Join(j.source, ref)
	}
	switch {
	case link.Syntax == markup.Native && isFile(file) && (j.linksToFiles || markup.FrontMatter(p.text) == ""):
		return Target{Path: file}
	case isMarkdown(ref) && !isFile(file):
		return noFile(file)
	}
	t := j.follow(j.routesOf(p.path)[0], ref, j.mayMake)
	if t.Broken != "" && exists(file) && !isFile(file) {
		return Target{Unknown: "it is there in the repository, but perhaps not in the site"}
	}
	return t
}

// builtFile matches what Sass or a theme may make, and feeds.
var builtFile = regexp.MustCompile(`\.css$|^/assets/.*\.js$|/(?:feed|atom|sitemap)[^.]*\.xml$`)

func (j *jekyll) mayMake(route string) bool {
	hasOwnPermalinks := strings.Contains(fmt.Sprint(j.config.get("defaults").value), "permalink")
	return j.hasPlugins || hasOwnPermalinks || builtFile.MatchString(route)
}

var liquidLoop = regexp.MustCompile(`\{%-?\s*(?:for|include|capture)|(?m)^#+ .*\{\{`)

func (j *jekyll) builtAnchors(p *Page) func(string) bool {
	return anyAnchorIf(liquidLoop.MatchString(p.text))
}
