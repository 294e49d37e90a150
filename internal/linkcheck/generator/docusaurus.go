package generator

import (
	"cmp"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/dogged-crawler/dogged/internal/linkcheck/markup"
)

// docusaurus has the rules of Docusaurus 3.
type docusaurus struct {
	*Site
	sections      []section
	trailingSlash string
	// readsMarkdown says that a .md file is not read as MDX.
	readsMarkdown bool
	// code has the config and the sidebars, which name redirects and generated pages.
	code code
	// hasUnknownRoutes says that the config computes the folder or the route of a section.
	hasUnknownRoutes bool
}

// section is a folder of docs, posts or pages. It is published under the first of its routes, and perhaps under the others.
type section struct {
	kind, folder string
	routes       []string
}

var docusaurusConfigs = []string{"docusaurus.config.js", "docusaurus.config.ts", "docusaurus.config.mjs", "docusaurus.config.cjs"}

var sectionName = regexp.MustCompile(`^(?:@docusaurus/plugin-)?(?:content-)?(docs|blog|pages)$`)

func openDocusaurus(s *Site) (rules, error) {
	sidebars, _ := filepath.Glob(s.in("sidebars*")) // the pattern is valid
	d := &docusaurus{Site: s, code: readCode(append(sidebars, s.Config)...)}
	defaultFolders := map[string]string{"docs": "docs", "blog": "blog", "pages": "src/pages"}
	defaultRoutes := map[string]string{"docs": "docs", "blog": "blog", "pages": "/"}
	configured := map[string]bool{}
	s.setAddress("/")
	for _, o := range jsObjects(string(readCode(s.Config))) {
		if _, isMain := o.values["baseUrl"]; isMain && o.values["title"]+o.values["url"] != "" {
			s.setAddress(strings.TrimSuffix(o.get("url", ""), "/") + o.get("baseUrl", "/"))
			d.trailingSlash = o.get("trailingSlash", "")
		}
		d.readsMarkdown = d.readsMarkdown || o.name == "markdown" && o.get("format", "mdx") != "mdx"
		isInTheme := o.values["sidebar"]+o.values["versionPersistence"] != "" // the theme's options have a "docs" too
		if match := sectionName.FindStringSubmatch(o.name); match != nil && !isInTheme {
			kind := match[1]
			d.hasUnknownRoutes = d.hasUnknownRoutes || o.values["path"] == computed || o.values["routeBasePath"] == computed
			d.addSection(kind, o.get("id", ""), o.get("path", defaultFolders[kind]), o.get("routeBasePath", defaultRoutes[kind]))
			configured[kind] = configured[kind] || o.get("id", "") == ""
		}
	}
	for _, kind := range []string{"docs", "blog", "pages"} {
		if !configured[kind] {
			d.addSection(kind, "", defaultFolders[kind], defaultRoutes[kind])
		}
	}
	s.statics = []mount{{"/", s.in("static")}}
	s.setRoutes(d.routesOf, d.scriptPages()...)
	return d, nil
}

// addSection adds the versions of docs too. The config may publish any one of them with no version in its routes.
func (d *docusaurus) addSection(kind, id, folder, route string) {
	add := func(folder string, versions ...string) {
		s := section{kind: kind, folder: folder}
		for _, version := range versions {
			s.routes = append(s.routes, path.Join("/", route, version))
		}
		d.sections, d.roots = append(d.sections, s), append(d.roots, folder)
	}
	if kind != "docs" {
		add(d.in(folder), "")
		return
	}
	prefix := strings.TrimPrefix(id+"_", "_")
	versions, _ := readConfig(d.in(prefix + "versions.json")) // most sites have none
	for i, version := range versions.texts() {
		if folder := d.in(prefix+"versioned_docs", "version-"+version); i == 0 {
			add(folder, version, "")
		} else {
			add(folder, version)
		}
	}
	if len(versions.texts()) > 0 {
		add(d.in(folder), "next", "")
	} else {
		add(d.rootOr(folder), "")
	}
}

// scriptPages returns the routes of the pages that are written in JavaScript.
func (d *docusaurus) scriptPages() (routes []string) {
	for _, s := range d.sections {
		if s.kind == "pages" {
			eachFile(s.folder, func(file string) {
				name, _ := within(s.folder, trimExt(file))
				routes = append(routes, path.Join(s.routes[0], strings.TrimSuffix("/"+name, "/index")))
			})
		}
	}
	return routes
}

func (d *docusaurus) formatOf(file string) markup.Format {
	switch format := markup.ByName(filepath.ToSlash(file)); {
	case format == markup.Markdown && d.readsMarkdown:
		return format
	case isMarkdown(file):
		return markup.MDX
	}
	return ""
}

// sectionOf returns the innermost section that has a file, and the file's path in it.
func (d *docusaurus) sectionOf(file string) (found section, name string) {
	for _, s := range d.sections {
		if inside, ok := within(s.folder, file); ok && len(s.folder) > len(found.folder) {
			found, name = s, inside
		}
	}
	return found, name
}

var (
	// numberPrefix matches the 01- that only sorts a doc. A date or a version is no such prefix.
	numberPrefix  = regexp.MustCompile(`^\d+\s*[-_.]+\s*([^-_.\s].*)$`)
	dateOrVersion = regexp.MustCompile(`^\d+[-_.]\d+`)
	datedPost     = regexp.MustCompile(`^(.*?)(\d{4})[-/](\d\d?)[-/](\d\d?)[-/]?(.*?)(?:/index)?$`)
)

func withoutNumber(name string) string {
	if dateOrVersion.MatchString(name) {
		return name
	}
	return numberPrefix.ReplaceAllString(name, "$1")
}

// routesOf gives a partial, whose name or folder starts with an underscore, no route.
func (d *docusaurus) routesOf(file string) (routes []string) {
	s, name := d.sectionOf(file)
	if strings.Contains("/"+name, "/_") {
		return nil
	}
	matter, parts := frontMatterOf(file), strings.Split(trimExt(name), "/")
	slug, last := matter.get("slug").text(), len(parts)-1
	isNamed := func(name string) bool { return strings.EqualFold(parts[last], name) }
	isIndex := isNamed("index") || s.kind == "docs" && (isNamed("readme") || last > 0 && isNamed(parts[last-1]))
	for i := 0; s.kind == "docs" && i <= last; i++ {
		parts[i] = withoutNumber(parts[i])
	}
	switch folder := path.Join(parts[:last]...); {
	case path.IsAbs(slug) || slug != "" && s.kind != "docs":
	case slug != "":
		slug = folder + "/" + slug
	case s.kind == "blog" && datedPost.MatchString(trimExt(name)):
		slug = datedPost.ReplaceAllString(trimExt(name), "$2/$3/$4/$1$5")
	case isIndex:
		slug = folder + "/"
	default:
		slug = folder + "/" + cmp.Or(matter.get("id").text(), parts[last])
	}
	for _, base := range s.routes {
		route := path.Join(base, slug)
		if d.trailingSlash == "true" || d.trailingSlash == "" && strings.HasSuffix(slug, "/") {
			route += "/"
		}
		routes = append(routes, route)
	}
	return routes
}

var markdownImport = regexp.MustCompile(`(?m)^import\s[^"';]*?\sfrom\s+["']((?:\.|@site/)[^"'\n]*\.mdx?)["'];?`)

func (d *docusaurus) includes(_ *Page, file, text string) (all []include) {
	for _, at := range markdownImport.FindAllStringSubmatchIndex(markup.Prose(text), -1) {
		ref := text[at[2]:at[3]]
		target := filepath.Join(filepath.Dir(file), strings.ReplaceAll(ref, `\`, ""))
		if rest, ok := strings.CutPrefix(ref, "@site/"); ok {
			target = d.in(rest)
		}
		all = append(all, include{start: at[0], end: at[1], ref: ref, paths: []string{target}, ownFolder: true})
	}
	return all
}

// mdxCodeBlock is a fence around MDX, which only hides it from other tools.
var mdxCodeBlock = regexp.MustCompile("(?ms)^(?:```|````)mdx-code-block$(.*?)^(?:```|````)$")

func (d *docusaurus) scan(p *Page) error {
	if err := p.scanAs(mdxCodeBlock.ReplaceAllString(p.text, "$1")); err != nil {
		return err
	}
	slugs := markup.Slugs{Separator: "-"}
	for _, h := range p.Headings {
		if h.ID == "" {
			if slug := slugs.Unique(markup.GitHubSlug(h.Title)); h.Level > 1 { // the page's title has no anchor
				p.addAnchors(slug)
			}
		}
	}
	return nil
}

// jsxPath matches an attribute that is an expression for a fixed path.
var jsxPath = regexp.MustCompile(`^\{\s*(?:(require|useBaseUrl)\(\s*)?["']([^"'!]+)["']\s*(?:\)(?:\.default)?)?\s*\}$`)

func (d *docusaurus) resolveSpecial(p *Page, link Link) (Target, string, bool) {
	match := jsxPath.FindStringSubmatch(link.Ref)
	switch rest, isPathname := strings.CutPrefix(link.Ref, "pathname://"); {
	case isPathname:
		link.Ref, link.Syntax = rest, markup.RawHTML
	case match == nil:
		return Target{}, "", false
	case strings.Contains(match[2], "://"):
		address, fragment, _ := strings.Cut(match[2], "#")
		return Target{URL: address}, fragment, true
	case match[1] == "useBaseUrl":
		link.Ref, link.Syntax = path.Join("/", match[2]), markup.Native
	case match[1] == "require":
		link.Ref, link.Syntax = match[2], markup.Asset
	default:
		link.Ref = match[2]
	}
	return p.Resolve(link)
}

// resolve takes a link with an extension for the path of a file, and any other for a URL.
func (d *docusaurus) resolve(p *Page, link Link, ref string) Target {
	s, _ := d.sectionOf(p.path)
	isRelative := strings.HasPrefix(ref, "./") || strings.HasPrefix(ref, "../")
	switch rest, fromSite := strings.CutPrefix(ref, "@site/"); {
	case fromSite:
		return fileTarget(d.in(rest))
	case isMarkdown(ref) && isRelative || link.Syntax == markup.Asset:
		return fileTarget(link.beside(ref)).orBuilt(d.mayGenerate(link.beside(ref)))
	case isMarkdown(ref) && path.IsAbs(ref):
		return fileTarget(filepath.Join(s.folder, ref), filepath.Join(d.folder, ref))
	case isMarkdown(ref):
		return fileTarget(link.beside(ref), filepath.Join(s.folder, ref), d.in(ref)).orBuilt(d.mayGenerate(link.beside(ref)))
	case !path.IsAbs(ref) && link.Syntax == markup.Native && (link.Embedded || path.Ext(ref) != "" && isFile(link.beside(ref))):
		return fileTarget(link.beside(ref))
	case path.IsAbs(ref) && !strings.HasPrefix(ref, d.basePath):
		ref = d.basePath + ref[1:]
	}
	routes := d.routesOf(p.path)
	if len(routes) == 0 && !path.IsAbs(ref) {
		return Target{Unknown: "it depends on the page that imports this file"}
	}
	routes = append(routes, "/")
	t := d.follow(routes[0], ref, d.mayMake)
	if t.Broken != "" && path.Ext(ref) == ".html" && d.follow(routes[0], trimExt(ref), d.mayMake).Broken == "" {
		return Target{Unknown: "it works only with a redirect, or on a server that drops .html"}
	}
	if t.Broken != "" && len(routes) > 2 && !path.IsAbs(ref) {
		return d.follow(routes[1], ref, d.mayMake)
	}
	return t
}

var (
	docMakers      = regexp.MustCompile(`typedoc|openapi|graphql-markdown|remote-content|api-extractor`)
	generatedRoute = regexp.MustCompile(`/(?:category|tags|page|authors)(?:/|$)|/(?:search|archive|sitemap\.xml|rss\.xml|atom\.xml|404\.html)$`)
)

// mayGenerate reports whether a plugin may write a missing file, along with its folder.
func (d *docusaurus) mayGenerate(file string) bool {
	return docMakers.MatchString(string(d.code)) && !exists(filepath.Dir(file))
}

func (d *docusaurus) mayMake(route string) bool {
	isBlog := slices.ContainsFunc(d.sections, func(s section) bool {
		return s.kind == "blog" && s.routes[0] == route && exists(s.folder)
	})
	// A redirect's route and a generated index's slug are written in the config or the sidebars.
	isNamed := slices.ContainsFunc(d.sections, func(s section) bool {
		rest := strings.TrimPrefix(route, strings.TrimSuffix(s.routes[0], "/"))
		quoted := `["']` + regexp.QuoteMeta(strings.ToValidUTF8(rest, "")) + `/?["']`
		return regexp.MustCompile(`(?:from|slug|path|route)["']?:\s*\[?[^\]{}:]*` + quoted).MatchString(string(d.code))
	})
	hasPlugin := docMakers.MatchString(string(d.code)) || strings.Contains(string(d.code), "createRedirects")
	return isBlog || isNamed || hasPlugin || d.hasUnknownRoutes || generatedRoute.MatchString(route)
}

var (
	// emptyComponent matches a component with no children, which may render headings from elsewhere.
	emptyComponent = regexp.MustCompile(`<([A-Z][\w.]*)(?:\s[^<>]*)?/>|<(APITable)`)
	partialName    = regexp.MustCompile(`import\s+(\w+)[^"'\n]*["'][^"'\n]*\.mdx?["']`)
	plainComponent = regexp.MustCompile(`Image|Img|Icon|Embed|Video|YouTube|Player|DocCard|TOCInline|Badge`)
)

func (d *docusaurus) builtAnchors(p *Page) func(string) bool {
	isPartial := map[string]bool{}
	for _, match := range partialName.FindAllStringSubmatch(string(readCode(p.Files...)), -1) {
		isPartial[match[1]] = true
	}
	for _, match := range emptyComponent.FindAllStringSubmatch(markup.Prose(p.text), -1) {
		if name := match[1] + match[2]; !isPartial[name] && !plainComponent.MatchString(name) {
			return anyAnchorIf(true)
		}
	}
	hasNoRoute := len(d.routesOf(p.path)) == 0
	return func(anchor string) bool { return hasNoRoute || strings.HasPrefix(anchor, "user-content-fn") }
}
