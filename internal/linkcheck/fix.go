package linkcheck

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"github.com/dogged-crawler/dogged/internal/linkcheck/markup"
	"github.com/dogged-crawler/dogged/internal/sys/disk"
	"github.com/dogged-crawler/dogged/internal/text/human"
	"github.com/dogged-crawler/dogged/internal/weburl"
)

// fixer rewrites the links that redirect permanently.
type fixer struct {
	*checker
	diff    strings.Builder
	links   int64
	changed map[string]bool // by the names in the diff
}

// fixLinks rewrites the files, and marks the rewritten links as working. For a dry run, it only returns the diff.
func (c *checker) fixLinks(all []occurrence) (diff string, _ error) {
	f := &fixer{checker: c, changed: map[string]bool{}}
	for start, end := 0, 0; start < len(all); start = end {
		for end < len(all) && all[end].file == all[start].file {
			end++
		}
		if err := f.fixFile(all[start:end]); err != nil {
			return "", fmt.Errorf("%s cannot be fixed: %w", all[start].Source, err)
		}
	}
	verb := "Fixed"
	if c.options.DryRun {
		verb = "Would fix"
	}
	c.hooks.Notify(fmt.Sprintf("%s %s in %s.", verb, human.Plural(f.links, "link"), human.Plural(int64(len(f.changed)), "file")))
	return f.diff.String(), nil
}

func (f *fixer) fixFile(all []occurrence) error {
	r := &rewrite{files: &f.files, path: all[0].file, moves: map[string]string{}}
	for _, occ := range all {
		if isMoved(occ) && f.reasonToLeave(occ) == "" {
			r.moves[occ.URL] = newAddress(occ)
			if !slices.Contains(r.readers, occ.from) {
				r.readers = append(r.readers, occ.from)
			}
		}
	}
	if err := r.run(); err != nil {
		return err
	}
	name := nameInDiff(r.path)
	if r.after != r.before && !f.changed[name] {
		f.changed[name] = true
		if f.options.DryRun {
			f.diff.WriteString(udiff.Unified("a/"+name, "b/"+name, r.before, r.after))
		} else if err := replaceFile(r.path, []byte(r.after)); err != nil {
			return err
		}
	}
	for i, occ := range all {
		if !isMoved(occ) {
			continue
		}
		reason := f.reasonToLeave(occ)
		if reason == "" && (!f.changed[name] || r.remaining[markup.Link{Ref: occ.URL, Line: occ.Line}]) {
			reason = "it is not spelt out, or a change would alter more than the link"
		}
		if reason != "" {
			notice := fmt.Sprintf("%s:%d: not fixed, because %s: %s", occ.Source, occ.Line, reason, occ.URL)
			f.hooks.Notify(human.Printable(notice))
			continue
		}
		f.links++
		if !f.options.DryRun {
			all[i].Verdict = Verdict{Status: Working, Info: "rewritten to " + r.moves[occ.URL]}
		}
	}
	return nil
}

// nameInDiff returns a file's name for a diff. Git would not apply a diff that names a symbolic link or an absolute path.
func nameInDiff(path string) string {
	name, _ := filepath.Rel(realPath("."), realPath(path)) // this fails only across drives
	return filepath.ToSlash(cmp.Or(name, path))
}

// realPath is absolute, and has no symbolic link in it if the file is there.
func realPath(path string) string {
	absolute, _ := filepath.Abs(path) // the working folder was found earlier
	resolved, _ := filepath.EvalSymlinks(absolute)
	return cmp.Or(resolved, absolute)
}

func isMoved(occ occurrence) bool { return occ.Status == Redirected && occ.Permanent && occ.file != "" }

func (f *fixer) reasonToLeave(occ occurrence) string {
	info, err := os.Stat(occ.file)
	_, inWorkDir := relativePath(f.inputs.workDir, occ.file)
	_, inInput := relativePath(occ.from.folder, occ.file)
	final, _, _ := strings.Cut(occ.Info, "#")
	switch to := weburl.URL(final); {
	case err != nil || info.Mode()&0o200 == 0:
		return "the file is read-only"
	case occ.file != occ.from.path && (!inWorkDir && !inInput || f.inputs.excluded(f.displayPath(occ.file))):
		return "it is in an included file that is excluded, or is outside the working folder"
	case occ.isRemapped || !weburl.HasScheme(occ.URL):
		return "the URL that was asked for is not the one that is written"
	case strings.HasPrefix(string(occ.url), "https:") && !strings.HasPrefix(final, "https:"):
		return "it would no longer be https"
	case to.Path() == "/" && occ.url.Path() != "/" && siteName(to) == siteName(occ.url):
		return "it now leads to the home page, so its own page may be gone"
	}
	return ""
}

// siteName is the same for http://example.com/ and https://www.example.com/.
func siteName(u weburl.URL) string { return strings.TrimPrefix(u.Name(), "www.") }

// newAddress keeps the link's own fragment, if it has one.
func newAddress(occ occurrence) string {
	if _, fragment, ok := strings.Cut(occ.URL, "#"); ok {
		final, _, _ := strings.Cut(occ.Info, "#")
		return final + "#" + fragment
	}
	return occ.Info
}

// replaceFile gives a file all of its new content, or leaves it as it was. It keeps the mode and any symbolic link.
func replaceFile(path string, content []byte) error {
	path, mode := realPath(path), os.FileMode(0o644)
	if info, err := os.Stat(path); err == nil {
		mode = info.Mode().Perm()
	}
	temporary, err := os.CreateTemp(filepath.Dir(path), ".dogged-*")
	if err != nil {
		return err
	}
	defer os.Remove(temporary.Name())
	_, err = temporary.Write(content)
	if err = errors.Join(err, temporary.Chmod(mode), temporary.Sync(), temporary.Close()); err != nil {
		return err
	}
	return disk.Rename(temporary.Name(), path)
}
