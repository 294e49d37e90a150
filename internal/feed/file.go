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
	// maxRecordsPerCommit bounds the records that are written between two commits of the cursor.
	maxRecordsPerCommit = 20_000
	// Each append to a compressed file is compressed on its own, and a small one compresses badly. So the file waits until
	// it is minCompressedRecords behind, or until maxCompressedWait has passed.
	minCompressedRecords = 1000
	maxCompressedWait    = 5 * time.Second
)

// fileSink is a single file that grows. The order of its steps is the guarantee:
// commit an intent, write, sync, and only then commit the new length. The
// intent stays open until the run ends.
type fileSink struct {
	*base
	file       *disk.File
	compressor compressor
	lastAppend time.Time
	// looseTail is the length of a tail that is in the file although an intent is open. See writeLooseTail.
	looseTail int
}

func (f *fileSink) open() error {
	f.compressor, f.lastAppend = f.newCompressor(), time.Now()
	if exists, err := isPlainFile(f.spec.target); err != nil {
		return err
	} else if !exists {
		f.rememberCopy()
		return f.create()
	}
	if err := f.lock(0); errors.Is(err, errLocked) && f.hasProgress && f.config.inFleet() {
		return errLockedByStalledWorker
	} else if err != nil {
		return err
	}
	ours, err := f.recognise()
	switch {
	case err != nil:
		return err
	case !ours && !f.config.Overwrite:
		return f.foreignError(f.spec.target)
	case !ours:
		f.rememberCopy()
		f.reset()
		return f.restart()
	case f.Intent == replacing:
		return f.restart()
	case f.Intent == appending:
		return f.truncate()
	}
	return f.save() // the progress may have been adopted from another feed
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

var errLocked = errors.New("another feed is writing it; give each its own file")

func openLocked(path string, flags int) (*disk.File, error) {
	file, err := disk.OpenLocked(path, flags)
	if errors.Is(err, oslock.ErrHeld) {
		err = errLocked
	}
	return file, err
}

func (f *fileSink) lock(flags int) (err error) {
	f.release()
	f.file, err = openLocked(f.spec.target, flags)
	return err
}

func (f *fileSink) rewind() {
	f.Cursor, f.Count, f.Content, f.Tail, f.looseTail = 0, 0, digest{}, nil, 0
}

func (f *fileSink) create() error {
	f.rewind()
	if err := disk.MakeFolder(filepath.Dir(f.spec.target), 0o777); err != nil {
		return err
	}
	if err := f.setIntent(appending); err != nil {
		return err
	}
	if err := f.lock(os.O_CREATE | os.O_EXCL); errors.Is(err, fs.ErrExist) {
		return errors.Join(f.foreignError(f.spec.target), f.setIntent(""))
	} else if err != nil {
		return err
	}
	return disk.SyncFolder(filepath.Dir(f.spec.target))
}

// restart empties the file, to be written again from the first record.
func (f *fileSink) restart() error {
	f.rewind()
	if err := f.setIntent(replacing); err != nil {
		return err
	}
	if err := f.truncate(); err != nil {
		return err
	}
	return f.setIntent(appending)
}

// truncate cuts the file back to its committed length. It syncs the folder too, since a run that died may have created the
// file without making its name durable.
func (f *fileSink) truncate() error {
	f.looseTail = 0
	if err := f.file.Truncate(f.Content.Length); err != nil {
		return err
	}
	if err := f.writeLooseTail(f.Content.Length); err != nil {
		return err
	}
	if err := f.file.Sync(); err != nil {
		return err
	}
	return disk.SyncFolder(filepath.Dir(f.spec.target))
}

// checkUnchanged fails if the file was replaced or has changed size since the last write. If the file is gone, it is
// created again and written from the first record.
func (f *fileSink) checkUnchanged() error {
	info, err := os.Stat(f.spec.target)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return f.create()
	case err != nil:
		return err
	case info.Size() != f.Content.Length+int64(len(f.Tail)+f.looseTail) || !f.file.StillNamed():
		changed := fmt.Errorf("%s was changed while dogged was writing it; %w", f.spec.target, errForeign)
		return errors.Join(changed, f.setIntent(""))
	}
	return nil
}

func (f *fileSink) advance(last int64, final bool) error {
	if err := f.checkUnchanged(); err != nil {
		return err
	}
	if f.Compression != "" && !final && last-f.Cursor < minCompressedRecords && time.Since(f.lastAppend) < maxCompressedWait {
		return nil
	}
	if f.Intent == appending && f.keepsTail() && f.looseTail == 0 {
		if err := f.append(f.Cursor); err != nil {
			return err
		}
	}
	if f.Cursor < last {
		if err := f.prepareAppend(last); err != nil {
			return err
		}
	}
	for f.Cursor < last {
		if err := f.append(min(last, f.Cursor+maxRecordsPerCommit)); err != nil {
			return err
		}
	}
	if final && f.Intent != "" {
		return f.finish()
	}
	return nil
}

// prepareAppend opens an intent to append the records up to last, and cuts off the tail. If those records have a new
// field, it empties the file, to be written again under a wider header.
func (f *fileSink) prepareAppend(last int64) error {
	columns, err := f.extendColumns(f.Columns, f.objects(f.Cursor, last))
	if err == nil && f.Changes && f.Cursor == 0 {
		f.FirstRecord, err = f.firstRecord(last)
	}
	if err != nil {
		return err
	}
	wider := len(columns) > len(f.Columns)
	if wider && f.Count > 0 {
		if pruned, err := f.wasPruned(f.progress); err != nil || pruned {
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
		if err := f.setIntent(appending); err != nil {
			return err
		}
		return f.truncate()
	}
	return nil
}

// append writes the records past the cursor and up to through, syncs them, and then commits the new length.
func (f *fileSink) append(through int64) error {
	content, encoder := f.Content, f.newEncoder(f.Columns, f.Count)
	f.compressor.Reset(io.MultiWriter(io.NewOffsetWriter(f.file, content.Length), &content))
	err := encoder.Write(f.compressor, content.Length == 0, f.objects(f.Cursor, through), false)
	if err := errors.Join(err, f.compressor.Close()); err != nil {
		return err
	}
	isStart := f.Content.Length == 0
	if !isStart {
		err = f.writeLooseTail(content.Length)
	}
	if err := cmp.Or(err, f.file.Sync()); err != nil {
		return err
	}
	f.Cursor, f.Count, f.Content = through, encoder.Count(), content
	f.WriterLocation, f.lastAppend = f.currentLocation(), time.Now()
	if err := f.save(); err != nil || !isStart {
		return err
	}
	return f.writeLooseTail(content.Length) // until the start is committed, the file is recognised by holding only that
}

func (f *fileSink) keepsTail() bool { return f.Layout != nil && f.Layout.Tail != "" }

// writeLooseTail closes a [Rendered] document between two appends, so that it parses while the crawl runs and after a kill.
// The tail is past the committed length, and so needs no recovery of its own.
func (f *fileSink) writeLooseTail(at int64) (err error) {
	if f.keepsTail() && at > 0 {
		f.looseTail, err = f.file.WriteAt([]byte(f.newEncoder(nil, 0).Tail()), at)
	}
	return err
}

// finish writes the tail, and closes the intent.
func (f *fileSink) finish() error {
	if f.Content.Length == 0 { // a feed with no records still has its head
		if err := f.append(f.Cursor); err != nil {
			return err
		}
	}
	var tail bytes.Buffer
	if text := f.newEncoder(f.Columns, f.Count).Tail(); text != "" {
		f.compressor.Reset(&tail)
		_, _ = io.WriteString(f.compressor, text) // writing to a buffer cannot fail
		_ = f.compressor.Close()
		if _, err := f.file.WriteAt(tail.Bytes(), f.Content.Length); err != nil {
			return err
		}
		if err := f.file.Sync(); err != nil {
			return err
		}
	}
	f.Tail, f.looseTail = tail.Bytes(), 0
	if err := f.setIntent(""); err != nil || f.Count > 0 || !f.spec.omitEmpty {
		return err
	}
	return disk.Remove(f.spec.target)
}

func (f *fileSink) release() {
	if f.file != nil {
		_ = f.file.Close() // everything that was committed has been synced
		f.file = nil
	}
}
