package feed

import "io"

// text encodes a text format in pieces, and counts its records.
type text struct {
	format  textFormat
	columns columns
	count   int64
	buffer  []byte
}

func (o outputOptions) newText(c columns, count int64) *text {
	return &text{format: textFormats[o.Format](o), columns: c, count: count}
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

// writeDocument writes a complete document, in bounded memory. The columns must have taken the objects in.
func (o outputOptions) writeDocument(out io.Writer, c columns, objects objects) error {
	if o.Format == parquetFormat {
		return writeParquet(out, c, objects)
	}
	compressor := o.newCompressor()
	compressor.Reset(out)
	if err := o.newText(c, 0).write(compressor, true, objects, true); err != nil {
		return err
	}
	return compressor.Close()
}
