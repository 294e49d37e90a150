package format

import "io"

// textFormat is a format that can be appended to. A document is a head, any number of records, and a tail.
type textFormat interface {
	// head appends to out whatever comes before the first record.
	head(out []byte, c Columns) []byte
	// record appends one record, given as a JSON object. first is true for the first record of the document.
	record(out, object []byte, c Columns, first bool) []byte
	// tail returns whatever closes the document. A later run cuts the tail off before it appends.
	tail() string
}

// Encoder writes a document of an appendable format in pieces, and counts its records.
type Encoder struct {
	format  textFormat
	columns Columns
	count   int64
	buffer  []byte
}

// NewEncoder returns an encoder for a document that already has count records. The format must be Appendable.
func (f Format) NewEncoder(c Columns, count int64, raw bool) *Encoder {
	return &Encoder{format: f.newText(raw), columns: c, count: count}
}

// Count returns the number of records in the document so far.
func (e *Encoder) Count() int64 { return e.count }

// Tail returns the text that closes the document, which may be empty.
func (e *Encoder) Tail() string { return e.format.tail() }

// Write writes the next piece of the document: the head if head is set, then the objects, then the tail if tail is set.
func (e *Encoder) Write(out io.Writer, head bool, objects Objects, tail bool) error {
	flush := func() (err error) {
		if len(e.buffer) > 0 {
			_, err = out.Write(e.buffer)
		}
		e.buffer = e.buffer[:0]
		return err
	}
	if head {
		e.buffer = e.format.head(e.buffer, e.columns)
	}
	err := objects(func(object []byte) error {
		e.buffer = e.format.record(e.buffer, object, e.columns, e.count == 0)
		e.count++
		if len(e.buffer) < 256<<10 {
			return nil
		}
		return flush()
	})
	if err != nil {
		return err
	}
	if tail {
		e.buffer = append(e.buffer, e.format.tail()...)
	}
	return flush()
}
