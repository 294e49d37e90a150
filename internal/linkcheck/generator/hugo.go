package generator

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/dogged-crawler/dogged/internal/linkcheck/markup"
)

// hugo has the rules of Hugo.
type hugo struct {
	*Site
	config  config
	content string
	// hasUnknownRoutes says that modules, languages or unusual permalinks give the site routes that are not worked out here.
	hasUnknownRoutes bool
	// hasLinkHook says that a link to a Markdown file is turned into one to its page.
	hasLinkHook bool
}

func hugoConfigs() (names []string) {
	for _, name := range []string{"hugo", "config", "config/_default/hugo", "config/_default/config"} {
		names = append(names, name+".toml", name+".yaml", name+".yml", name+".json")
	}
	return names
}

func openHugo(s *Site) (rules, error) {
	isNamedHugo := strings.HasPrefix(filepath.Base(s.Config), "hugo")
	if s.Config != "" && !isNamedHugo && !exists(s.in("content")) {
		return nil, nil
	}
	c, err := readConfig(s.Config)
	if s.Config != "" && !isNamedHugo && !c.get("baseURL").isSet() && !exists(s.in("layouts")) && !exists(s.in("archetypes")) {
		return nil, nil
	}
	h := &hugo{Site: s, config: c, content: s.rootOr(cmp.Or(c.get("contentDir").text(), "content"))}
	h.hasUnknownRoutes, h.hasLinkHook = h.detectUnknownRoutes(), h.detectLinkHook()
	s.isLeftOut = func(file string) bool {
		return isMarkdown(file) && frontMatterOf(file).get("draft").text() == "true" && c.get("buildDrafts").text() != "true"
	}
	s.roots, s.statics = []string{h.content}, []mount{{"/", s.in("static")}, {"/", h.content}}
	s.templates = []string{s.in("layouts"), s.in("themes"), s.in("archetypes")}
	for _, theme := range c.get("theme").texts() {
		s.statics = append(s.statics, mount{"/", s.in("themes", theme, "static")})
	}
	s.setAddress(cmp.Or(c.get("baseURL").text(), "/"))
	s.setRoutes(h.routesOf, "/")
	return h, err
}

func (h *hugo) detectUnknownRoutes() bool {
	for _, name := range []string{"module", "languages", "permalinks"} {
		if files, _ := filepath.Glob(h.in("config", "_default", name+".*")); len(files) > 0 { // the pattern is valid
			return true
		}
	}
	for kind, pattern := range h.config.get("permalinks").entries() {
		patterns := fmt.Sprint(slices.Collect(maps.Values(pattern.entries())), pattern.text())
		hasUnknownToken := strings.Contains(knownToken.ReplaceAllString(patterns, ""), ":")
		if hasUnknownToken || kind != "page" && pattern.text() == "" {
			return true
		}
	}
	return h.config.get("module").isSet() || h.config.get("languages").isSet()
}

func (h *hugo) detectLinkHook() bool {
	projects := []string{h.folder}
	for _, theme := range h.config.get("theme").texts() {
		projects = append(projects, h.in("themes", theme))
	}
	for _, project := range projects {
		if hooks, _ := doublestar.Glob(os.DirFS(project), "layouts/**/render-link*"); len(hooks) > 0 { // the pattern is valid
			return true
		}
	}
	hook := h.config.get("markup", "goldmark", "renderHooks", "link")
	embedded := hook.get("useEmbedded").text()
	return hook.get("enableDefault").text() == "true" || embedded == "always" || embedded == "fallback"
}

func (h *hugo) formatOf(path string) markup.Format { return markdownOnly(path) }

func (h *hugo) includes(*Page, string, string) []include { return nil }

// routesOf returns the page's own route first, and then its aliases.
func (h *hugo) routesOf(file string) []string {
	name, _ := within(h.content, trimExt(file))
	matter := frontMatterOf(file)
	folder, base := path.Split("/" + name)
	if base == "index" {
		folder, base = path.Split(strings.TrimSuffix(folder, "/"))
	}
	route := path.Join("/", folder, cmp.Or(matter.get("slug").text(), base)) + "/"
	if base == "_index" {
		route = folder
	} else if permalink := h.permalinkOf(folder, base, matter); permalink != "" {
		route = permalink
	} else if h.config.get("uglyURLs").text() == "true" {
		route = strings.TrimSuffix(route, "/") + ".html"
	}
	if route = strings.ReplaceAll(route, " ", "-"); h.config.get("disablePathToLower").text() != "true" {
		route = strings.ToLower(route)
	}
	routes := []string{cmp.Or(matter.get("url").text(), route)}
	for _, alias := range matter.get("aliases").texts() {
		if !path.IsAbs(alias) {
			alias = path.Join(folder, alias)
		}
		routes = append(routes, alias)
	}
	return routes
}

var (
	knownToken = regexp.MustCompile(`:(?:year|month|day|sections?|title|slug|slugor(?:filename|contentbasename)|filename|contentbasename)\b`)
	notInRoute = regexp.MustCompile(`[^\pL\pN\pM\s./_#+~@-]`)
)

// permalinkOf returns "" if the config has no pattern for the page's section.
func (h *hugo) permalinkOf(folder, base string, matter config) string {
	section, _, _ := strings.Cut(folder[1:], "/")
	pattern := cmp.Or(h.config.get("permalinks", section).text(), h.config.get("permalinks", "page", section).text())
	title := strings.Join(strings.Fields(notInRoute.ReplaceAllString(matter.get("title").text(), "")), "-")
	date, slug := cmp.Or(matter.get("date").text(), "0001-01-01")+"-01-01T00:00", matter.get("slug").text()
	values := map[string]string{
		":year": date[:4], ":month": date[5:7], ":day": date[8:10],
		":section": section, ":sections": strings.Trim(folder, "/"),
		":title": title, ":slug": cmp.Or(slug, title),
		":filename": base, ":slugorfilename": cmp.Or(slug, base),
		":contentbasename": base, ":slugorcontentbasename": cmp.Or(slug, base),
	}
	return knownToken.ReplaceAllStringFunc(pattern, func(token string) string { return values[token] })
}

var (
	// figure matches the start of a shortcode that shows an image, and quotedShortcode one that is the value of an attribute.
	figure          = regexp.MustCompile(`\{\{<\s*figure(\s[^<>]*?\bsrc="[^"]*")`)
	quotedShortcode = regexp.MustCompile(`(\s(?:href|src)=")(\{\{[<%][^\n{}]*\}\})`)
	// highlighted matches a shortcode of Hugo or a tag of Jekyll whose content is code.
	highlighted = regexp.MustCompile(`(?s)\{(?:\{[<%]|%-?)\s*highlight\b.*?\{(?:\{[<%]|%-?)\s*(?:/\s*|end)highlight`)
	shortcode   = regexp.MustCompile(`\{\{[<%]\s*(\w[\w/-]*)`)
	// refCode matches a ref or a relref. The groups are the page, a fragment inside the shortcode, and a fragment after it.
	refCode = regexp.MustCompile(`^\{\{[<%]\s*(?:rel)?ref\s+(?:path=)?["\x60]?([^"\x60#\s]*)(?:#([^"\x60\s]*))?["\x60]?\s*[>%]\}\}/?(?:#(.*))?$`)
)

// withoutHighlights leaves only the line breaks of each block of highlighted code.
func withoutHighlights(text string) string {
	return highlighted.ReplaceAllStringFunc(text, markup.OnlyLineBreaks)
}

func (h *hugo) scan(p *Page) error {
	text := markup.ReplaceInProse(withoutHighlights(p.text), figure, func(g []string) string { return ".<img" + g[1] + ">" })
	err := p.scanAs(markup.ReplaceInProse(text, quotedShortcode, func(g []string) string { return g[1] + markup.Mask(g[2]) }))
	if err == nil {
		p.addSmartHeadings()
		p.addFootnotes("fn:%d", "fnref:%d")
	}
	return err
}

// resolveSpecial is for the shortcodes ref and relref.
func (h *hugo) resolveSpecial(p *Page, link Link) (Target, string, bool) {
	match := refCode.FindStringSubmatch(link.Ref)
	switch {
	case match == nil:
		return Target{}, "", false
	case match[1] == "":
		return Target{Path: p.path}, match[2], true
	}
	return h.pageNamed(link, match[1]).orBuilt(h.hasUnknownRoutes), match[2] + match[3], true
}

// pageNamed looks for a page beside the link, then from the top of the content, and then anywhere by its name alone.
func (h *hugo) pageNamed(link Link, ref string) Target {
	name := strings.TrimSuffix(strings.TrimSuffix(ref, "/"), ".md")
	stems := []string{link.beside(name), filepath.Join(filepath.Dir(link.folder), name), filepath.Join(h.content, name)}
	if path.IsAbs(ref) {
		stems = stems[2:]
	}
	var paths []string
	for _, stem := range stems {
		paths = append(paths, stem+".md", filepath.Join(stem, "_index.md"), filepath.Join(stem, "index.md"))
	}
	t := fileTarget(paths...)
	if t.Path != "" {
		return t
	}
	var namesakes []string
	for _, file := range h.routes() {
		stem := strings.TrimSuffix(filepath.ToSlash(trimExt(file)), "/index")
		if !path.IsAbs(ref) && strings.EqualFold(path.Base(stem), name) {
			namesakes = append(namesakes, file)
		}
	}
	switch {
	case len(namesakes) > 0:
		return Target{Path: slices.Min(namesakes)} // the same one in every run
	case isFolder(filepath.Join(h.content, name)):
		return Target{}
	}
	return t
}

var hugoListing = regexp.MustCompile(`^/(?:tags|categories|series)(?:/|$)|/page/\d+$|\.(?:xml|json)$|^/(?:404\.html|robots\.txt)$`)

func (h *hugo) resolve(p *Page, link Link, ref string) Target {
	if h.hasLinkHook && link.Syntax == markup.Native {
		if t := h.pageNamed(link, ref); t.Broken == "" || isMarkdown(ref) {
			return t.orBuilt(h.hasUnknownRoutes)
		}
	}
	isBundle := strings.TrimPrefix(trimExt(filepath.Base(p.path)), "_") == "index"
	if isBundle && !isMarkdown(ref) && isFile(link.beside(ref)) {
		return Target{Path: link.beside(ref)}
	}
	page := h.routesOf(p.path)[0]
	route, _ := h.routeFrom(page, ref)
	if strings.Count(route, "/") == 1 && isFolder(filepath.Join(h.content, route)) && h.at(route).Broken != "" {
		return Target{} // the list of a section
	}
	return h.follow(page, ref, func(route string) bool {
		theme := h.config.get("theme")
		hasAbsentTheme := theme.isSet() && !exists(h.in("themes", theme.text(), "layouts"))
		mayBeAsset := !isMarkdown(ref) && path.Ext(ref) != "" || isFile(link.beside(ref))
		return h.hasUnknownRoutes || hugoListing.MatchString(route) || exists(h.in("assets", route[1:])) ||
			hasAbsentTheme && mayBeAsset || isUnder(route, taxonomiesOf(h.config)...)
	})
}

func taxonomiesOf(c config) (plurals []string) {
	for _, plural := range c.get("taxonomies").entries() {
		plurals = append(plurals, plural.text())
	}
	return plurals
}

func (h *hugo) builtAnchors(p *Page) func(string) bool {
	for _, match := range shortcode.FindAllStringSubmatch(p.text, -1) {
		if !slices.Contains([]string{"ref", "relref", "highlight", "figure", "youtube", "param"}, match[1]) {
			return anyAnchorIf(true)
		}
	}
	hasOldSlugs := strings.Contains(fmt.Sprint(h.config.get("markup").value), "blackfriday")
	return anyAnchorIf(hasOldSlugs || frontMatterOf(p.path).get("layout").isSet())
}
