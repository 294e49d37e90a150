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

// walk finds the documents in a folder, or the files there that match a glob.
type walk struct {
	*inputs
	top, glob      string
	hidden         bool
	found, skipped int
}

func (w *walk) all() error {
	return w.folder(w.top, "", gitignore.Inherited(w.abs(w.top)))
}

func (w *walk) hint() string {
	if w.skipped == 0 {
		return ""
	}
	return "; some were left out, so see --no-gitignore, --hidden and --exclude-path"
}

// folder follows no symbolic link to another, which could lead round in a circle.
func (w *walk) folder(folder, below string, rules gitignore.Rules) error {
	entries, err := os.ReadDir(folder)
	if err != nil {
		return fmt.Errorf("%w; mend that, or pass --exclude-path", err)
	}
	rules = rules.Enter(w.abs(folder))
	for _, entry := range entries {
		name, inside := filepath.Join(folder, entry.Name()), below+entry.Name()
		switch {
		case entry.Name() == ".git" || w.isReport(name):
		case entry.Name()[0] == '.' && !w.hidden && !w.Options.hidden,
			w.excluded(name), !w.noGitignore && rules.Ignores(w.abs(name), entry.IsDir()):
			w.skipped++
		case entry.IsDir():
			if w.glob == "" || strings.Contains(w.glob, "**") || strings.Count(inside, "/") < strings.Count(w.glob, "/") {
				if err := w.folder(name, inside+"/", rules); err != nil {
					return err
				}
			}
		case w.wants(inside) && (entry.Type().IsRegular() || isFile(name)):
			w.found++
			w.addFile(name, w.top)
		}
	}
	return nil
}

// isReport keeps the links in the last report from being reported in the next.
func (w *walk) isReport(name string) bool {
	report := w.Output
	if w.Format == "sphinx" {
		report = filepath.Join(report, "output.txt")
	}
	return w.Output != "" && w.abs(name) == w.abs(report)
}

func (w *walk) wants(inside string) bool {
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
