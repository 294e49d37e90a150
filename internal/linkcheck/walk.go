package linkcheck

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/dogged-crawler/dogged/internal/linkcheck/gitignore"
	"github.com/dogged-crawler/dogged/internal/linkcheck/markup"
)

// walker finds the documents in a folder, or the files there that match a glob.
type walker struct {
	options         *Options
	inputs          *inputs
	root, glob      string
	globNamesHidden bool
	found, skipped  int
}

func (w *walker) run() error {
	return w.visitFolder(w.root, "", gitignore.Inherited(w.inputs.abs(w.root)))
}

func (w *walker) skippedHint() string {
	if w.skipped == 0 {
		return ""
	}
	return "; some were left out, so see --no-gitignore, --hidden and --exclude-path"
}

// visitFolder adds the matching files in a folder and its subfolders; below is the folder's path from the root. It does not
// follow symbolic links to folders, because they could form a loop.
func (w *walker) visitFolder(folder, below string, rules gitignore.Rules) error {
	entries, err := os.ReadDir(folder)
	if err != nil {
		return fmt.Errorf("%w; mend that, or pass --exclude-path", err)
	}
	rules = rules.Enter(w.inputs.abs(folder))
	for _, entry := range entries {
		name, inside := filepath.Join(folder, entry.Name()), below+entry.Name()
		switch {
		case entry.Name() == ".git" || w.isReport(name):
		case entry.Name()[0] == '.' && !w.globNamesHidden && !w.options.hidden,
			w.inputs.excluded(name), !w.options.noGitignore && rules.Ignores(w.inputs.abs(name), entry.IsDir()):
			w.skipped++
		case entry.IsDir():
			if w.glob == "" || strings.Contains(w.glob, "**") || strings.Count(inside, "/") < strings.Count(w.glob, "/") {
				if err := w.visitFolder(name, inside+"/", rules); err != nil {
					return err
				}
			}
		case w.matches(inside) && (entry.Type().IsRegular() || isFile(name)):
			w.found++
			w.inputs.addFile(name, w.root)
		}
	}
	return nil
}

// isReport reports whether a file is this check's own output. Reading it would check the links in the previous report.
func (w *walker) isReport(name string) bool {
	report := w.options.Output
	if w.options.Format == "sphinx" {
		report = filepath.Join(report, "output.txt")
	}
	return w.options.Output != "" && w.inputs.abs(name) == w.inputs.abs(report)
}

func (w *walker) matches(inside string) bool {
	if w.glob == "" {
		return markup.ByName(inside) != ""
	}
	matched, _ := doublestar.Match(w.glob, inside)
	return matched
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}
