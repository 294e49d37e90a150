package sqlite

import (
	"regexp"
	"strings"

	"github.com/ncruces/go-sqlite3"

	"github.com/dogged-crawler/dogged/internal/store/driver"
)

// statement runs immediately. If a parameter is a list, it runs once for each element.
type statement struct {
	c     *conn
	stmt  *sqlite3.Stmt
	n     int // parameters bound so far
	bound int // their bytes

	// At most one parameter is a list. Without a list, listLen is 1 and bindElement is nil.
	listLen     int
	bindElement func(i int) error
}

var anyOf = regexp.MustCompile(`ANY\((\?\d+)\)`)

func (c *conn) Prepare(sql string) driver.Statement {
	s := c.stmts[sql]
	if s == nil {
		s = &statement{c: c}
		if c.err == nil {
			text := anyOf.ReplaceAllString(strings.ReplaceAll(sql, ":crawl", "0"), "$1")
			if s.stmt, _, c.err = c.db.PrepareFlags(text, sqlite3.PREPARE_PERSISTENT); c.err == nil {
				c.stmts[sql] = s
			}
		}
	}
	s.n, s.listLen, s.bindElement = 0, 1, nil
	return s
}

func (s *statement) Int64(v int64) {
	s.n++
	if s.c.err == nil {
		s.c.err = s.stmt.BindInt64(s.n, v)
	}
}

func (s *statement) Text(v string) {
	s.bound += len(v)
	s.n++
	if s.c.err == nil {
		s.c.err = s.stmt.BindText(s.n, v)
	}
}

func (s *statement) Blob(v []byte) {
	s.bound += len(v)
	s.n++
	if s.c.err == nil {
		s.c.err = s.stmt.BindBlob(s.n, v)
	}
}

func (s *statement) Int64s(list []int64) {
	s.n++
	n := s.n
	s.listLen, s.bindElement = len(list), func(i int) error { return s.stmt.BindInt64(n, list[i]) }
}

func (s *statement) Blobs(list [][]byte) {
	s.n++
	n := s.n
	s.listLen, s.bindElement = len(list), func(i int) error { return s.stmt.BindBlob(n, list[i]) }
}

// prepareRun binds the list element at index. It returns false at the end of the list or after an error.
func (s *statement) prepareRun(index int) bool {
	if index < s.listLen && s.bindElement != nil && s.c.err == nil {
		s.c.err = s.bindElement(index)
	}
	return index < s.listLen && s.c.err == nil
}

func (s *statement) Exec(changed func(bool)) {
	anyChanged := false
	for i := 0; s.prepareRun(i); i++ {
		s.c.err = s.stmt.Exec()
		anyChanged = anyChanged || changed != nil && s.c.db.Changes() > 0
	}
	s.unbind()
	if changed != nil && s.c.err == nil {
		changed(anyChanged)
	}
}

func (s *statement) Query(each func(driver.Row) bool) {
	for i, more := 0, true; more && s.prepareRun(i); i++ {
		for more && s.stmt.Step() {
			more = each((*row)(s))
		}
		s.c.Fail(s.stmt.Err())
		s.c.Fail(s.stmt.Reset())
	}
	s.unbind()
}

// unbind frees SQLite's copies of large parameters, which each cached statement would otherwise keep until its next use.
func (s *statement) unbind() {
	if s.bound > 1<<20 && s.c.err == nil {
		s.c.err = s.stmt.ClearBindings()
	}
	s.bound = 0
}

type row statement

func (r *row) Int64(i int) int64 { return r.stmt.ColumnInt64(i) }
func (r *row) Text(i int) string { return r.stmt.ColumnText(i) }
func (r *row) Blob(i int) []byte { return r.stmt.ColumnBlob(i, nil) }
