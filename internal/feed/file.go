package feed

import (
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/disk"
	"github.com/dogged-crawler/dogged/internal/oslock"
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// file is a single file that grows. The order of its steps is the guarantee:
// commit an intent, write, sync, and only then commit the new length. The
// intent stays open until the run ends.
type file struct {
	source
	path   string
	file   *os.File
	state  crawl.Feed
	buffer []byte
}

func openFile(spec Spec, config *Config) (sink, error) {
	f := &file{source: newSource(spec.shape, config), path: spec.target}
	f.state = crawl.Feed{Name: storedName(config.Home, f.path), Shape: spec.String(), Columns: f.firstColumns()}
	if err := f.open(config); err != nil {
		f.release()
		return nil, err
	}
	return f, nil
}

func (f *file) open(config *Config) error {
	info, err := os.Stat(f.path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return f.create()
	case err != nil:
		return err
	case !info.Mode().IsRegular():
		return fmt.Errorf("%s is not a plain file; name one, or use -o - for standard output", f.path)
	}
	if err := f.lock(0); err != nil {
		return err
	}
	known, err := f.recognise(config)
	switch {
	case errors.Is(err, errForeign) && config.Overwrite:
		return f.restart()
	case err != nil:
		return err
	}
	if f.state = known; known.Intent == crawl.Replacing {
		return f.restart()
	}
	if err := f.intend(crawl.Appending); err != nil {
		return err
	}
	// A run that died may have created the file without making its name durable.
	return f.wrap(errors.Join(f.file.Truncate(f.state.Length), f.file.Sync(), disk.SyncFolder(filepath.Dir(f.path))))
}

func (f *file) lock(flags int) (err error) {
	if f.file, err = os.OpenFile(f.path, os.O_RDWR|flags, 0o666); err != nil {
		return err
	}
	if err = oslock.Lock(f.file); errors.Is(err, oslock.ErrHeld) {
		return fmt.Errorf("%s is being written by another feed; give each its own file", f.path)
	}
	return err
}

func (f *file) create() error {
	f.release()
	f.state.Cursor, f.state.Length, f.state.Checksum = 0, 0, 0
	if err := disk.MakeFolder(filepath.Dir(f.path), 0o777); err != nil {
		return f.wrap(err)
	}
	if err := f.intend(crawl.Appending); err != nil {
		return err
	}
	if err := f.lock(os.O_CREATE | os.O_EXCL); err != nil {
		return errors.Join(err, f.intend(crawl.NoIntent)) // whatever is there is not ours
	}
	return f.wrap(disk.SyncFolder(filepath.Dir(f.path)))
}

// restart empties the file, to be written again from the first record.
func (f *file) restart() error {
	f.state.Cursor, f.state.Length, f.state.Checksum = 0, 0, 0
	if err := f.intend(crawl.Replacing); err != nil {
		return err
	}
	if err := errors.Join(f.file.Truncate(0), f.file.Sync(), disk.SyncFolder(filepath.Dir(f.path))); err != nil {
		return f.wrap(err)
	}
	return f.intend(crawl.Appending)
}

func (f *file) intend(intent crawl.Intent) error {
	f.state.Intent = intent
	return f.store.SaveFeed(&f.state)
}

func (f *file) wrap(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("feed %s: %w; make room or mend the cause, then run the same command again", f.path, err)
}

// check makes sure that nobody has touched the file since the last write, and
// starts it anew if it is gone.
func (f *file) check() error {
	info, err := os.Stat(f.path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return f.create()
	case err != nil:
		return f.wrap(err)
	case info.Size() != f.state.Length || !disk.StillNamed(f.file):
		return errors.Join(f.foreign("was changed while dogged was writing it"), f.intend(crawl.NoIntent))
	}
	return nil
}

func (f *file) step() (bool, error) {
	if err := f.check(); err != nil {
		return false, err
	}
	records, err := f.store.Records(f.state.Cursor)
	if err != nil || len(records) == 0 {
		return false, err
	}
	columns, err := f.widen(f.state.Columns, records)
	if err != nil {
		return false, fmt.Errorf("feed %s: %w", f.path, err)
	}
	if len(columns) > len(f.state.Columns) && f.state.Length > 0 {
		return true, f.rewrite()
	}
	f.state.Columns = columns
	return true, f.append(records)
}

// rewrite starts again under a header with every field that the log now has.
func (f *file) rewrite() error {
	err := f.each(f.state.Cursor, func(records []crawl.Record) (err error) {
		f.state.Columns, err = f.widen(f.state.Columns, records)
		return err
	})
	if err != nil {
		return fmt.Errorf("feed %s: %w", f.path, err)
	}
	return f.restart()
}

func (f *file) append(records []crawl.Record) error {
	f.buffer = f.encode(f.buffer[:0], records, f.state.Columns, f.state.Length == 0)
	if _, err := f.file.WriteAt(f.buffer, f.state.Length); err != nil {
		return f.wrap(err)
	}
	if err := f.file.Sync(); err != nil {
		return f.wrap(err)
	}
	if len(records) > 0 {
		f.state.Cursor = records[len(records)-1].Seq
	}
	f.state.Length += int64(len(f.buffer))
	f.state.Checksum = crc32.Update(f.state.Checksum, castagnoli, f.buffer)
	return f.store.SaveFeed(&f.state)
}

func (f *file) finish() error {
	if f.state.Length == 0 { // a feed with no records still has its head
		if err := f.append(nil); err != nil {
			return err
		}
	}
	return f.intend(crawl.NoIntent)
}

func (f *file) release() {
	if f.file != nil {
		_ = f.file.Close() // what counts has been synced
		f.file = nil
	}
}
