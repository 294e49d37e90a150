package sqlite

import (
	"strings"
	"testing"

	"github.com/dogged-crawler/dogged/internal/store/driver"
)

func execOn(t *testing.T, db driver.Database, sql string) {
	t.Helper()
	if err := db.Transact(driver.Write, func(s driver.Session) { s.Prepare(sql).Exec(nil) }); err != nil {
		t.Fatal(err)
	}
}

func readOnlyView(t *testing.T, folder Folder) (countRows func() (int64, error)) {
	t.Helper()
	c := &database{base: folder.base("c")}
	if err := c.openForReading(crawlSchema); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = c.Close() })
	return func() (n int64, err error) {
		err = c.reader.read(func() { n = c.reader.queryInt("SELECT count(*) FROM extra") })
		return n, err
	}
}

func TestAReadOnlyReaderFollowsARun(t *testing.T) {
	folder, run := openForRun(t)
	execOn(t, run, "CREATE TABLE extra (x)")
	countRows := readOnlyView(t, folder)
	execOn(t, run, "INSERT INTO extra VALUES (1)")
	if n, err := countRows(); n != 1 || err != nil {
		t.Errorf("%d rows: %v", n, err)
	}
}

func TestAReaderWithoutLocksNoticesAWriter(t *testing.T) {
	folder := Folder(t.TempDir())
	first, err := folder.OpenForRun("c", driver.Options{})
	if err != nil {
		t.Fatal(err)
	}
	execOn(t, first, "CREATE TABLE extra (x)")
	if err := first.Close(); err != nil {
		t.Fatal(err)
	}
	countRows := readOnlyView(t, folder)
	second, err := folder.Open("c")
	if err != nil {
		t.Fatal(err)
	}
	defer second.Close()
	if _, err := countRows(); err != nil {
		t.Errorf("beside another reader: %v", err)
	}
	execOn(t, second, "INSERT INTO extra VALUES (1)")
	if _, err := countRows(); err == nil || !strings.Contains(err.Error(), "begun to write") {
		t.Errorf("beside a writer: %v", err)
	}
}
