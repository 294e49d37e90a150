package disk

import (
	"net/url"
	"path/filepath"
	"strings"

	"github.com/ncruces/go-sqlite3"
)

// OpenSQLite opens a database for reading and writing, through the hook's VFS if there is a hook.
func OpenSQLite(path string, flags sqlite3.OpenFlag) (*sqlite3.Conn, error) {
	path = absolute(path) // so that SQLite cannot mistake the name for a URI or for :memory:
	if h := hook.Load(); h != nil {
		uri := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/"), RawQuery: "vfs=" + (*h).VFS()}
		path, flags = uri.String(), flags|sqlite3.OPEN_URI
	}
	return sqlite3.OpenFlags(path, sqlite3.OPEN_READWRITE|flags)
}
