package sqlite

import (
	"fmt"
	"path/filepath"
	"testing"

	"github.com/ncruces/go-sqlite3"

	"github.com/dogged-crawler/dogged/internal/store/driver"
	"github.com/dogged-crawler/dogged/internal/sys/disk"
)

func TestTheLargestRowsDoNotExhaustAConnection(t *testing.T) {
	c, err := openConn(filepath.Join(t.TempDir(), "a b?#%.db"), sqlite3.OPEN_CREATE, writerPragmas)
	if err != nil {
		t.Fatal(err)
	}
	defer c.close()
	row := make([]byte, disk.MaxSQLiteRow)
	err = c.write(func() {
		for i := range 5 { // each statement is cached apart, and could keep its own copy
			s := c.Prepare(fmt.Sprintf("SELECT length(?) + %d", i))
			s.Blob(row)
			s.Query(func(r driver.Row) bool {
				if got := r.Int64(0); got != int64(len(row)+i) {
					t.Errorf("statement %d: got %d", i, got)
				}
				return true
			})
		}
	})
	if err != nil {
		t.Fatal(err)
	}
}
