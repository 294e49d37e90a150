package generator

import (
	"cmp"
	"fmt"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/dogged-crawler/dogged/internal/linkcheck/gitignore"
	"github.com/dogged-crawler/dogged/internal/linkcheck/markup"
)

// mkDocs has the rules of MkDocs, with those of Python-Markdown, PyMdown's extensions and Material.
type mkDocs struct {
	*Site
	docs                string
	config              config
	extensions, plugins config
	// scripts are the hooks, and the scripts of the plugin gen-files.
	scripts code
}

func openMkDocs(s *Site) (rules, error) {
	c, err := readConfig(s.Config)
	if parent := c.get("INHERIT").text(); err == nil && parent != "" {
		var inherited config
		if inherited, err = readConfig(s.in(parent)); err == nil {
			c = config{overlay(inherited.value, c.value)}
		}
	}
	m := &mkDocs{Site: s, config: c, extensions: c.get("markdown_extensions"), plugins: c.get("plugins")}
	m.docs = s.rootOr(cmp.Or(c.get("docs_dir").text(), "docs"))
	s.roots, s.statics = []string{m.docs}, []mount{{"/", m.docs}}
	if theme := c.get("theme", "custom_dir").text(); theme != "" {
		s.templates, s.statics = []string{s.in(theme)}, append(s.statics, mount{"/", s.in(theme)})
	}
	for _, script := range slices.Concat(c.get("hooks").texts(), m.plugins.get("gen-files", "scripts").texts()) {
		m.scripts += readCode(s.in(script))
	}
	others := []string{"sitemap.xml", "sitemap.xml.gz", "404.html"}
	for old := range m.plugins.get("redirects", "redirect_maps").entries() {
		others = append(others, m.routeOf(filepath.Join(m.docs, old)))
	}
	leftOut := gitignore.Parse(m.docs, ".*\n/templates/\n"+c.get("exclude_docs").text()+"\n"+c.get("draft_docs").text())
	s.isLeftOut = func(path string) bool {
		for name := path; withinAny(s.roots, name) && name != m.docs; name = filepath.Dir(name) {
			if leftOut.Ignores(name, name != path) {
				return true
			}
		}
		return false
	}
	s.setAddress(c.get("site_url").text())
	s.setRoutes(func(path string) []string { return []string{m.routeOf(path)} }, others...)
	return m, err
}

func (m *mkDocs) formatOf(path string) markup.Format { return markdownOnly(path) }

func (m *mkDocs) routeOf(file string) string {
	name, _ := within(m.docs, trimExt(file))
	switch folder, base := path.Split("/" + name); {
	case base == "index" || base == "README":
		return folder
	case m.config.get("use_directory_urls").text() == "false":
		return "/" + name + ".html"
	}
	return "/" + name + "/"
}

var (
	// snippet matches --8<-- "file", or a list of files between two lines of --8<--.
	snippet = regexp.MustCompile(`(?m)^[ \t>]*(-+8<-+(?:[ \t]+["']([^"'\n]+)["']|[ \t]*\n((?:.*\n)*?)[ \t>]*-+8<-+))[ \t]*$`)
	// snippetPart matches the lines or the section after the name of a snippet's file.
	snippetPart     = regexp.MustCompile(`^(.*?)(?::(\d*)(?::(\d*))?(?:,[\d:,]*)?|:([a-zA-Z][\w-]*))?$`)
	includeMarkdown = regexp.MustCompile(`\{%-?\s*include(-markdown)?\s+["']([^"'\n]+)["']((?s:.*?))-?%\}`)
	includeOption   = regexp.MustCompile(`([\w-]+)=(?:"([^"]*)"|'([^']*)'|(\w+))`)
)

func (m *mkDocs) includes(p *Page, file, text string) (all []include) {
	hasSnippets := m.Config == "" || m.extensions.get("pymdownx.snippets").isSet()
	for _, at := range snippet.FindAllStringSubmatchIndex(text, -1) {
		if !hasSnippets {
			break
		}
		groups, start := markup.Groups(text, at), at[2]
		for ref := range strings.Lines(groups[2] + groups[3]) {
			if ref = strings.Trim(ref, " \t>\n"); ref != "" && ref[0] != ';' {
				all, start = append(all, m.snippet(ref, start, at[3])), at[3]
			}
		}
	}
	if m.plugins.get("include-markdown").isSet() {
		for _, at := range includeMarkdown.FindAllStringSubmatchIndex(text, -1) {
			all = append(all, m.includedMarkdown(file, markup.Groups(text, at), at))
		}
		slices.SortStableFunc(all, func(a, b include) int { return a.start - b.start })
	}
	if file == p.path { // these mostly define references and abbreviations for every page
		for _, ref := range m.extensions.get("pymdownx.snippets", "auto_append").texts() {
			appended := m.snippet(ref, len(text), len(text))
			appended.isImplied = true
			all = append(all, appended)
		}
	}
	return all
}

func (m *mkDocs) snippet(ref string, start, end int) include {
	inc, parts := include{start: start, end: end, ref: ref}, snippetPart.FindStringSubmatch(ref)
	if strings.Contains(ref, "://") {
		return inc
	}
	bases := m.extensions.get("pymdownx.snippets", "base_path")
	for _, base := range bases.texts() {
		inc.paths = append(inc.paths, m.in(base, parts[1]))
	}
	if len(inc.paths) == 0 {
		inc.paths = []string{m.in(parts[1])}
	}
	if strings.Contains(fmt.Sprint(bases.value), "!relative") {
		inc.paths = append(inc.paths, m.in(parts[1]), filepath.Join(m.docs, parts[1]))
	}
	if section := parts[4]; section != "" {
		inc.part = betweenLines(`\[start:`+section+`\]`, `\[end:`+section+`\]`)
	} else if parts[2]+parts[3] != "" {
		inc.part = lineRange(parts[2], parts[3])
	}
	return inc
}

func (m *mkDocs) includedMarkdown(file string, groups []string, at []int) include {
	options := map[string]string{}
	for _, option := range includeOption.FindAllStringSubmatch(groups[3], -1) {
		options[option[1]] = strings.Join(option[2:], "")
	}
	inc := include{start: at[0], end: at[1], ref: groups[2]}
	inc.ownFolder = groups[1] != "" && options["rewrite-relative-urls"] != "false"
	if !strings.ContainsAny(inc.ref, "*:") {
		inc.paths = []string{filepath.Join(filepath.Dir(file), inc.ref), filepath.Join(m.docs, inc.ref)}
	}
	if options["start"]+options["end"] != "" {
		inc.part = betweenTexts(options["start"], options["end"])
	}
	return inc
}

var (
	// Python-Markdown needs no space after the # of a heading, and allows spaces in a link.
	tightHeading = regexp.MustCompile(`(?m)^(#{1,6})([^#\s])`)
	spacedLink   = regexp.MustCompile(`\]\(([^()"'<>{\s]+(?: +[^()"'<>{\s]+)+)\)`)
	emoji        = regexp.MustCompile(`:[+\w-]+:`)
	notInSlug    = regexp.MustCompile(`[^\pL\pN_\s-]`)
)

func (m *mkDocs) scan(p *Page) error {
	text := markup.ReplaceInProse(p.text, tightHeading, func(g []string) string { return g[1] + " " + g[2] })
	text = markup.ReplaceInProse(text, spacedLink, func(g []string) string { return "](" + markup.Mask(g[1]) + ")" })
	if err := p.scanAs(keepLastDefinitions(text)); err != nil {
		return err
	}
	toc, tabs := m.extensions.get("toc"), m.extensions.get("pymdownx.tabbed")
	slugs := markup.Slugs{Separator: "_"}
	for _, id := range slices.Compact(slices.Sorted(slices.Values(append([]string{""}, p.IDs...)))) { // an empty slug becomes _1
		slugs.Unique(id)
	}
	var heading string
	for _, h := range p.Headings {
		switch {
		case h.Level > 0 && h.ID == "":
			p.addAnchors(slugs.Unique(m.slug(h.Title, toc)))
			fallthrough
		case h.Level > 0:
			heading = h.Title
		case tabs.get("combine_header_slug").text() == "true" && heading != "":
			p.addAnchors(slugs.Unique(m.slug(heading, tabs) + "-" + m.slug(h.Title, tabs)))
		case tabs.get("slugify").isSet():
			p.addAnchors(slugs.Unique(m.slug(h.Title, tabs)))
		}
	}
	p.addFootnotes("fn:%s", "fnref:%s")
	return nil
}

var definition = regexp.MustCompile(`(?m)^([ \t]*\[)([^\]^\n][^\]\n]*)\]:`)

// keepLastDefinitions renames the earlier definitions of a reference. Python-Markdown takes the last, and CommonMark the first.
func keepLastDefinitions(text string) string {
	left := map[string]int{}
	markup.ReplaceInProse(text, definition, func(g []string) string { left[strings.ToLower(g[2])]++; return "" })
	return markup.ReplaceInProse(text, definition, func(g []string) string {
		if left[strings.ToLower(g[2])]--; left[strings.ToLower(g[2])] > 0 {
			return g[1] + g[2] + " (replaced)]:"
		}
		return g[0]
	})
}

// slug follows the options "slugify" and "separator" of an extension.
func (m *mkDocs) slug(title string, options config) string {
	if m.extensions.get("pymdownx.emoji").isSet() {
		title = emoji.ReplaceAllString(title, "")
	}
	function, separator := fmt.Sprint(options.get("slugify").value), cmp.Or(options.get("separator").text(), "-")
	if strings.Contains(function, "pymdownx") {
		title = strings.TrimSpace(norm.NFC.String(title))
		if strings.Contains(function, "lower") || strings.Contains(function, "uslugify") {
			title = strings.ToLower(title)
		}
		return strings.ReplaceAll(notInSlug.ReplaceAllString(title, ""), " ", separator)
	}
	if !strings.Contains(function, "unicode") {
		title = toASCII(title)
	}
	title = strings.ToLower(strings.TrimSpace(notInSlug.ReplaceAllString(title, "")))
	// The NULs keep a separator at either end, as Python-Markdown does.
	words := strings.FieldsFunc("\x00"+title+"\x00", func(r rune) bool { return unicode.IsSpace(r) || string(r) == separator })
	return strings.Trim(strings.Join(words, separator), "\x00")
}

// toASCII drops accents, and then whatever is still not ASCII.
func toASCII(text string) string {
	return strings.Map(func(r rune) rune {
		if r > unicode.MaxASCII {
			return -1
		}
		return r
	}, norm.NFKD.String(text))
}

// resolve looks for the file of a Markdown link first. MkDocs leaves any other link as it is, for the browser.
func (m *mkDocs) resolve(p *Page, link Link, ref string) Target {
	file := link.beside(ref)
	if path.IsAbs(ref) {
		file = filepath.Join(m.docs, ref)
	}
	fromDocs := !path.IsAbs(ref) || strings.Contains(fmt.Sprint(m.config.get("validation").value), "relative_to_docs")
	if name, inDocs := within(m.docs, file); link.Syntax == markup.Native && fromDocs {
		switch {
		case inDocs && isFile(file):
			return Target{Path: file}
		case isMarkdown(file) && isFile(file):
			return Target{Broken: file + " is outside docs_dir, so it is not built"}
		case isMarkdown(file):
			return noFile(file).orBuilt(inDocs && m.mayMake("/"+name))
		case inDocs && themeFile.MatchString("/"+name):
			return noFile(file).orBuilt(true)
		}
	}
	isPost := m.blog() != "" && strings.Contains(filepath.ToSlash(p.path), "/posts/") // whose route depends on its date and title
	return m.follow(m.routeOf(p.path), ref, func(route string) bool {
		return isPost && !path.IsAbs(ref) && link.Syntax == markup.RawHTML || m.mayMake(route)
	})
}

// blog returns the folder of Material's blog, or "" if there is none.
func (m *mkDocs) blog() string {
	for _, name := range []string{"blog", "material/blog"} {
		if blog := m.plugins.get(name); blog.isSet() {
			return cmp.Or(blog.get("blog_dir").text(), "blog")
		}
	}
	return ""
}

var (
	// These plugins make pages, or find them by rules of their own.
	pageMakers = []string{
		"api-autonav", "autoapi", "mkdocs-autoapi", "mkapi", "monorepo", "multirepo", "i18n", "autolinks", "ezlinks", "roamlinks",
		"mkdocs-jupyter", "mknotebooks", "gallery", "same-dir", "simple", "projects", "mkdoxy",
	}
	themeFile = regexp.MustCompile(`^/(?:img/favicon\.ico|css/|js/|search|assets/(?:images/favicon|images/social|javascripts|stylesheets)|feed_|objects\.inv|llms)`)
)

func (m *mkDocs) mayMake(route string) bool {
	makesFiles := m.plugins.get("gen-files").isSet() || strings.Contains(string(m.scripts), "on_files") ||
		strings.Contains(string(m.scripts), "on_pre_build") || strings.Contains(string(m.scripts), "on_post_build")
	return themeFile.MatchString(route) || makesFiles && m.scripts.mentionsRoute(route) ||
		m.blog() != "" && isUnder(route, m.blog()) && path.Ext(route) == "" ||
		slices.ContainsFunc(pageMakers, func(name string) bool { return m.plugins.get(name).isSet() })
}

var (
	// generatedBlock matches what mkdocstrings and the like replace, and the lists of tags.
	generatedBlock = regexp.MustCompile(`(?m)^[ \t]*::: *\S|^\[TAGS\]|<!-- material/tags`)
	templateTag    = regexp.MustCompile(`\{\{|\{%|\{!`)
	comment        = regexp.MustCompile(`(?s)<!--.*?-->`)
	// plainPlugins put no anchor into a page by themselves.
	plainPlugins = []string{
		"search", "minify", "redirects", "autorefs", "literate-nav", "section-index", "blog", "tags", "social", "mkdocstrings",
	}
)

// builtAnchors does not give up on every anchor of a site that has hooks: something in the page or the hooks must point to it.
func (m *mkDocs) builtAnchors(p *Page) func(string) bool {
	prose, slugify := markup.Prose(p.text), m.extensions.get("toc", "slugify", "!").text()
	isOwnSlug := slugify != "" && !strings.Contains(slugify, "pymdownx.") && !strings.Contains(slugify, "markdown.extensions.")
	hasPlugins := m.scripts != "" || m.extensions.get("markdown_include.include").isSet()
	for name := range m.plugins.entries() {
		hasPlugins = hasPlugins || !slices.Contains(plainPlugins, name)
	}
	if isOwnSlug || generatedBlock.MatchString(prose) || frontMatterOf(p.path).get("template").isSet() ||
		hasPlugins && (templateTag.MatchString(prose) || m.scripts.mentions(filepath.Base(p.path)) || m.hasPlaceholder(prose)) {
		return anyAnchorIf(true)
	}
	inComments, scripts := map[string]bool{}, strings.ToLower(string(m.scripts))
	for _, text := range comment.FindAllString(prose, -1) {
		for _, word := range strings.Fields(text[4 : len(text)-3]) {
			inComments[word] = true
		}
	}
	return func(anchor string) bool {
		name := strings.TrimLeftFunc(anchor, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
		asHeading := "# " + strings.ReplaceAll(anchor, "-", " ")
		return strings.HasPrefix(anchor, "__") ||
			hasPlugins && (inComments[name] || m.scripts.mentions(anchor) || strings.Contains(scripts, asHeading))
	}
}

// hasPlaceholder reports whether a page has a line that a hook looks for.
func (m *mkDocs) hasPlaceholder(prose string) bool {
	scripts := strings.ReplaceAll(string(m.scripts), `'`, `"`)
	for line := range strings.Lines(prose) {
		if line = strings.TrimSpace(line); len(line) > 5 && strings.Contains(scripts, `"`+line+`"`) {
			return true
		}
	}
	return false
}
