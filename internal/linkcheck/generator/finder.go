package generator

import (
	"fmt"
	"path/filepath"
	"slices"
	"sync"
)

// kind is a generator that a [Finder] can recognize.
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
	{"docusaurus", "Docusaurus", docusaurusConfigs, openDocusaurus},
	{"sphinx", "Sphinx", []string{"conf.py"}, openSphinx},
	{"hugo", "Hugo", hugoConfigs(), openHugo},
	{"jekyll", "Jekyll", []string{"_config.yml", "_config.yaml"}, openJekyll},
}

// Auto has a [Finder] look for every generator.
const Auto = "auto"

const none = "none"

// Choices lists what a [Finder] can be told to look for.
func Choices() []string {
	all := []string{Auto, none}
	for _, k := range kinds {
		all = append(all, k.name)
	}
	return all
}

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

// configFolders are the subfolders in which a project's config may be, although its pages are elsewhere.
var configFolders = []string{"website", "site", "www", "docs", "doc"}

// SiteOf returns the site that has a file as a page or a template, or nil.
func (f *Finder) SiteOf(path string) *Site {
	if f.Choice == none {
		return nil
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, s := range slices.Concat(f.sitesNear(filepath.Dir(path)), f.assumed) {
		if s.IsPage(path) || s.isTemplate(path) {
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
	coversFolder := func(s *Site) bool { return s.folder == folder || withinAny(s.roots, folder) }
	if i >= 0 && !slices.ContainsFunc(slices.Concat(f.sitesNear(folder), f.assumed), coversFolder) {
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
	for _, name := range append([]string{"."}, configFolders...) {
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
		err = fmt.Errorf("%s cannot be read, so the rules of %s are not followed: %w", config, k.title, err)
		f.problems = append(f.problems, err)
	}
	if err != nil || s.rules == nil {
		return nil
	}
	return []*Site{s}
}
