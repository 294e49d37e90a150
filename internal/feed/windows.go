package feed

import (
	"slices"
	"strings"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/s3"
	"github.com/dogged-crawler/dogged/internal/suggest"
)

// ForRun fills in the names of a run's feeds. One with {window} in its name is
// joined by those of other windows that earlier runs left incomplete.
func ForRun(specs []Spec, config *Config, crawlName, window string) ([]Spec, error) {
	known, err := loadAll(config.Store)
	var all []Spec
	for _, spec := range specs {
		all = append(all, spec.For(crawlName, window))
		for _, p := range known {
			earlier := spec.For(crawlName, p.Shape.Window)
			if spec.ByWindow() && p.Shape.Window != window && (p.Lag > 0 || p.Intent != "") &&
				config.StoredName(earlier) == p.Name && earlier.shape.equal(p.Shape) {
				all = append(all, earlier)
			}
		}
	}
	return all, err
}

// Hold is a feed that still needs a window's items.
type Hold struct {
	Name, Reason string
}

// Holds returns the feeds that keep a window from being pruned.
func Holds(store Store, window crawl.Window) (holds []Hold, _ error) {
	known, err := loadAll(store)
	for _, p := range known {
		batched := strings.Contains(p.Name, batchPart) || strings.HasPrefix(p.Name, "http")
		rewritten := !batched && (p.Shape.Format == parquetFormat || strings.HasPrefix(p.Name, s3.Scheme))
		switch {
		case window.Items == 0 || !slices.Contains([]string{"", window.Label}, p.Shape.Window):
		case p.Cursor < window.LastItem:
			holds = append(holds, Hold{p.Name, "has not been given all its items"})
		case rewritten && p.Shape.Window == "":
			holds = append(holds, Hold{p.Name, "is written from the first item by every run, and would lose its items"})
		}
	}
	return holds, err
}

// Named returns the stored name of the feed that the user means by text, which may be as `status` shows it.
func Named(config *Config, text string) (string, error) {
	known, err := config.Store.Feeds()
	if err != nil {
		return "", err
	}
	var shown []string
	spec, parseErr := Parse(text)
	for _, f := range known {
		shown = append(shown, Location(config.Home, f.Name))
		if shown[len(shown)-1] == text || parseErr == nil && config.StoredName(spec) == f.Name {
			return f.Name, nil
		}
	}
	return "", crawl.Usagef("the crawl has no such feed; %s", suggest.Hint(text, shown))
}
