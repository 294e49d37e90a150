package disk

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"syscall"
)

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
		err := SyncFolder(parent)
		if !errors.Is(err, fs.ErrPermission) && !errors.Is(err, syscall.EINVAL) && !errors.Is(err, syscall.EROFS) {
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
	if err := do(Op{Kind: Mkdir, Path: path}, func(Op) error {
		return os.Mkdir(path, perm)
	}); err != nil && !errors.Is(err, fs.ErrExist) {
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
