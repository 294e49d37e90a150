package feed

import (
	"fmt"
	"io"
	"slices"

	"github.com/dogged-crawler/dogged/internal/crawl"
)

// stream writes to standard output. What it has written cannot be taken back,
// so a crash can repeat records, or lose those that the reader had not yet kept.
type stream struct {
	source
	out     io.Writer
	state   crawl.Feed
	started bool
}

func openStream(spec Spec, config *Config) (sink, error) {
	s := &stream{source: newSource(spec.shape, config), out: config.Stdout}
	s.state = crawl.Feed{Name: stdout, Shape: spec.String(), Columns: s.firstColumns()}
	feeds, err := config.Store.Feeds()
	if i := slices.IndexFunc(feeds, func(f crawl.Feed) bool { return f.Name == stdout }); i >= 0 && !config.Overwrite {
		s.state.Cursor = feeds[i].Cursor
	}
	return s, err
}

func (s *stream) step() (bool, error) {
	records, err := s.store.Records(s.state.Cursor)
	if err != nil || len(records) == 0 {
		return false, err
	}
	columns, err := s.widen(s.state.Columns, records)
	if err != nil {
		return false, err
	}
	if s.started && len(columns) > len(s.state.Columns) {
		return false, fmt.Errorf("field %q appeared after the header went to standard output; write to a file, whose header can grow",
			columns[len(s.state.Columns)])
	}
	if _, err := s.out.Write(s.encode(nil, records, columns, !s.started)); err != nil {
		return false, fmt.Errorf("write to standard output: %w", err)
	}
	s.started, s.state.Columns, s.state.Cursor = true, columns, records[len(records)-1].Seq
	return true, s.store.SaveFeed(&s.state)
}

func (*stream) finish() error { return nil }
func (*stream) release()      {}
