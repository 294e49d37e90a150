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

// Rules are those in force in a folder. The zero value ignores nothing.
type Rules []rule

type rule struct {
	folder               string // absolute, with a separator at its end
	glob                 string
	negated, foldersOnly bool
}

// Above returns the rules that an absolute folder has from the repository around it. If
// they ignore the folder itself, which is then asked for on purpose, there are none.
func Above(folder string) Rules {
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
		if rules = rules.Enter(chain[i]); rules.Ignore(inner, true) {
			return nil
		}
	}
	return rules
}

// Enter returns the rules with those of an absolute folder's own .gitignore.
func (r Rules) Enter(folder string) Rules { return r.withFile(folder, ".gitignore") }

var braceEscaper = strings.NewReplacer(`\{`, `\{`, `\}`, `\}`, "{", `\{`, "}", `\}`)

func (r Rules) withFile(folder, name string) Rules {
	data, _ := os.ReadFile(filepath.Join(folder, name)) // git passes over one that it cannot read too
	folder, r = strings.TrimSuffix(folder, string(filepath.Separator))+string(filepath.Separator), slices.Clip(r)
	for line := range strings.Lines(charset.DecodeFile(data)) {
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
		} else if strings.HasSuffix(glob, "/**") { // what is inside, and not the folder
			glob += "/*"
		}
		next.glob = braceEscaper.Replace(strings.TrimPrefix(glob, "/"))
		r = append(r, next)
	}
	return r
}

// Ignore reports whether an absolute path is ignored, given that its folder is not.
func (r Rules) Ignore(path string, isFolder bool) bool {
	for _, rule := range slices.Backward(r) {
		if inside, ok := strings.CutPrefix(path, rule.folder); ok && (isFolder || !rule.foldersOnly) {
			if matched, _ := doublestar.Match(rule.glob, filepath.ToSlash(inside)); matched { // a bad pattern matches nothing
				return !rule.negated
			}
		}
	}
	return false
}
