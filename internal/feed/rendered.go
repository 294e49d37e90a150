package feed

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/feed/format"
)

// Rendered is a local feed whose records another program has rendered, as Scrapy's exporters do.
type Rendered struct {
	// Path has {batch} in it if BatchItems is set. The batch's number then has at least BatchDigits digits.
	Path        string        `json:"path"`
	BatchItems  int           `json:"batch_items"`
	BatchDigits int           `json:"batch_digits"`
	Layout      format.Layout `json:"layout"`
	// OwnWindow leaves out the items of other windows.
	OwnWindow bool `json:"own_window"`
	// Overwrite replaces a file that this crawl did not write.
	Overwrite bool `json:"overwrite"`
	// OmitEmpty leaves no file if there is no record.
	OmitEmpty bool `json:"omit_empty"`
}

// Spec returns the feed's spec for a run of the given window.
func (r Rendered) Spec(window string) (Spec, error) {
	s := Spec{
		target: r.Path, output: outputOptions{Layout: &r.Layout}, limits: batchLimits{items: r.BatchItems},
		batchDigits: r.BatchDigits, overwrite: r.Overwrite, omitEmpty: r.OmitEmpty,
	}
	if r.OwnWindow {
		s.output.Window = window
	}
	if strings.Contains(filepath.Dir(r.Path), batchPlaceholder) || s.batched() != (r.BatchItems > 0) {
		return s, fmt.Errorf("feed %s: the batch's number goes in the file's own name", r.Path)
	}
	return s, nil
}

// rendering returns what was rendered of a record for the feed, or "".
func (o outputOptions) rendering(r *crawl.Record) string {
	return gjson.GetBytes(r.Rendered, o.Layout.ID).Raw
}

var errEnough = errors.New("enough")

// firstColumns returns c if it has columns, and otherwise the fields of the first object.
func firstColumns(c format.Columns, objects format.Objects) (format.Columns, error) {
	if len(c) > 0 {
		return c, nil
	}
	err := objects(func(object []byte) error { return cmp.Or(c.AddFields(object), errEnough) })
	if errors.Is(err, errEnough) {
		err = nil
	}
	return c, err
}
