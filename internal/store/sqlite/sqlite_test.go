package sqlite

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/dogged-crawler/dogged/internal/store/driver"
)

func openForRun(t *testing.T) (Folder, *database) {
	t.Helper()
	folder := Folder(t.TempDir())
	c, err := folder.OpenForRun("c", driver.Options{})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = c.Close() })
	return folder, c.(*database)
}

func TestTheLibraryIsPastTheSharedLogBug(t *testing.T) {
	_, c := openForRun(t)
	var version, journal string
	var synchronous int64
	err := c.Transact(driver.WriterRead, func(s driver.Session) {
		s.Prepare("SELECT sqlite_version(), * FROM pragma_journal_mode, pragma_synchronous").Query(func(r driver.Row) bool {
			version, journal, synchronous = r.Text(0), r.Text(1), r.Int64(2)
			return false
		})
	})
	if err != nil || version < "3.51.3" || journal != "wal" || synchronous != 2 {
		t.Errorf("SQLite %s, journal %s, synchronous %d: %v", version, journal, synchronous, err)
	}
}

func TestFormats(t *testing.T) {
	folder, c := openForRun(t)
	// A newer format that only adds to the schema can still be opened.
	if err := c.writer.db.Exec("CREATE TABLE extra (x); PRAGMA user_version = 99"); err != nil {
		t.Fatal(err)
	}
	other, err := folder.Open("c")
	if err != nil {
		t.Fatal(err)
	}
	if err := errors.Join(other.Close(), c.writer.db.Exec("UPDATE format SET oldest = 99")); err != nil {
		t.Fatal(err)
	}
	if _, err := folder.Open("c"); err == nil || !strings.Contains(err.Error(), "newer dogged") {
		t.Errorf("a store that is too new: %v", err)
	}
}

func TestAFileThatIsNoDatabaseIsLeftAlone(t *testing.T) {
	folder := Folder(t.TempDir())
	path, content := filepath.Join(string(folder), "c.db"), strings.Repeat("notes ", 100)
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	_, err := folder.OpenForRun("c", driver.Options{})
	if after, _ := os.ReadFile(path); err == nil || !strings.Contains(err.Error(), path) || string(after) != content {
		t.Errorf("got %v", err)
	}
}
