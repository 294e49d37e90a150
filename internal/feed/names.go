package feed

import (
	"path/filepath"
	"strings"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/text/suggest"
)

func isLocal(name string) bool { return name != stdout && !strings.Contains(name, "://") }

// StoredName returns the name under which the store keeps a feed. For a local file, that is its path relative to Home or,
// in a fleet, the path as given.
func (c *Config) StoredName(spec Spec) string {
	if spec.kind == toStdout {
		return stdout
	}
	name := spec.String()
	if !isLocal(name) {
		return name
	}
	if c.inFleet() { // the same command must name the same feed on every machine
		return filepath.ToSlash(filepath.Clean(name))
	}
	home, _ := filepath.Abs(c.Home) // if there is no working folder, the path stands as given
	if abs, err := filepath.Abs(name); err == nil {
		name = abs
	}
	if relative, err := filepath.Rel(home, name); err == nil {
		name = relative
	}
	return filepath.ToSlash(name)
}

// ResolveName turns a stored name back into a path that is valid from the working folder. A name that is not a local file's
// is returned as it is.
func ResolveName(home, name string) string {
	if !isLocal(name) || filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(home, filepath.FromSlash(name))
}

// FindStoredName returns the stored name of the feed that text refers to. text is either a spec or a name as `status` shows it.
func FindStoredName(config *Config, text string) (string, error) {
	feeds, err := config.Store.Feeds()
	if err != nil {
		return "", err
	}
	var shown []string
	spec, parseErr := Parse(text)
	for _, f := range feeds {
		shown = append(shown, ResolveName(config.Home, f.Name))
		if shown[len(shown)-1] == text || parseErr == nil && config.StoredName(spec) == f.Name {
			return f.Name, nil
		}
	}
	return "", crawl.Usagef("the crawl has no such feed; %s", suggest.Hint(text, shown))
}
