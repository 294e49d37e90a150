package disk

import (
	"context"
	"net/url"
	"path/filepath"
	"strings"

	"github.com/ncruces/go-sqlite3"
)

// MaxSQLiteRow is the size of the largest row that may be written. The driver panics when a connection runs out of memory,
// and writing a row takes twice its size, beside the page cache and the gaps that earlier rows have left.
const MaxSQLiteRow = 120 << 20

// OpenSQLite opens a database for reading and writing, through the hook's VFS if there is a hook.
func OpenSQLite(path string, flags sqlite3.OpenFlag) (*sqlite3.Conn, error) {
	query := url.Values{"mode": {"rw"}} // only OpenContext can raise the limit on memory, and it takes no flags
	if flags&sqlite3.OPEN_CREATE != 0 {
		query.Set("mode", "rwc")
	}
	if h := hook.Load(); h != nil {
		query.Set("vfs", (*h).VFS())
	}
	return sqlite3.OpenContext(sqlite3.WithMaxMemory(context.Background(), 512<<20), sqliteURI(path, query))
}

func sqliteURI(path string, query url.Values) string {
	path = "/" + strings.TrimPrefix(filepath.ToSlash(absolute(path)), "/")
	return (&url.URL{Scheme: "file", Path: path, RawQuery: query.Encode()}).String()
}
