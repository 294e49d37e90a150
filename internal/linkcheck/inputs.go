package linkcheck

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/dogged-crawler/dogged/internal/text/secret"
	"github.com/dogged-crawler/dogged/internal/weburl"
)

const stdinName = "stdin"

// inputs holds the sources and URLs that the user's arguments expand to.
type inputs struct {
	options *Options
	sources []*source
	urls    []weburl.URL
	// hosts holds the hosts that the user named, each with the credentials from its URL, if any.
	hosts map[string]*url.Userinfo
	// names has the name of each source by its absolute path, which is empty for standard input.
	names   map[string]string
	workDir string // the working folder, as an absolute path
}

func findInputs(o *Options) (_ *inputs, err error) {
	in := &inputs{options: o, hosts: map[string]*url.Userinfo{}, names: map[string]string{}}
	if in.workDir, err = os.Getwd(); err != nil {
		return nil, err
	}
	if o.baseURL != "" {
		in.hosts[o.baseURL.Host()] = nil
	}
	for _, input := range o.Inputs {
		if err := in.add(input); err != nil {
			return nil, err
		}
	}
	return in, nil
}

func (in *inputs) abs(name string) string {
	if filepath.IsAbs(name) {
		return filepath.Clean(name)
	}
	return filepath.Join(in.workDir, name)
}

func (in *inputs) add(input string) error {
	if input == "-" {
		in.addSource(&source{name: stdinName, folder: in.workDir})
		return nil
	}
	if strings.Contains(input, "://") {
		return in.addURL(input)
	}
	info, err := os.Stat(input)
	switch {
	case err == nil && info.IsDir():
		return in.addFolder(input)
	case err == nil:
		if !in.excluded(input) {
			in.addFile(input, filepath.Dir(input))
		}
		return nil
	case strings.ContainsAny(input, "*?[{"):
		return in.addGlob(input)
	case errors.Is(err, fs.ErrNotExist):
		return fmt.Errorf("there is no file or folder %q; a URL starts with https:// or http://", secret.MaskURL(input))
	}
	return fmt.Errorf("an input cannot be read: %w", errors.Unwrap(err))
}

func (in *inputs) addURL(input string) error {
	u, user, err := weburl.Parse(input)
	switch {
	case err != nil:
		return fmt.Errorf("input %.200q: %w", secret.MaskURL(input), err)
	case in.options.offline:
		return fmt.Errorf("%s cannot be read with --offline; name files, or leave that out", u)
	}
	in.hosts[u.Host()] = cmp.Or(in.hosts[u.Host()], user)
	if !slices.Contains(in.urls, u) {
		in.urls = append(in.urls, u)
	}
	return nil
}

func (in *inputs) addFile(name, folder string) {
	in.addSource(&source{name: filepath.Clean(name), path: in.abs(name), folder: in.abs(folder)})
}

func (in *inputs) addSource(s *source) {
	if in.names[s.path] == "" {
		in.names[s.path] = s.name
		in.sources = append(in.sources, s)
	}
}

// addGlob expands a glob that the shell did not, because it was quoted or the shell cannot. It skips the same hidden, ignored
// and excluded files as addFolder.
func (in *inputs) addGlob(glob string) error {
	folder, rest := doublestar.SplitPattern(filepath.ToSlash(glob))
	if !doublestar.ValidatePattern(rest) {
		return fmt.Errorf("%q is neither a file nor a glob; check its brackets and braces", glob)
	}
	w := &walker{
		options: in.options, inputs: in, root: filepath.FromSlash(folder), glob: rest,
		globNamesHidden: strings.HasPrefix(rest, ".") || strings.Contains(rest, "/."),
	}
	if _, err := os.Stat(w.root); err == nil {
		if err := w.run(); err != nil {
			return err
		}
	}
	if w.found == 0 {
		return fmt.Errorf("no file matches %q%s", secret.MaskURL(glob), w.skippedHint())
	}
	return nil
}

func (in *inputs) addFolder(folder string) error {
	w := &walker{options: in.options, inputs: in, root: folder}
	if err := w.run(); err != nil || w.found > 0 {
		return err
	}
	return fmt.Errorf("the folder %s has no HTML, Markdown, reStructuredText or text files%s", folder, w.skippedHint())
}

// excluded reports whether --exclude-path matches a path or a folder above it. A relative glob may start at any level, so "old"
// excludes docs/old/a.md. The path is matched as the user's input spelled it, and is not made absolute.
func (in *inputs) excluded(name string) bool {
	return in.options.excludePatterns.match(filepath.ToSlash(name)) ||
		slices.ContainsFunc(in.options.exclude, func(glob string) bool {
			if !filepath.IsAbs(glob) {
				glob = "**/" + glob
			}
			matched, _ := doublestar.Match(filepath.ToSlash(glob)+"{,/**}", filepath.ToSlash(filepath.Clean(name)))
			return matched
		})
}
