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
	for after < through {
		records, err := s.store.Records(after, through)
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
