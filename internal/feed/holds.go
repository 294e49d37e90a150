package feed

import (
	"slices"
	"strings"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/sys/s3"
	"github.com/dogged-crawler/dogged/internal/weburl"
)

// Hold is a feed that still needs a window's items.
type Hold struct {
	Name, Reason string
}

// Holds returns the feeds that keep a window from being pruned.
func Holds(store Store, window crawl.Window) (holds []Hold, _ error) {
	feeds, err := loadProgress(store)
	for _, p := range feeds {
		batched := strings.Contains(p.Name, batchPlaceholder) || weburl.HasScheme(p.Name)
		rewritten := !batched && (p.Output.fileFormat().WholeOnly() || strings.HasPrefix(p.Name, s3.Scheme))
		switch {
		case window.Items == 0 || !slices.Contains([]string{"", window.Label}, p.Output.Window):
		case p.Cursor < window.LastItem:
			holds = append(holds, Hold{p.Name, "has not been given all its items"})
		case rewritten && p.Output.Window == "":
			holds = append(holds, Hold{p.Name, "is written from the first item by every run, and would lose its items"})
		}
	}
	return holds, err
}
