package feed

import (
	"strings"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/sys/s3"
	"github.com/dogged-crawler/dogged/internal/weburl"
)

// Hold is a feed that still needs a window's items.
type Hold struct {
	Name, Reason string
}

// Holds returns the feeds that keep a window from being pruned, given the windows that are later than it.
func Holds(store Store, window crawl.Window, later []crawl.Window) (holds []Hold, _ error) {
	feeds, err := loadProgress(store)
	for _, p := range feeds {
		switch {
		case window.LastItem == 0: // it has no items and no removals
		case p.takes(window) && p.Cursor < window.LastItem:
			holds = append(holds, Hold{p.Name, "has not been given all its items"})
		case p.isRewritten() && p.Output.Window == "":
			holds = append(holds, Hold{p.Name, "is written from the first item by every run, and would lose its items"})
		case p.Output.Changes && p.mayWriteNext(later):
			holds = append(holds, Hold{p.Name, "compares the next window with it, and may have more of that window to write"})
		}
	}
	return holds, err
}

func (p progress) takes(w crawl.Window) bool {
	return p.Output.Window == "" || p.Output.Window == w.Label
}

// isRewritten reports whether a run that has anything to add writes the whole feed again.
func (p progress) isRewritten() bool {
	batched := strings.Contains(p.Name, batchPlaceholder) || weburl.HasScheme(p.Name)
	return !batched && (p.Output.fileFormat().WholeOnly() || strings.HasPrefix(p.Name, s3.Scheme))
}

// mayWriteNext reports whether the feed may yet write records of the later windows, up to the first that is complete.
func (p progress) mayWriteNext(later []crawl.Window) bool {
	for i, w := range later {
		if isNewest := i == len(later)-1; p.takes(w) && (p.Cursor < w.LastItem || isNewest && p.isRewritten()) {
			return true
		}
		if w.Complete {
			break
		}
	}
	return false
}
