// Package disk makes every change to a file whose order decides what survives a
// power loss. Going through one place lets a test put a simulated disk behind them all.
package disk

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"syscall"

	"github.com/dogged-crawler/dogged/internal/oslock"
)

// File is an open file. It has only the methods that a simulated disk can follow.
type File struct {
	file *os.File
	end  int64 // where Write goes on
}

// Open opens a file to read and write. The flags are those of [os.OpenFile], but for O_TRUNC and O_APPEND.
func Open(path string, flags int) (*File, error) {
	f := &File{}
	open := func(Op) (err error) {
		f.file, err = os.OpenFile(path, os.O_RDWR|flags, 0o666)
		return err
	}
	if flags&os.O_CREATE == 0 {
		return f.or(open(Op{}))
	}
	return f.or(do(Op{Kind: Create, Path: path}, open))
}

func (f *File) or(err error) (*File, error) {
	if err != nil {
		return nil, err
	}
	return f, nil
}

// Lock takes the file's OS lock, or returns [oslock.ErrHeld].
func (f *File) Lock() error { return oslock.Lock(f.file) }

// StillNamed reports whether the name that f was opened by still leads to it.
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

// Write goes on from the last Write or Truncate.
func (f *File) Write(p []byte) (int, error) {
	n, err := f.WriteAt(p, f.end)
	f.end += int64(n)
	return n, err
}

// Truncate sets the file's length.
func (f *File) Truncate(size int64) error {
	f.end = size
	return do(Op{Kind: Truncate, Path: f.file.Name(), Offset: size}, func(Op) error { return f.file.Truncate(size) })
}

// Sync makes the content durable, but not the name. If it fails, the writes
// before it may be lost even though a second Sync succeeds.
func (f *File) Sync() error {
	return do(Op{Kind: Sync, Path: f.file.Name()}, func(Op) error { return f.file.Sync() })
}

// Close closes the file and ends its lock.
func (f *File) Close() error { return f.file.Close() }

// SyncFolder makes the names in a folder durable.
func SyncFolder(path string) error {
	if runtime.GOOS == "windows" { // it has no such call; NTFS journals names
		return nil
	}
	return do(Op{Kind: SyncNames, Path: path}, func(Op) error {
		f, err := os.Open(path)
		if err != nil {
			return err
		}
		return errors.Join(f.Sync(), f.Close())
	})
}

// MakeFolder creates a folder and its missing parents, durably.
func MakeFolder(path string, perm fs.FileMode) error {
	path = filepath.Clean(path)
	parent := filepath.Dir(path)
	_, err := os.Stat(path)
	if err == nil {
		// Whoever made it may have died before its name was durable. A parent that
		// cannot be opened was not theirs to make it in.
		if err := SyncFolder(parent); !errors.Is(err, fs.ErrPermission) && !errors.Is(err, syscall.EINVAL) && !errors.Is(err, syscall.EROFS) {
			return err
		}
		return nil
	}
	if !errors.Is(err, fs.ErrNotExist) || parent == path {
		return err
	}
	if err := MakeFolder(parent, 0o777); err != nil {
		return err
	}
	if err := do(Op{Kind: Mkdir, Path: path}, func(Op) error { return os.Mkdir(path, perm) }); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	return SyncFolder(parent)
}

// Rename gives a closed file another name, durably, in place of any file that has it.
func Rename(from, to string) error {
	if err := do(Op{Kind: Move, Path: from, To: to}, func(Op) error { return os.Rename(from, to) }); err != nil {
		return err
	}
	return SyncFolder(filepath.Dir(to))
}

// Remove removes a file or an empty folder, if it is there. A power loss may bring it back.
func Remove(path string) error {
	if _, err := os.Lstat(path); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return do(Op{Kind: Unlink, Path: path}, func(Op) error { return os.Remove(path) })
}
