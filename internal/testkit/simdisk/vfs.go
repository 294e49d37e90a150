package simdisk

import (
	"errors"
	"path/filepath"
	"syscall"

	"github.com/ncruces/go-sqlite3"
	"github.com/ncruces/go-sqlite3/vfs"

	"github.com/dogged-crawler/dogged/internal/sys/disk"
)

// sqliteVFS wraps SQLite's default VFS so that its changes go through the Disk. It syncs a folder exactly when the default
// VFS does. Shared memory is not recorded, because SQLite rebuilds it after a crash.
type sqliteVFS struct {
	vfs.VFSFilename
	disk *Disk
}

func (v sqliteVFS) OpenFilename(name *vfs.Filename, flags vfs.OpenFlag) (file vfs.File, out vfs.OpenFlag, err error) {
	open := func(disk.Op) (err error) {
		file, out, err = v.VFSFilename.OpenFilename(name, flags)
		return err
	}
	path, creates := name.String(), flags&vfs.OPEN_CREATE != 0
	if creates && path != "" {
		err = v.disk.Do(disk.Op{Kind: disk.Create, Path: path}, open)
	} else {
		err = open(disk.Op{})
	}
	if err != nil || path == "" {
		return file, out, err
	}
	isJournal := flags&(vfs.OPEN_MAIN_JOURNAL|vfs.OPEN_SUPER_JOURNAL|vfs.OPEN_WAL) != 0
	return &sqliteFile{file.(vfs.FileSharedMemory), v.disk, path, creates && isJournal}, out, nil
}

func (v sqliteVFS) Delete(path string, syncDir bool) error {
	err := v.disk.Do(disk.Op{Kind: disk.Unlink, Path: path}, func(disk.Op) error { return v.VFSFilename.Delete(path, false) })
	if err != nil || !syncDir {
		return err
	}
	return v.disk.Do(disk.Op{Kind: disk.SyncDir, Path: filepath.Dir(path)}, nil)
}

type sqliteFile struct {
	vfs.FileSharedMemory
	disk    *Disk
	path    string
	syncDir bool
}

func (f *sqliteFile) WriteAt(p []byte, offset int64) (n int, err error) {
	err = f.disk.Do(disk.Op{Kind: disk.Write, Path: f.path, Offset: offset, Data: p}, func(op disk.Op) (err error) {
		n, err = f.FileSharedMemory.WriteAt(op.Data, op.Offset)
		return err
	})
	if errors.Is(err, syscall.ENOSPC) {
		err = vfs.SystemError(err, sqlite3.FULL)
	}
	return n, err
}

func (f *sqliteFile) Truncate(size int64) error {
	return f.disk.Do(disk.Op{Kind: disk.Truncate, Path: f.path, Offset: size}, func(disk.Op) error {
		return f.FileSharedMemory.Truncate(size)
	})
}

func (f *sqliteFile) Sync(vfs.SyncFlag) error {
	if err := f.disk.Do(disk.Op{Kind: disk.Sync, Path: f.path}, nil); err != nil || !f.syncDir {
		return err
	}
	f.syncDir = false
	return f.disk.Do(disk.Op{Kind: disk.SyncDir, Path: filepath.Dir(f.path)}, nil)
}
