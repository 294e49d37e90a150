package feed

import (
	"fmt"

	"github.com/dogged-crawler/dogged/internal/feed/format"
)

// streamSink writes to standard output. Output cannot be taken back, so a crash can repeat records, or lose those that the
// reader had not yet stored. Each run writes one complete document, holding the records since the previous run.
type streamSink struct {
	*base
	encoder *format.Encoder // nil until the head is written
}

func (s *streamSink) open() error {
	if s.config.Overwrite {
		s.reset()
	}
	return nil
}

func (s *streamSink) advance(last int64, final bool) error {
	if last == s.Cursor && !final {
		return nil
	}
	objects := s.objects(s.Cursor, last)
	columns, err := s.extendColumns(s.Columns, objects)
	first := s.encoder == nil
	switch {
	case err != nil:
		return err
	case first && s.fileFormat().Tabular && len(columns) == 0: // a header needs at least one record with a field
		s.Cursor = last
		return s.save()
	case first:
		s.encoder = s.newEncoder(columns, 0)
	case len(columns) > len(s.Columns):
		return fmt.Errorf("field %q appeared after the header was written; choose the fields with #fields=, or write to a file, whose header can grow",
			columns[len(s.Columns)].Name)
	}
	if err := s.encoder.Write(s.config.Stdout, first, objects, final); err != nil {
		return err
	}
	s.Columns, s.Cursor = columns, last
	return s.save()
}

func (*streamSink) release() {}
