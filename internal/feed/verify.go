package feed

import (
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"os"
	"slices"

	"github.com/dogged-crawler/dogged/internal/crawl"
)

// Finding is what Verify says of one feed.
type Finding struct {
	Text string
	// Problem is false for what the next run mends by itself.
	Problem bool
}

// Verify compares each file with what the store says was written, and that with the items.
func Verify(config *Config) ([]Finding, error) {
	feeds, err := config.Store.Feeds()
	if err != nil {
		return nil, err
	}
	var findings []Finding
	for _, known := range feeds {
		if known.Name == stdout {
			continue
		}
		finding, err := verifyFile(config, known)
		if err != nil {
			return nil, err
		}
		finding.Text = Location(config.Home, known.Name) + " " + finding.Text
		findings = append(findings, finding)
	}
	return findings, nil
}

func verifyFile(config *Config, known crawl.Feed) (Finding, error) {
	file, err := os.Open(Location(config.Home, known.Name))
	if errors.Is(err, fs.ErrNotExist) {
		return Finding{Text: "is missing; a crawl that names it writes it again"}, nil
	} else if err != nil {
		return Finding{}, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return Finding{}, err
	}
	if ok, err := matches(file, info.Size(), known); !ok {
		return Finding{"was changed since dogged wrote it; crawl with --overwrite to write it again", true}, err
	}
	shape, err := parseShape(known.Shape)
	if err != nil {
		return Finding{}, err
	}
	s := newSource(shape, config)
	var count int
	var sum uint32
	if known.Length > 0 {
		sum = crc32.Checksum(s.head(nil, known.Columns), castagnoli)
	}
	err = s.each(0, func(records []crawl.Record) error {
		records = slices.DeleteFunc(slices.Clone(records), func(r crawl.Record) bool { return r.Seq > known.Cursor })
		count += len(records)
		sum = crc32.Update(sum, castagnoli, s.encode(nil, records, known.Columns, false))
		return nil
	})
	if sum != known.Checksum {
		return Finding{"does not hold the items that the store has; delete it and crawl to write it again", true}, err
	}
	return Finding{Text: fmt.Sprintf("holds its %d records, each once", count)}, err
}
