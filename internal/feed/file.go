package feed

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/dogged-crawler/dogged/internal/sys/disk"
	"github.com/dogged-crawler/dogged/internal/sys/oslock"
)

const (
	// stride is how many records are appended between two commits, at most.
	stride = 20_000
	// A compressed file waits for this many records, or this long, since each
	// append is compressed on its own.
	packedRecords = 1000
	packedWait    = 5 * time.Second
)

// file is a single file that grows. The order of its steps is the guarantee:
// commit an intent, write, sync, and only then commit the new length. The
// intent stays open until the run ends.
type file struct {
	*base
	file     *disk.File
	packer   packer
	appended time.Time
}

func (f *file) open() error {
	f.packer, f.appended = f.newPacker(), time.Now()
	if exists, err := isPlainFile(f.spec.target); err != nil {
		return err
	} else if !exists {
		f.rememberCopy()
		return f.create()
	}
	if err := f.lock(0); errors.Is(err, errBusy) && f.known && f.config.shared() {
		return errStillHeld
	} else if err != nil {
		return err
	}
	ours, err := f.recognise()
	switch {
	case err != nil:
		return err
	case !ours && !f.config.Overwrite:
		return f.foreign(f.spec.target)
	case !ours:
		f.rememberCopy()
		f.reset()
		return f.restart()
	case f.Intent == replacing:
		return f.restart()
	case f.Intent == appending:
		return f.cut()
	}
	return f.save() // it may have been adopted
}

func isPlainFile(path string) (exists bool, err error) {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return false, nil
	case err == nil && !info.Mode().IsRegular():
		err = errors.New("it is not a plain file; name one, or use -o - for standard output")
	}
	return true, err
}

var errBusy = errors.New("another feed is writing it; give each its own file")

func openLocked(path string, flags int) (*disk.File, error) {
	file, err := disk.OpenLocked(path, flags)
	if errors.Is(err, oslock.ErrHeld) {
		err = errBusy
	}
	return file, err
}

func (f *file) lock(flags int) (err error) {
	f.release()
	f.file, err = openLocked(f.spec.target, flags)
	return err
}

func (f *file) rewind() { f.Cursor, f.Count, f.Content, f.Tail = 0, 0, digest{}, nil }

func (f *file) create() error {
	f.rewind()
	if err := disk.MakeFolder(filepath.Dir(f.spec.target), 0o777); err != nil {
		return err
	}
	if err := f.intend(appending); err != nil {
		return err
	}
	if err := f.lock(os.O_CREATE | os.O_EXCL); errors.Is(err, fs.ErrExist) {
		return errors.Join(f.foreign(f.spec.target), f.intend(""))
	} else if err != nil {
		return err
	}
	return disk.SyncFolder(filepath.Dir(f.spec.target))
}

// restart empties the file, to be written again from the first record.
func (f *file) restart() error {
	f.rewind()
	if err := f.intend(replacing); err != nil {
		return err
	}
	if err := f.cut(); err != nil {
		return err
	}
	return f.intend(appending)
}

// cut takes the file back to its committed length. It syncs the folder too,
// since a run that died may have created the file without making its name durable.
func (f *file) cut() error {
	if err := f.file.Truncate(f.Content.Length); err != nil {
		return err
	}
	if err := f.file.Sync(); err != nil {
		return err
	}
	return disk.SyncFolder(filepath.Dir(f.spec.target))
}

// check makes sure that nobody has touched the file since the last write, and
// starts it anew if it is gone.
func (f *file) check() error {
	info, err := os.Stat(f.spec.target)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return f.create()
	case err != nil:
		return err
	case info.Size() != f.Content.Length+int64(len(f.Tail)) || !f.file.StillNamed():
		return errors.Join(fmt.Errorf("%s was changed while dogged was writing it; %w", f.spec.target, errForeign), f.intend(""))
	}
	return nil
}

func (f *file) advance(last int64, final bool) error {
	if err := f.check(); err != nil {
		return err
	}
	if f.Compression != "" && !final && last-f.Cursor < packedRecords && time.Since(f.appended) < packedWait {
		return nil
	}
	if f.Cursor < last {
		if err := f.reopen(last); err != nil {
			return err
		}
	}
	for f.Cursor < last {
		if err := f.append(min(last, f.Cursor+stride)); err != nil {
			return err
		}
	}
	if final && f.Intent != "" {
		return f.finish()
	}
	return nil
}

// reopen makes the file ready for the records up to last. If they have a new
// field, it starts again under a wider header.
func (f *file) reopen(last int64) error {
	columns, err := f.widen(f.Columns, f.objects(f.Cursor, last))
	if err != nil {
		return err
	}
	wider := len(columns) > len(f.Columns)
	if wider && f.Count > 0 {
		if count, err := f.count(0, f.Cursor); err != nil || count < f.Count {
			return cmp.Or(err, fmt.Errorf("the new field %q needs a wider header, but the file has records that were pruned "+
				"from the store and could not be written again; move it away to start a new one", columns[len(f.Columns)].Name))
		}
	}
	f.Columns = columns
	switch {
	case wider && f.Content.Length+int64(len(f.Tail)) > 0:
		return f.restart()
	case f.Intent == "":
		f.Tail = nil
		if err := f.intend(appending); err != nil {
			return err
		}
		return f.cut()
	}
	return nil
}

func (f *file) append(through int64) error {
	content, text := f.Content, f.newText(f.Columns, f.Count)
	f.packer.Reset(io.MultiWriter(io.NewOffsetWriter(f.file, content.Length), &content))
	err := errors.Join(text.write(f.packer, content.Length == 0, f.objects(f.Cursor, through), false), f.packer.Close())
	if err != nil {
		return err
	}
	if err := f.file.Sync(); err != nil {
		return err
	}
	f.Cursor, f.Count, f.Content, f.Place, f.appended = through, text.count, content, f.here(), time.Now()
	return f.save()
}

// finish writes the tail, and closes the intent.
func (f *file) finish() error {
	if f.Content.Length == 0 { // a feed with no records still has its head
		if err := f.append(f.Cursor); err != nil {
			return err
		}
	}
	var tail bytes.Buffer
	if text := textFormats[f.Format](f.shape).tail(); text != "" {
		f.packer.Reset(&tail)
		_, _ = io.WriteString(f.packer, text) // it goes to memory
		_ = f.packer.Close()
		if _, err := f.file.WriteAt(tail.Bytes(), f.Content.Length); err != nil {
			return err
		}
		if err := f.file.Sync(); err != nil {
			return err
		}
	}
	f.Tail = tail.Bytes()
	return f.intend("")
}

func (f *file) release() {
	if f.file != nil {
		_ = f.file.Close() // what counts has been synced
		f.file = nil
	}
}
