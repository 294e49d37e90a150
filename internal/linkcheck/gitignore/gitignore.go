// Package gitignore says which files git would ignore.
package gitignore

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/dogged-crawler/dogged/internal/text/charset"
)

// Rules are the ignore patterns that apply in a folder, in rising order of precedence. The zero value ignores nothing.
type Rules []rule

type rule struct {
	folder               string // what glob is relative to: an absolute path that ends in a separator
	glob                 string
	negated, foldersOnly bool
}

// Inherited returns the rules that folder, an absolute path, inherits from .git/info/exclude and from the .gitignore files
// above it in its repository. If those rules ignore the folder itself, Inherited returns none, because the user asked for
// that folder by name.
func Inherited(folder string) Rules {
	chain := []string{folder}
	for top := folder; ; chain = append(chain, top) {
		if _, err := os.Stat(filepath.Join(top, ".git")); err == nil {
			break
		}
		if top == filepath.Dir(top) {
			return nil
		}
		top = filepath.Dir(top)
	}
	slices.Reverse(chain)
	rules := Rules{}.withFile(chain[0], filepath.Join(".git", "info", "exclude"))
	for i, inner := range chain[1:] {
		if rules = rules.Enter(chain[i]); rules.Ignores(inner, true) {
			return nil
		}
	}
	return rules
}

// Enter returns r plus the rules of the .gitignore in folder, an absolute path. It does not change r.
func (r Rules) Enter(folder string) Rules { return r.withFile(folder, ".gitignore") }

// braceEscaper makes braces literal, as they are to git. doublestar would read {a,b} as alternatives.
var braceEscaper = strings.NewReplacer(`\{`, `\{`, `\}`, `\}`, "{", `\{`, "}", `\}`)

func (r Rules) withFile(folder, name string) Rules {
	data, _ := os.ReadFile(filepath.Join(folder, name)) // git also skips a file that it cannot read
	return r.with(folder, charset.DecodeFile(data))
}

// Parse returns the rules of a text in the syntax of .gitignore, for the files in a folder.
func Parse(folder, text string) Rules { return Rules{}.with(folder, text) }

func (r Rules) with(folder, text string) Rules {
	folder, r = strings.TrimSuffix(folder, string(filepath.Separator))+string(filepath.Separator), slices.Clip(r)
	for line := range strings.Lines(text) {
		glob := strings.TrimRight(line, " \n")
		if strings.HasSuffix(glob, `\`) && strings.HasPrefix(line[len(glob):], " ") {
			glob += " "
		}
		if glob == "" || glob[0] == '#' {
			continue
		}
		next := rule{folder: folder}
		glob, next.negated = strings.CutPrefix(glob, "!")
		if glob, next.foldersOnly = strings.CutSuffix(glob, "/"); !strings.Contains(glob, "/") {
			glob = "**/" + glob
		} else if strings.HasSuffix(glob, "/**") { // matches what is in the folder, but not the folder itself
			glob += "/*"
		}
		next.glob = braceEscaper.Replace(strings.TrimPrefix(glob, "/"))
		r = append(r, next)
	}
	return r
}

// Ignores reports whether an absolute path is ignored. It assumes that the folder that contains the path is not.
func (r Rules) Ignores(path string, isFolder bool) bool {
	for _, rule := range slices.Backward(r) {
		if inside, ok := strings.CutPrefix(path, rule.folder); ok && (isFolder || !rule.foldersOnly) {
			if matched, _ := doublestar.Match(rule.glob, filepath.ToSlash(inside)); matched { // a bad pattern matches nothing
				return !rule.negated
			}
		}
	}
	return false
}
