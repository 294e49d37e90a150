package feed

import (
	"io"
	"slices"

	"github.com/dogged-crawler/dogged/internal/crawl"
)

// source reads the item log on behalf of one feed.
type source struct {
	shape
	store Store
}

// objects visits records as JSON objects, each of which is good only during its visit.
type objects func(visit func(object []byte) error) error

// firstColumns are the columns known before any record is read.
func (s shape) firstColumns(declared []crawl.ItemType) columns {
	fields := s.declaredFields(declared)
	switch {
	case !s.tabular():
		return nil
	case len(s.Fields) > 0:
		return namedColumns(s.Fields)
	case len(fields) == 0 || s.NoMeta:
		return namedColumns(fields)
	}
	return namedColumns(slices.Concat(fields, crawl.MetaFields))
}

// records visits the feed's records in (after, through], until visit returns false.
func (s source) records(after, through int64, visit func(*crawl.Record) (bool, error)) error {
	for after < through {
		records, err := s.store.Records(after, through)
		if err != nil || len(records) == 0 {
			return err
		}
		for i := range records {
			if r := &records[i]; s.wants(r) {
				if more, err := visit(r); !more || err != nil {
					return err
				}
			}
		}
		after = records[len(records)-1].Seq
	}
	return nil
}

func (s source) objects(after, through int64) objects {
	return func(visit func([]byte) error) error {
		var object []byte
		return s.records(after, through, func(r *crawl.Record) (bool, error) {
			object = s.object(object[:0], r)
			return true, visit(object)
		})
	}
}

func (s source) count(after, through int64) (n int64, err error) {
	err = s.records(after, through, func(*crawl.Record) (bool, error) {
		n++
		return true, nil
	})
	return n, err
}

// widen returns c with the fields of objects taken in.
func (s shape) widen(c columns, objects objects) (columns, error) {
	if !s.tabular() {
		return nil, nil
	}
	c = slices.Clone(c)
	err := objects(c.learn)
	return c, err
}

// text encodes a text format in pieces, and counts its records.
type text struct {
	format  textFormat
	columns columns
	count   int64
	buffer  []byte
}

func (s shape) newText(c columns, count int64) *text {
	return &text{format: textFormats[s.Format](s), columns: c, count: count}
}

// write writes the head if asked, then the objects, and then the tail if asked.
func (t *text) write(out io.Writer, head bool, objects objects, tail bool) error {
	flush := func() (err error) {
		if len(t.buffer) > 0 {
			_, err = out.Write(t.buffer)
		}
		t.buffer = t.buffer[:0]
		return err
	}
	if head {
		t.buffer = t.format.head(t.buffer, t.columns)
	}
	err := objects(func(object []byte) error {
		t.buffer = t.format.record(t.buffer, object, t.columns, t.count == 0)
		if t.count++; len(t.buffer) < 256<<10 {
			return nil
		}
		return flush()
	})
	if err != nil {
		return err
	}
	if tail {
		t.buffer = append(t.buffer, t.format.tail()...)
	}
	return flush()
}

// writeWhole writes a complete document, in bounded memory. The columns must have taken the objects in.
func (s shape) writeWhole(out io.Writer, c columns, objects objects) error {
	if s.Format == parquetFormat {
		return writeParquet(out, c, objects)
	}
	packer := s.newPacker()
	packer.Reset(out)
	if err := s.newText(c, 0).write(packer, true, objects, true); err != nil {
		return err
	}
	return packer.Close()
}

// metaLast moves our fields behind the items' own, unless the user gave an order.
func (s shape) metaLast(c columns) columns {
	if ours := append(slices.Clone(crawl.MetaFields), "_change"); len(s.Fields) == 0 {
		slices.SortStableFunc(c, func(a, b column) int {
			return slices.Index(ours, a.Name) - slices.Index(ours, b.Name)
		})
	}
	return c
}
