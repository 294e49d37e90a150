package linkcheck

import (
	"errors"
	"io/fs"
	"path/filepath"
	"strings"

	"github.com/dogged-crawler/dogged/internal/linkcheck/markup"
)

// The index files of a folder, unless the user names some. GitHub shows a README for one.
var (
	siteIndexes       = []string{"index.html", "index.htm"}
	repositoryIndexes = []string{"README.md", "index.md", "index.html"}
)

// checkFile judges a link from a local source to an absolute path.
func (c *checker) checkFile(from *source, path string, wantsFolder bool, anchor string) Verdict {
	f := c.files.at(path)
	info, err := f.stat()
	if err != nil || info.IsDir() && !wantsFolder { // guide.html may stand beside guide/
		for _, extension := range c.fallbackExtensions {
			if other := c.files.at(path + "." + strings.TrimPrefix(extension, ".")); other.isFile() {
				return checkAnchor(other, anchor)
			}
		}
	}
	switch {
	case errors.Is(err, fs.ErrPermission):
		return Verdict{Status: Unknown, Info: err.Error(), Cause: Denied}
	case err != nil:
		return Verdict{Status: Broken, Info: "there is no file " + c.shown(path)}
	case wantsFolder && !info.IsDir():
		return Verdict{Status: Broken, Info: c.shown(path) + " is a file, and the link ends in a slash"}
	case !info.IsDir():
		return checkAnchor(f, anchor)
	}
	// A web server needs an index to show a folder, and a repository does not.
	indexes, needed := c.indexFiles, len(c.indexFiles) > 0
	if !needed {
		indexes, needed = repositoryIndexes, from.Format == markup.HTML
		if needed {
			indexes = siteIndexes
		}
	}
	for _, name := range indexes {
		if index := c.files.at(filepath.Join(path, name)); index.isFile() {
			return checkAnchor(index, anchor)
		} else if name == "." { // the folder itself will do
			needed = false
		}
	}
	if needed {
		return Verdict{Status: Broken, Info: "the folder " + c.shown(path) + " has no " + strings.Join(indexes, " or ")}
	}
	return Verdict{Status: Working}
}

func (f *file) isFile() bool {
	info, err := f.stat()
	return err == nil && info.Mode().IsRegular()
}

func checkAnchor(f *file, anchor string) Verdict {
	if anchor == "" || !markup.ByName(filepath.ToSlash(f.path)).HasAnchors() || !f.isFile() {
		return Verdict{Status: Working}
	}
	if _, err := f.read(); err != nil {
		return Verdict{Status: Unknown, Info: "the file is there, and its anchors could not be read: " + err.Error()}
	}
	if f.anchors().lack(anchor) {
		return missingAnchor(anchor, 0)
	}
	return Verdict{Status: Working}
}

// shown is a path as short as it can be from the working folder.
func (c *checker) shown(path string) string {
	if inside, ok := within(c.work, path); ok {
		return inside
	}
	return path
}

func within(folder, path string) (string, bool) {
	inside, err := filepath.Rel(folder, path)
	return inside, err == nil && filepath.IsLocal(inside)
}
