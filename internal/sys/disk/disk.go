// Package disk performs every file operation whose order decides what survives a power loss. Because they all go through
// this package, a test can put a simulated disk behind them.
package disk

import (
	"os"

	"github.com/dogged-crawler/dogged/internal/sys/oslock"
)

// File is an open file. It has only the methods that a simulated disk can follow.
type File struct {
	file   *os.File
	offset int64 // where the next Write starts
}

// Open opens a file for reading and writing. It takes the flags of [os.OpenFile], except O_TRUNC and O_APPEND.
func Open(path string, flags int) (*File, error) {
	f := &File{}
	open := func(Op) (err error) {
		f.file, err = os.OpenFile(path, os.O_RDWR|flags, 0o666)
		return err
	}
	if flags&os.O_CREATE == 0 {
		return f.fileOrError(open(Op{}))
	}
	return f.fileOrError(do(Op{Kind: Create, Path: path}, open))
}

// OpenLocked opens a file and locks it exclusively. If someone else holds the lock, the error is [oslock.ErrHeld].
func OpenLocked(path string, flags int) (*File, error) {
	f, err := Open(path, flags)
	if err != nil {
		return nil, err
	}
	if err = oslock.Lock(f.file); err == nil && !f.StillNamed() { // the previous holder removed the file while we waited
		err = oslock.ErrHeld
	}
	if err != nil {
		_ = f.Close()
	}
	return f.fileOrError(err)
}

func (f *File) fileOrError(err error) (*File, error) {
	if err != nil {
		return nil, err
	}
	return f, nil
}

// StillNamed reports whether the path that f was opened with still refers to f.
func (f *File) StillNamed() bool { return oslock.StillNamed(f.file) }

// Size returns the file's length.
func (f *File) Size() (int64, error) {
	info, err := f.file.Stat()
	if err != nil {
		return 0, err
	}
	return info.Size(), nil
}

// ReadAt reads as [os.File.ReadAt] does.
func (f *File) ReadAt(p []byte, offset int64) (int, error) { return f.file.ReadAt(p, offset) }

// WriteAt writes as [os.File.WriteAt] does.
func (f *File) WriteAt(p []byte, offset int64) (n int, err error) {
	err = do(Op{Kind: Write, Path: f.file.Name(), Offset: offset, Data: p}, func(op Op) (err error) {
		n, err = f.file.WriteAt(op.Data, op.Offset)
		return err
	})
	return n, err
}

// Write writes at the offset where the last Write ended, or at the size given to a later Truncate.
func (f *File) Write(p []byte) (int, error) {
	n, err := f.WriteAt(p, f.offset)
	f.offset += int64(n)
	return n, err
}

// Truncate sets the file's length.
func (f *File) Truncate(size int64) error {
	f.offset = size
	return do(Op{Kind: Truncate, Path: f.file.Name(), Offset: size}, func(Op) error { return f.file.Truncate(size) })
}

// Sync makes the file's content durable, but not its name. If Sync fails, earlier writes may be lost even if a second Sync
// succeeds.
func (f *File) Sync() error {
	return do(Op{Kind: Sync, Path: f.file.Name()}, func(Op) error { return f.file.Sync() })
}

// Close closes the file and releases its lock.
func (f *File) Close() error { return f.file.Close() }
