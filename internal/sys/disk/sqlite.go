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
		path, flags = sqliteURI(path, (*h).VFS()), flags|sqlite3.OPEN_URI
	}
	return sqlite3.OpenFlags(path, sqlite3.OPEN_READWRITE|flags)
}

func sqliteURI(path, vfs string) string {
	uri := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(absolute(path)), "/"), RawQuery: "vfs=" + vfs}
	return uri.String()
}
