package feed

import (
	"io"
	"reflect"

	"github.com/dogged-crawler/dogged/internal/feed/format"
)

// outputOptions holds every choice that decides a feed's bytes. It is stored with the feed's progress, and a feed can be
// continued only with the same options.
type outputOptions struct {
	Format      string   `json:"format"`
	Compression string   `json:"compression,omitempty"`
	NoMeta      bool     `json:"no_meta,omitempty"`
	Raw         bool     `json:"raw,omitempty"`
	Types       []string `json:"types,omitempty"`
	Fields      []string `json:"fields,omitempty"`
	Window      string   `json:"window,omitempty"`  // if set, the feed takes only this window's items
	Changes     bool     `json:"changes,omitempty"` // the feed takes only what adds, changes or removes an item
	// Layout takes the place of Format in a feed that is [Rendered].
	Layout *format.Layout `json:"layout,omitempty"`
}

func (o outputOptions) isTable() bool { return o.Format == sqliteFormat || o.Format == postgresFormat }

func (o outputOptions) needsRemovals() bool { return o.Changes || o.Format == corpusFormat }

func (o outputOptions) equal(other outputOptions) bool { return reflect.DeepEqual(o, other) }

// fileFormat returns the feed's entry in the registry. For a table, it returns the zero Format.
func (o outputOptions) fileFormat() format.Format {
	if o.Layout != nil {
		return o.Layout.Format()
	}
	return format.Lookup(o.Format)
}

func (o outputOptions) contentType() string {
	if o.Compression != "" {
		return compressedContentTypes[o.Compression]
	}
	return o.fileFormat().ContentType
}

func (o outputOptions) newEncoder(c format.Columns, count int64) *format.Encoder {
	return o.fileFormat().NewEncoder(c, count, o.Raw)
}

// writeDocument writes a complete document, compressed if the feed is. The columns must already cover the objects.
func (o outputOptions) writeDocument(out io.Writer, c format.Columns, objects format.Objects) error {
	compressor := o.newCompressor()
	compressor.Reset(out)
	if err := o.fileFormat().WriteDocument(compressor, c, objects, o.Raw); err != nil {
		return err
	}
	return compressor.Close()
}
