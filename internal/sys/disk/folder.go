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
	if runtime.GOOS == "windows" { // Windows cannot sync a folder, and NTFS journals names anyway
		return nil
	}
	return do(Op{Kind: SyncDir, Path: path}, func(Op) error {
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
		// The process that created the folder may have died before it synced the parent, so sync the parent now. If the
		// parent is forbidden, read-only or cannot be synced, dogged cannot have created the folder, so the error is ignored.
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
	err = do(Op{Kind: Mkdir, Path: path}, func(Op) error { return os.Mkdir(path, perm) })
	if err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	return SyncFolder(parent)
}

// Rename durably renames a closed file, replacing any file at the new path.
func Rename(from, to string) error {
	if err := do(Op{Kind: Move, Path: from, To: to}, func(Op) error { return os.Rename(from, to) }); err != nil {
		return err
	}
	return SyncFolder(filepath.Dir(to))
}

// Remove removes a file or an empty folder, if it exists. The removal is not synced, so a power loss may undo it.
func Remove(path string) error {
	if _, err := os.Lstat(path); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return do(Op{Kind: Unlink, Path: path}, func(Op) error { return os.Remove(path) })
}
