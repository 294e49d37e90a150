package feed

import (
	"bytes"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"slices"

	"github.com/dogged-crawler/dogged/internal/crawl"
)

var errForeign = errors.New("move it away or pass --overwrite")

func (f *file) foreign(why string) error { return fmt.Errorf("%s %s; %w", f.path, why, errForeign) }

// recognise finds the committed feed that the open file continues. It goes by
// content, so a file that was moved, or whose store was, is still known.
func (f *file) recognise(config *Config) (crawl.Feed, error) {
	info, err := f.file.Stat()
	if err != nil || info.Size() == 0 { // an empty file has nothing to lose
		return f.state, err
	}
	feeds, err := f.store.Feeds()
	if err != nil {
		return f.state, err
	}
	why := "already exists, and this crawl did not write it"
	if i := slices.IndexFunc(feeds, func(known crawl.Feed) bool { return known.Name == f.state.Name }); i >= 0 {
		feeds[0], feeds[i] = feeds[i], feeds[0]
		if why = "was changed since dogged wrote it"; feeds[0].Shape != f.state.Shape {
			why = "was written with other options (" + feeds[0].Shape + ")"
		}
	}
	for _, known := range feeds {
		if known.Shape != f.state.Shape || known.Name == stdout {
			continue
		}
		if ok, err := f.continues(known, info.Size()); err != nil {
			return f.state, f.wrap(err)
		} else if !ok {
			continue
		}
		if known.Name != f.state.Name {
			if _, err := os.Stat(Location(config.Home, known.Name)); !errors.Is(err, fs.ErrNotExist) {
				known.ID = 0 // this is a copy, and the original keeps its own record
			}
			known.Name = f.state.Name
		}
		return known, nil
	}
	return f.state, f.foreign(why)
}

func (f *file) continues(known crawl.Feed, size int64) (bool, error) {
	here := known.Name == f.state.Name
	switch {
	case known.Intent == crawl.Replacing:
		return here, nil
	case known.Intent == crawl.Appending && known.Length == 0:
		return f.startsAsOurs(known, here)
	}
	return matches(f.file, size, known)
}

// matches reports whether a file is what was committed, plus at most what an open intent allows.
func matches(file io.ReaderAt, size int64, known crawl.Feed) (bool, error) {
	if size < known.Length || size > known.Length && known.Intent == crawl.NoIntent {
		return false, nil
	}
	sum := crc32.New(castagnoli)
	_, err := io.CopyBuffer(sum, io.NewSectionReader(file, 0, known.Length), make([]byte, 1<<20))
	return sum.Sum32() == known.Checksum, err
}

// startsAsOurs judges a file of which nothing was committed, so that no checksum
// can. It is ours if it starts as we would start it or, under our own name, if it
// holds only the debris of a torn write: not one whole line.
func (f *file) startsAsOurs(known crawl.Feed, here bool) (bool, error) {
	records, err := f.store.Records(0)
	if err != nil {
		return false, err
	}
	records = records[:min(len(records), 1)]
	columns, err := f.widen(known.Columns, records)
	if err != nil {
		return false, err
	}
	// Later records may have added columns to the header, so the line end is left out.
	want, _, _ := bytes.Cut(f.encode(nil, records, columns, true), []byte("\n"))
	got := make([]byte, 64<<10)
	n, err := f.file.ReadAt(got, 0)
	if err != nil && !errors.Is(err, io.EOF) {
		return false, err
	}
	line, _, whole := bytes.Cut(got[:n], []byte("\n"))
	if len(want) > 0 && (bytes.HasPrefix(line, want) || !whole && bytes.HasPrefix(want, line)) {
		return here || !f.tabular(), nil // a header alone could be anyone's
	}
	return here && (!whole || bytes.IndexByte(line, 0) >= 0), nil
}
