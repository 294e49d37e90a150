package feed

import (
	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/feed/format"
)

// source reads the store's log of records for one feed.
type source struct {
	outputOptions
	store Store
}

// records visits the feed's records in (after, through], until visit returns false.
func (s source) records(after, through int64, visit func(*crawl.Record) (bool, error)) error {
	read := s.store.Records
	if s.Changes {
		read = s.store.Changes
	} else if s.Format == corpusFormat {
		read = s.store.Latest
	}
	for after < through {
		records, err := read(after, through)
		if err != nil || len(records) == 0 {
			return err
		}
		for i := range records {
			if r := &records[i]; s.includes(r) {
				if more, err := visit(r); !more || err != nil {
					return err
				}
			}
		}
		after = records[len(records)-1].Seq
	}
	return nil
}

// objects gives the feed's records in (after, through] as JSON objects.
func (s source) objects(after, through int64) format.Objects {
	return func(visit func([]byte) error) error {
		var object []byte
		return s.records(after, through, func(r *crawl.Record) (bool, error) {
			object = s.appendObject(object[:0], r)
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

// firstRecord returns the position of the first record that is left in the log, or 0 if there is none up to through.
func (s source) firstRecord(through int64) (int64, error) {
	records, err := s.store.Records(0, through)
	if len(records) == 0 {
		return 0, err
	}
	return records[0].Seq, err
}

// wasPruned reports whether a prune has made it impossible to write a growing file again as it is. For a feed of changes
// the number of records proves nothing, since an item's first record that is left counts as added.
func (s source) wasPruned(p progress) (bool, error) {
	if s.Changes {
		first, err := s.firstRecord(p.Cursor)
		return first != p.FirstRecord, err
	}
	left, err := s.count(0, p.Cursor)
	return left < p.Count, err
}
