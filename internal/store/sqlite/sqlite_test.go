package sqlite

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/store/storetest"
)

func TestSuite(t *testing.T) {
	defer func(size int) { sweepSize = size }(sweepSize)
	sweepSize = 2
	storetest.Run(t, func(t *testing.T) storetest.Opener {
		folder := Folder(filepath.Join(t.TempDir(), "a ?odd#%20 name"))
		return func(own bool) (storetest.Crawl, error) {
			if own {
				return folder.Own("c")
			}
			return folder.Open("c")
		}
	})
}

func begun(t *testing.T) (Folder, *Crawl) {
	t.Helper()
	folder := Folder(t.TempDir())
	c, err := folder.Own("c")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = c.Close() })
	seed := &crawl.Request{URL: "http://a.test/", Host: "a.test:80"}
	if _, err := c.Begin(&crawl.Start{Now: time.Now(), Seeds: []*crawl.Request{seed}}); err != nil {
		t.Fatal(err)
	}
	return folder, c
}

func TestTheLibraryIsPastTheSharedLogBug(t *testing.T) {
	_, c := begun(t)
	var version, journal string
	var synchronous int64
	err := c.writer.read(func() {
		for r := range c.writer.sql("SELECT sqlite_version(), * FROM pragma_journal_mode, pragma_synchronous").rows() {
			version, journal, synchronous = r.text(), r.text(), r.int64()
		}
	})
	if err != nil || version < "3.51.3" || journal != "wal" || synchronous != 2 {
		t.Errorf("SQLite %s, journal %s, synchronous %d: %v", version, journal, synchronous, err)
	}
}

func TestFormats(t *testing.T) {
	folder, c := begun(t)
	// A later format that only adds leaves the file usable.
	if err := c.writer.db.Exec("CREATE TABLE extra (x); PRAGMA user_version = 99"); err != nil {
		t.Fatal(err)
	}
	other, err := folder.Open("c")
	if err != nil {
		t.Fatal(err)
	}
	if err := errors.Join(other.Close(), c.writer.db.Exec("UPDATE crawl SET oldest_format = 99")); err != nil {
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
	_, err := folder.Own("c")
	if after, _ := os.ReadFile(path); err == nil || !strings.Contains(err.Error(), path) || string(after) != content {
		t.Errorf("got %v", err)
	}
}

func TestVerifyFindsDamage(t *testing.T) {
	for damage, want := range map[string]string{
		"DELETE FROM requests":                                             "the count of pending is 1, but there are 0",
		"UPDATE hosts SET priority = NULL":                                 "waits at a host",
		"UPDATE requests SET state = 3":                                    "no category",
		"UPDATE requests SET state = 1, run = 7":                           "held by a run that is over",
		"UPDATE requests SET parent = id":                                  "found on a page that is not done",
		"INSERT INTO items VALUES (1, 1, 't', 'k', 1, 1, 1, 0, 0, '', '')": "came from a page that is not done",
	} {
		_, c := begun(t)
		if err := c.writer.db.Exec(damage); err != nil {
			t.Fatal(err)
		}
		if problems, err := c.Verify(); !strings.Contains(strings.Join(problems, "\n"), want) {
			t.Errorf("after %s: %q, %v", damage, problems, err)
		}
	}
}
