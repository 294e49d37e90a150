package feed

import (
	"path/filepath"
	"strings"

	"github.com/dogged-crawler/dogged/internal/text/suggest"

	"github.com/dogged-crawler/dogged/internal/crawl"
)

func isLocal(name string) bool { return name != stdout && !strings.Contains(name, "://") }

// StoredName is what the store knows a feed by.
func (c *Config) StoredName(spec Spec) string {
	if spec.kind == toStdout {
		return stdout
	}
	name := spec.String()
	if !isLocal(name) {
		return name
	}
	if c.inFleet() { // the same command means the same feed, wherever it is run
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

// Location is where a stored name points, as seen from the working folder.
func Location(home, name string) string {
	if !isLocal(name) || filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(home, filepath.FromSlash(name))
}

// Named returns the stored name of the feed that the user means by text, which may be as `status` shows it.
func Named(config *Config, text string) (string, error) {
	feeds, err := config.Store.Feeds()
	if err != nil {
		return "", err
	}
	var shown []string
	spec, parseErr := Parse(text)
	for _, f := range feeds {
		shown = append(shown, Location(config.Home, f.Name))
		if shown[len(shown)-1] == text || parseErr == nil && config.StoredName(spec) == f.Name {
			return f.Name, nil
		}
	}
	return "", crawl.Usagef("the crawl has no such feed; %s", suggest.Hint(text, shown))
}
