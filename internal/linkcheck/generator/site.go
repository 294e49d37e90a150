// Package generator knows how site generators turn sources into pages: which files they include, which anchors they make, and
// where a link leads. Each generator's rules are in the file of its name.
package generator

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/dogged-crawler/dogged/internal/linkcheck/markup"
)

// rules are how one generator builds one site.
type rules interface {
	// formatOf returns the format in which the generator reads a file in the site's roots, or "" if the file is no page.
	formatOf(path string) markup.Format
	// includes finds the include directives in the text of a file, which is the page's own or one that the page includes.
	includes(page *Page, file, text string) []include
	// scan sets a page's Document and its anchors from its text.
	scan(page *Page) error
	// resolve finds where a link leads. Ref is its path, with no query or fragment.
	resolve(page *Page, link Link, ref string) Target
	// builtAnchors returns the test for an anchor that a build could give a page, although its source does not show it.
	builtAnchors(page *Page) func(anchor string) bool
}

func anyAnchorIf(may bool) func(string) bool { return func(string) bool { return may } }

// Site is a project of one generator. Its paths are absolute.
type Site struct {
	Generator string // as its makers write it
	Config    string // empty if the generator was named, and has no config file here
	// Settings are the options for a check that the config has. Notes are for the user.
	Settings []Setting
	Notes    []string

	rules  rules
	folder string // the project's
	// roots are the folders of the pages, and templates those of the theme, whose links only a build completes.
	roots, templates []string
	// excludes, if set, reports whether the config asks for a page's links not to be checked.
	excludes func(path string) bool
	// isLeftOut, if set, reports whether a file is among the sources but is not published, as a draft is.
	isLeftOut func(path string) bool
	builtSite
}

// Setting is a flag of the check command, with a value. Origin is the name that the config has for it.
type Setting struct{ Origin, Name, Value string }

// in makes a path from the config absolute. Such a path starts from the project's folder.
func (s *Site) in(path ...string) string {
	if joined := filepath.Join(path...); filepath.IsAbs(joined) {
		return joined
	}
	return filepath.Join(s.folder, filepath.Join(path...))
}

// within returns a path relative to a folder, with forward slashes, and whether the path is inside that folder.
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

// isTemplate reports whether a file is a part of the site's theme.
func (s *Site) isTemplate(path string) bool { return withinAny(s.templates, path) }

// IsPage reports whether the generator makes a page of a file.
func (s *Site) IsPage(path string) bool {
	return withinAny(s.roots, path) && !s.isTemplate(path) && s.rules.formatOf(path) != ""
}

// IsPartial reports whether a file is in the site's sources but has no page of its own.
func (s *Site) IsPartial(path string) bool {
	return !s.IsPage(path) || s.isLeftOut != nil && s.isLeftOut(path) || len(s.routesOf(path)) == 0
}

// Excludes reports whether the site's config asks for a file's links not to be checked.
func (s *Site) Excludes(path string) bool { return s.excludes != nil && s.excludes(path) }

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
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
