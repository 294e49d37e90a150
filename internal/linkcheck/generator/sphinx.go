package generator

import (
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/dogged-crawler/dogged/internal/linkcheck/generator/pyconf"
	"github.com/dogged-crawler/dogged/internal/linkcheck/markup"
)

// sphinx has the rules of Sphinx. Those of MyST, its Markdown, are in sphinx_myst.go.
type sphinx struct {
	*Site
	conf map[string]any
	// roleURLs has the URL of each role that makes a link, with %s for the role's text. It is empty if conf.py computes it.
	roleURLs map[string]string
	// labels gives the page that defines each label.
	labels func() map[string]string
}

// sphinxSettings matches the settings that tell Sphinx's conf.py from any other file of that name.
var sphinxSettings = regexp.MustCompile(`(?m)^(?:project|extensions|html_\w+|master_doc|root_doc|extlinks|linkcheck_\w+|source_suffix)\b`)

func openSphinx(s *Site) (rules, error) {
	source := string(readCode(s.Config))
	if s.Config != "" && !sphinxSettings.MatchString(source) && firstFile(s.in("index.rst"), s.in("index.md")) == "" {
		return nil, nil
	}
	x := &sphinx{Site: s, conf: pyconf.Read(source), roleURLs: map[string]string{
		"cve": "https://www.cve.org/CVERecord?id=CVE-%s", "cwe": "https://cwe.mitre.org/data/definitions/%s.html",
	}}
	extlinks, ok := x.conf["extlinks"].(map[string]any)
	for name, value := range extlinks {
		x.roleURLs[name] = ""
		if pair, _ := value.([]any); len(pair) > 0 {
			x.roleURLs[name], _ = pair[0].(string)
		}
	}
	if _, isPartial := extlinks[pyconf.UnknownKey]; isPartial || !ok && x.conf["extlinks"] != nil {
		s.Notes = append(s.Notes, "extlinks is computed, so some of its roles' links are not read; check the built site for those")
	}
	if x.mentionsExtension("autodoc", "autoapi", "autosummary", "intersphinx", "breathe") {
		s.Notes = append(s.Notes, "the links in docstrings and those that intersphinx makes are not read; check the built site for those")
	}
	if strings.Contains(fmt.Sprint(x.conf["rst_prolog"], x.conf["rst_epilog"]), "://") {
		s.Notes = append(s.Notes, "the links in rst_prolog and rst_epilog are not read; check the built site for those")
	}
	s.roots = []string{s.folder}
	for _, folder := range slices.Concat(x.texts("templates_path"), x.texts("html_theme_path")) {
		s.templates = append(s.templates, s.in(folder))
	}
	for name, route := range map[string]string{"html_static_path": "/_static/", "html_extra_path": "/"} {
		for _, folder := range x.texts(name) {
			s.statics = append(s.statics, mount{route, s.in(folder)})
		}
	}
	address, _ := x.conf["html_baseurl"].(string)
	s.setAddress(address)
	pages, _ := x.conf["html_additional_pages"].(map[string]any)
	var others []string
	for _, name := range slices.AppendSeq([]string{"genindex", "search", "py-modindex"}, maps.Keys(pages)) {
		others = append(others, name+".html", name)
	}
	// The builder dirhtml publishes a page as a folder.
	s.setRoutes(func(file string) []string { return []string{x.routeOf(file), trimExt(x.routeOf(file))} }, others...)
	x.labels = sync.OnceValue(x.findLabels)
	x.readLinkcheckSettings()
	return x, nil
}

// texts returns the strings of a list in conf.py.
func (x *sphinx) texts(name string) []string {
	list, _ := x.conf[name].([]any)
	return config{slices.DeleteFunc(slices.Clone(list), func(v any) bool { return v == pyconf.Unknown })}.texts()
}

func (x *sphinx) mentionsExtension(names ...string) bool {
	all := strings.Join(x.texts("extensions"), " ")
	return slices.ContainsFunc(names, func(name string) bool { return strings.Contains(all, name) })
}

func (x *sphinx) formatOf(file string) markup.Format {
	name, _ := within(x.folder, file)
	isExcluded := slices.ContainsFunc(append(x.texts("exclude_patterns"), "_build"), func(glob string) bool {
		matched, _ := doublestar.Match(glob+"{,/**}", name) // a bad pattern matches nothing
		return matched
	})
	suffixes := fmt.Sprint(x.conf["source_suffix"])
	switch format := markup.ByName(name); {
	case isExcluded:
	case format == markup.RST, format == markup.Text && strings.Contains(suffixes, ".txt"):
		return markup.RST
	case format == markup.Markdown:
		return format
	}
	return ""
}

func (x *sphinx) routeOf(file string) string {
	name, _ := within(x.folder, trimExt(file))
	return "/" + name + ".html"
}

// pathOf returns the file that a directive names. An absolute path starts at the source folder.
func (x *sphinx) pathOf(folder, ref string) string {
	if path.IsAbs(ref) {
		folder = x.folder
	}
	return filepath.Join(folder, filepath.FromSlash(ref))
}

// includes looks for a file beside the page, as Sphinx does, and then beside the file that has the directive, as docutils does.
func (x *sphinx) includes(p *Page, file, text string) []include {
	pathsOf := func(ref string) []string {
		return []string{x.pathOf(filepath.Dir(p.path), ref), x.pathOf(filepath.Dir(file), ref)}
	}
	if p.format == markup.Markdown {
		return mystIncludes(text, pathsOf)
	}
	return rstIncludes(text, pathsOf)
}

func (x *sphinx) scan(p *Page) (err error) {
	if p.format == markup.Markdown {
		err = scanMyST(p)
	} else {
		err = p.scanAs(p.text)
	}
	if err != nil {
		return err
	}
	p.addHeadings("-", docutilsID)
	for _, id := range p.IDs {
		p.addAnchors(docutilsID(id))
	}
	for _, role := range p.Roles {
		switch address, isLink := x.urlOf(role.Name, role.Ref); {
		case isLink && address == "":
			role.Ref = ":" + role.Name + ":`" + role.Ref + "`"
			p.addLink(role.Link, &Target{Unknown: "conf.py computes the URL of that role"})
		case isLink:
			role.Ref = address
			p.addLink(role.Link, nil)
		}
	}
	return nil
}

func (x *sphinx) urlOf(role, text string) (_ string, isLink bool) {
	if pattern, ok := x.roleURLs[role]; ok && (role != "cve" && role != "cwe" || !strings.Contains(text, "#")) {
		return strings.NewReplacer("%s", text, "%%", "%").Replace(pattern), true
	}
	name, fragment, hasFragment := strings.Cut(text, "#")
	if hasFragment {
		fragment = "#" + fragment
	}
	switch number, err := strconv.Atoi(name); {
	case role == "cve" || role == "cwe":
		return strings.Replace(x.roleURLs[role], "%s", name, 1) + fragment, true
	case err != nil:
	case strings.EqualFold(role, "pep"):
		return fmt.Sprintf("https://peps.python.org/pep-%04d/%s", number, fragment), true
	case strings.EqualFold(role, "rfc"):
		return fmt.Sprintf("https://datatracker.ietf.org/doc/html/rfc%d.html%s", number, fragment), true
	}
	return "", false
}

// resolve accepts a path among the sources, as Sphinx's own checker does, and one in the built site.
func (x *sphinx) resolve(p *Page, link Link, ref string) Target {
	file := x.pathOf(link.folder, ref)
	isMyST := p.format == markup.Markdown && link.Syntax == markup.Native
	switch {
	case link.Syntax == markup.Asset || isMyST && link.Embedded:
		return fileTarget(file, x.pathOf(filepath.Dir(link.File), ref))
	case isMyST:
		if t := x.resolveReference(file, ref); t.Broken == "" || path.Ext(ref) != ".html" {
			return t
		}
	case link.Syntax == markup.Native && !path.IsAbs(ref) && isFile(file):
		return Target{Path: file}
	}
	return x.follow(x.routeOf(p.path), ref, func(route string) bool {
		return isUnder(route, "_static", "_images", "_modules", "_sources", "_downloads", "objects.inv") ||
			!exists(filepath.Dir(x.in(route[1:]))) && x.mentionsExtension("autoapi", "autosummary", "apidoc", "gallery")
	})
}

// builtAnchors allows any in reStructuredText, since most directives and domains make ids of their own.
func (x *sphinx) builtAnchors(p *Page) func(string) bool {
	return anyAnchorIf(p.format == markup.RST || generatingDirective.MatchString(p.text))
}
