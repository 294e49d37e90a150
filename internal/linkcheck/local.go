package linkcheck

import (
	"errors"
	"io/fs"
	"path/filepath"
	"strings"

	"github.com/dogged-crawler/dogged/internal/linkcheck/markup"
)

// The default index files of a folder, for links from HTML and from other formats. GitHub shows a folder's README as its index.
var (
	siteIndexes       = []string{"index.html", "index.htm"}
	repositoryIndexes = []string{"README.md", "index.md", "index.html"}
)

// checkFile returns the verdict on a link from a local source to the absolute path of a file or folder.
func (c *checker) checkFile(from *source, path string, wantsFolder bool, anchor string) Verdict {
	f := c.files.get(path)
	info, err := f.stat()
	if err != nil || info.IsDir() && !wantsFolder { // guide.html may exist next to guide/
		stems := []string{path}
		if err != nil { // as in lychee, guide.md also stands for guide.html
			stems = append(stems, strings.TrimSuffix(path, filepath.Ext(path)))
		}
		for _, stem := range stems {
			for _, extension := range c.options.fallbackExtensions {
				if other := c.files.get(stem + "." + strings.TrimPrefix(extension, ".")); other.isFile() {
					return checkAnchor(from, other, anchor)
				}
			}
		}
	}
	switch {
	case errors.Is(err, fs.ErrPermission):
		return Verdict{Status: Unknown, Info: err.Error(), Cause: Denied}
	case err != nil:
		return Verdict{Status: Broken, Info: "there is no file " + c.displayPath(path)}
	case wantsFolder && !info.IsDir():
		return Verdict{Status: Broken, Info: c.displayPath(path) + " is a file, and the link ends in a slash"}
	case !info.IsDir():
		return checkAnchor(from, f, anchor)
	}
	// A web server needs an index file to show a folder, but a repository host does not. So by default only links from HTML
	// need one.
	indexes, needed := c.options.indexFiles, len(c.options.indexFiles) > 0
	if !needed {
		indexes, needed = repositoryIndexes, from.Format == markup.HTML
		if needed {
			indexes = siteIndexes
		}
	}
	for _, name := range indexes {
		if index := c.files.get(filepath.Join(path, name)); index.isFile() {
			return checkAnchor(from, index, anchor)
		} else if name == "." { // "." in --index-files accepts a folder with no index
			needed = false
		}
	}
	if needed {
		return Verdict{Status: Broken, Info: "the folder " + c.displayPath(path) + " has no " + strings.Join(indexes, " or ")}
	}
	return Verdict{Status: Working}
}

func (f *file) isFile() bool {
	info, err := f.stat()
	return err == nil && info.Mode().IsRegular()
}

func checkAnchor(from *source, f *file, anchor string) Verdict {
	if anchor == "" || !f.isFile() {
		return Verdict{Status: Working}
	}
	page, err := f.page()
	switch {
	case page != nil && page.Site.Generator != "":
		return checkPageAnchor(from, f, page, anchor)
	case err == nil && !markup.ByName(filepath.ToSlash(f.path)).HasAnchors():
		return Verdict{Status: Working}
	case err == nil:
		_, err = f.read()
	}
	switch {
	case err != nil:
		return Verdict{Status: Unknown, Info: "the file is there, and its anchors could not be read: " + err.Error()}
	case f.anchors().lacks(anchor):
		return missingAnchor(anchor, 0)
	}
	return Verdict{Status: Working}
}

// displayPath returns a path relative to the working folder if it is inside that folder, and otherwise unchanged.
func (c *checker) displayPath(path string) string {
	if inside, ok := relativePath(c.inputs.workDir, path); ok {
		return inside
	}
	return path
}

func relativePath(folder, path string) (string, bool) {
	inside, err := filepath.Rel(folder, path)
	return inside, err == nil && filepath.IsLocal(inside)
}
