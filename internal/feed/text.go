package feed

import "io"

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
		t.count++
		if len(t.buffer) < 256<<10 {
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
