package disk

import (
	"errors"
	"io"
	"io/fs"
	"net/url"

	"github.com/ncruces/go-sqlite3"
	"github.com/ncruces/go-sqlite3/vfs"
)

const sharedReadVFS, privateReadVFS = "dogged-read", "dogged-read-private"

func init() {
	system := vfs.Find("os").(vfs.VFSFilename)
	vfs.Register(sharedReadVFS, readOnlyVFS{system, false})
	vfs.Register(privateReadVFS, readOnlyVFS{system, true})
}

// OpenSQLiteReadOnly opens a database in WAL mode that may not be written. It reads safely beside a writer, but it needs the
// write-ahead log and the log's index, the -shm file, to exist.
func OpenSQLiteReadOnly(path string) (*sqlite3.Conn, error) {
	return sqlite3.OpenFlags(sqliteURI(path, url.Values{"vfs": {sharedReadVFS}}), sqlite3.OPEN_READONLY|sqlite3.OPEN_URI)
}

// OpenSQLitePrivately opens a database in WAL mode without creating, writing or locking any file. It sees all that was
// committed, since it indexes the write-ahead log in memory. The caller must check that nobody changes the files meanwhile.
func OpenSQLitePrivately(path string) (*sqlite3.Conn, error) {
	// In exclusive mode, SQLite needs no -shm file: https://sqlite.org/wal.html#noshm
	uri := sqliteURI(path, url.Values{"vfs": {privateReadVFS}, "_pragma": {"locking_mode(exclusive)"}})
	db, err := sqlite3.OpenFlags(uri, sqlite3.OPEN_READONLY|sqlite3.OPEN_URI)
	if err != nil {
		return nil, err
	}
	if _, err := db.Config(sqlite3.DBCONFIG_NO_CKPT_ON_CLOSE, true); err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return db, nil
}

// readOnlyVFS opens a database and its write-ahead log for reading only. The library's own always opens the log for writing.
type readOnlyVFS struct {
	vfs.VFSFilename
	private bool
}

func (v readOnlyVFS) OpenFilename(name *vfs.Filename, flags vfs.OpenFlag) (vfs.File, vfs.OpenFlag, error) {
	if flags&(vfs.OPEN_MAIN_DB|vfs.OPEN_WAL) == 0 { // a temporary file
		return v.VFSFilename.OpenFilename(name, flags)
	}
	flags = flags&^(vfs.OPEN_READWRITE|vfs.OPEN_CREATE) | vfs.OPEN_READONLY
	file, _, err := v.VFSFilename.OpenFilename(name, flags)
	switch {
	case v.private && err == nil:
		return unlockedFile{file}, flags, nil
	case v.private && flags&vfs.OPEN_WAL != 0 && errors.Is(err, fs.ErrNotExist):
		return emptyLog{}, flags, nil
	}
	return file, flags, err
}

func (readOnlyVFS) Delete(string, bool) error { return nil }

// unlockedFile takes no locks, because a file that is open for reading cannot take the one that exclusive mode asks for.
type unlockedFile struct{ vfs.File }

func (unlockedFile) Lock(vfs.LockLevel) error   { return nil }
func (unlockedFile) Unlock(vfs.LockLevel) error { return nil }

// emptyLog stands in for the write-ahead log of a database that was closed cleanly, and so has none.
type emptyLog struct{ unlockedFile }

func (emptyLog) Close() error                                    { return nil }
func (emptyLog) ReadAt([]byte, int64) (int, error)               { return 0, io.EOF }
func (emptyLog) WriteAt([]byte, int64) (int, error)              { return 0, sqlite3.READONLY }
func (emptyLog) Truncate(int64) error                            { return sqlite3.READONLY }
func (emptyLog) Sync(vfs.SyncFlag) error                         { return nil }
func (emptyLog) Size() (int64, error)                            { return 0, nil }
func (emptyLog) CheckReservedLock() (bool, error)                { return false, nil }
func (emptyLog) SectorSize() int                                 { return 0 }
func (emptyLog) DeviceCharacteristics() vfs.DeviceCharacteristic { return 0 }
