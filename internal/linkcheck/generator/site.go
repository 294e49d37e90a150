// Package generator knows how site generators turn sources into pages: which files they include, which anchors they make, and
// where a link leads. Each generator's rules are in the file of its name.
package generator

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/dogged-crawler/dogged/internal/linkcheck/markup"
)

// rules are one generator's, for one site.
type rules interface {
	// formatOf returns the format in which the generator reads a file in the site's roots, or "" if the file is no page.
	formatOf(path string) markup.Format
	// includes finds the directives in the text of a file that is, or is included in, a page.
	includes(page *Page, file, text string) []include
	// scan sets a page's Document and its anchors from its text.
	scan(page *Page) error
	// resolve finds where a link leads. Ref is its path, with no query or fragment.
	resolve(page *Page, link Link, ref string) Target
	// builtAnchors returns the test for an anchor that a build could give a page, although its source does not show it.
	builtAnchors(page *Page) func(anchor string) bool
}

func anyAnchorIf(may bool) func(string) bool { return func(string) bool { return may } }

type kind struct {
	name, title string
	// configs are the paths that its config file may have, from the project's folder.
	configs []string
	// open reads a site's config, if it has one, and fills in the site. It returns nil if the file is not this generator's.
	open func(*Site) (rules, error)
}

var kinds = []kind{
	{"mkdocs", "MkDocs", []string{"mkdocs.yml", "mkdocs.yaml"}, openMkDocs},
	{"mdbook", "mdBook", []string{"book.toml"}, openMdBook},
	{"docusaurus", "Docusaurus",
		[]string{"docusaurus.config.js", "docusaurus.config.ts", "docusaurus.config.mjs", "docusaurus.config.cjs"},
		openDocusaurus},
	{"sphinx", "Sphinx", []string{"conf.py"}, openSphinx},
	{"hugo", "Hugo", hugoConfigs(), openHugo},
	{"jekyll", "Jekyll", []string{"_config.yml", "_config.yaml"}, openJekyll},
}

// The choices beside the names of the generators.
const (
	Auto = "auto"
	None = "none"
)

// Choices lists what a [Finder] can be told to look for.
func Choices() []string {
	all := []string{Auto, None}
	for _, k := range kinds {
		all = append(all, k.name)
	}
	return all
}

// Site is a project of one generator. Its paths are absolute.
type Site struct {
	Generator string // as its makers write it
	Config    string // empty if the generator was named, and has no config file here
	// Settings are the options for a check that the config has. Notes are for the user.
	Settings []Setting
	Notes    []string

	rules  rules
	folder string // the project's
	// roots hold the pages. The links of the files in templates are made whole by a build.
	roots, templates []string
	// excludes, if set, reports whether the config asks for a page's links not to be checked.
	excludes func(path string) bool
	// isLeftOut, if set, reports whether a file is among the sources but is not published, as a draft is.
	isLeftOut func(path string) bool
	web
}

// Setting is a flag of the check command, with a value. Origin is the name that the config has for it.
type Setting struct{ Origin, Name, Value string }

// in returns the absolute path for one in the config, which starts from the project's folder.
func (s *Site) in(path ...string) string {
	if joined := filepath.Join(path...); filepath.IsAbs(joined) {
		return joined
	}
	return filepath.Join(s.folder, filepath.Join(path...))
}

// within returns a path from a folder, with forward slashes, and whether it is in that folder.
func within(folder, path string) (string, bool) {
	inside, err := filepath.Rel(folder, path)
	return filepath.ToSlash(inside), err == nil && filepath.IsLocal(inside)
}

func withinAny(folders []string, path string) bool {
	return slices.ContainsFunc(folders, func(folder string) bool {
		_, ok := within(folder, path)
		return ok
	})
}

// IsTemplate reports whether a file is a part of the site's theme.
func (s *Site) IsTemplate(path string) bool { return withinAny(s.templates, path) }

// IsPage reports whether the generator makes a page of a file.
func (s *Site) IsPage(path string) bool {
	return withinAny(s.roots, path) && !s.IsTemplate(path) && s.rules.formatOf(path) != ""
}

// IsPartial reports whether a file is in the site's sources but has no page of its own.
func (s *Site) IsPartial(path string) bool {
	return !s.IsPage(path) || s.isLeftOut != nil && s.isLeftOut(path) || len(s.routesOf(path)) == 0
}

// Excludes reports whether the site's config asks for a file's links not to be checked.
func (s *Site) Excludes(path string) bool { return s.excludes != nil && s.excludes(path) }

// Finder finds the sites that files belong to. It is safe for concurrent use.
type Finder struct {
	// Choice is one of [Choices].
	Choice string

	mu       sync.Mutex
	byFolder map[string][]*Site // the sites whose config is in a folder
	near     map[string][]*Site // those that a file in a folder may belong to, the nearest first
	assumed  []*Site
	// problems are the config files that could not be read.
	problems []error
}

// besideDocs are the folders in which a project's config may be, although its pages are elsewhere.
var besideDocs = []string{"website", "site", "www", "docs", "doc"}

// SiteOf returns the site that has a file as a page or a template, or nil.
func (f *Finder) SiteOf(path string) *Site {
	if f.Choice == None {
		return nil
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, s := range slices.Concat(f.sitesNear(filepath.Dir(path)), f.assumed) {
		if s.IsPage(path) || s.IsTemplate(path) {
			return s
		}
	}
	return nil
}

// Assume has the chosen generator's default rules apply to the files in a folder, unless they belong to a site with a config.
func (f *Finder) Assume(folder string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	i := slices.IndexFunc(kinds, func(k kind) bool { return k.name == f.Choice })
	hasIt := func(s *Site) bool { return s.folder == folder || withinAny(s.roots, folder) }
	if i >= 0 && !slices.ContainsFunc(slices.Concat(f.sitesNear(folder), f.assumed), hasIt) {
		f.assumed = append(f.assumed, f.open(kinds[i], folder, "")...)
	}
}

// Problems returns an error for each config file that could not be read.
func (f *Finder) Problems() []error {
	f.mu.Lock()
	defer f.mu.Unlock()
	return slices.Clone(f.problems)
}

// sitesNear looks in a folder and in those above it, up to the top of its repository.
func (f *Finder) sitesNear(folder string) []*Site {
	sites, ok := f.near[folder]
	if ok {
		return sites
	}
	if f.near == nil {
		f.near, f.byFolder = map[string][]*Site{}, map[string][]*Site{}
	}
	for _, name := range append([]string{"."}, besideDocs...) {
		sites = append(sites, f.sitesIn(filepath.Join(folder, name))...)
	}
	if parent := filepath.Dir(folder); parent != folder && !exists(filepath.Join(folder, ".git")) {
		sites = append(sites, f.sitesNear(parent)...)
	}
	f.near[folder] = sites
	return sites
}

func (f *Finder) sitesIn(folder string) []*Site {
	sites, ok := f.byFolder[folder]
	if ok || !exists(folder) {
		return sites
	}
	for _, k := range kinds {
		i := slices.IndexFunc(k.configs, func(name string) bool { return isFile(filepath.Join(folder, name)) })
		if i >= 0 && (f.Choice == Auto || f.Choice == k.name) {
			sites = append(sites, f.open(k, folder, filepath.Join(folder, k.configs[i]))...)
		}
	}
	f.byFolder[folder] = sites
	return sites
}

// open returns one site or none.
func (f *Finder) open(k kind, folder, config string) []*Site {
	s := &Site{Generator: k.title, Config: config, folder: folder}
	var err error
	if s.rules, err = k.open(s); err != nil {
		f.problems = append(f.problems, fmt.Errorf("%s cannot be read, so the rules of %s are not followed: %w", config, k.title,
			err))
	}
	if err != nil || s.rules == nil {
		return nil
	}
	return []*Site{s}
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

// firstFile returns the first of the paths that is a file, or "".
func firstFile(paths ...string) string {
	if i := slices.IndexFunc(paths, isFile); i >= 0 {
		return paths[i]
	}
	return ""
}

// rootOr returns the folder of the pages: the one that the config names, or the whole of the user's folder if there is no config.
func (s *Site) rootOr(name string) string {
	if s.Config == "" && !exists(s.in(name)) {
		return s.folder
	}
	return s.in(name)
}

func isMarkdown(path string) bool {
	format := markup.ByName(filepath.ToSlash(path))
	return format == markup.Markdown || format == markup.MDX
}

// markdownOnly is the formatOf of a generator that reads nothing else.
func markdownOnly(path string) markup.Format {
	if markup.ByName(filepath.ToSlash(path)) == markup.Markdown {
		return markup.Markdown
	}
	return ""
}

func trimExt(name string) string { return strings.TrimSuffix(name, filepath.Ext(name)) }
