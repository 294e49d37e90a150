package feed

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/ncruces/go-sqlite3"
	"github.com/tidwall/gjson"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/feed/format"
	"github.com/dogged-crawler/dogged/internal/sys/disk"
	"github.com/dogged-crawler/dogged/internal/text/rawjson"
)

// sqliteTable keeps its database open only during a transaction, so the user may move or delete the file between
// transactions.
type sqliteTable struct {
	*base
	db     *sqlite3.Conn
	upsert *sqlite3.Stmt
	fields []string // the columns that upsert sets
	// rows are waiting to be upserted, and size is their length in bytes. Their fields get columns first, so that too many
	// fields are refused before any slow change to the table.
	rows []sqliteRow
	size int
	// columns are the table's columns, as of the current transaction.
	columns []string
}

// sqliteRow has the key columns, and then a record's other fields.
type sqliteRow struct {
	fields []string
	values []gjson.Result
}

func newSQLiteTable(b *base) (*sqliteTable, error) {
	t := &sqliteTable{base: b}
	if _, err := isPlainFile(b.spec.target); err != nil {
		return t, err
	}
	return t, disk.MakeFolder(filepath.Dir(b.spec.target), 0o777)
}

func (*sqliteTable) release() {}

func (t *sqliteTable) transact(through int64) (err error) {
	if t.db, err = disk.OpenSQLite(t.spec.target, sqlite3.OPEN_CREATE); err != nil {
		return err
	}
	defer func() {
		_ = t.upsert.Close()
		t.upsert, t.fields, t.rows, t.size = nil, nil, nil, 0
		if err = cmp.Or(err, t.db.Close()); errors.Is(err, sqlite3.BUSY) { // closing rolls back what is not committed
			err = transient(fmt.Errorf("%w; end the other program's transaction", err))
		}
	}()
	// With a rollback journal, only EXTRA makes the commit itself durable.
	const begin = "PRAGMA synchronous = EXTRA; PRAGMA fullfsync = ON; BEGIN IMMEDIATE"
	if err := errors.Join(t.db.BusyTimeout(2*time.Second), t.db.Exec(begin)); err != nil {
		return err
	}
	if err := t.prepareTable(); err != nil {
		return err
	}
	if err := t.upsertRecords(t, through); err != nil {
		return err
	}
	return t.db.Exec("COMMIT")
}

func (t *sqliteTable) waitingBytes() int { return t.size }

func (t *sqliteTable) exec(sql string, args ...any) error {
	return t.db.Exec(fmt.Sprintf(sql, args...))
}

func (t *sqliteTable) quotedName() string { return quote(t.spec.table) }

func (t *sqliteTable) existingColumns() (names []string, err error) {
	stmt, _, err := t.db.Prepare("PRAGMA table_info(" + t.quotedName() + ")")
	if err != nil {
		return nil, err
	}
	for stmt.Step() {
		names = append(names, stmt.ColumnText(1))
	}
	return names, cmp.Or(stmt.Err(), stmt.Close())
}

// prepareTable creates the table if it is missing, to be filled from the first record.
func (t *sqliteTable) prepareTable() error {
	names, err := t.existingColumns()
	t.columns = names
	switch {
	case err != nil:
		return err
	case len(names) == 0:
		if err := t.resetCursor(); err != nil {
			return err
		}
		t.columns = slices.Clone(keyColumns)
		return t.exec("CREATE TABLE %s (_type TEXT NOT NULL, _key TEXT NOT NULL, PRIMARY KEY (_type, _key))", t.quotedName())
	case !slices.Contains(names, keyColumns[0]) || !slices.Contains(names, keyColumns[1]):
		return errForeignTable
	}
	return nil
}

func (t *sqliteTable) columnRules() columnRules {
	return columnRules{reserved: []string{"oid", "rowid", "_rowid_"}, limit: t.db.Limit(sqlite3.LIMIT_COLUMN, -1)}
}

func (t *sqliteTable) addRow(r *crawl.Record, object []byte) (err error) {
	row := sqliteRow{
		fields: slices.Clone(keyColumns),
		values: []gjson.Result{{Type: gjson.String, Str: r.Type}, {Type: gjson.String, Str: r.Key}},
	}
	rawjson.EachField(object, func(field string, value gjson.Result) {
		if err != nil || slices.Contains(keyColumns, field) {
			return
		}
		if _, ok := t.TableColumns[field]; !ok {
			err = t.addColumnFor(field, strings.ReplaceAll(field, "\x00", ""), t.columns, t.columnRules())
		}
		row.fields, row.values = append(row.fields, field), append(row.values, value)
	})
	t.rows, t.size = append(t.rows, row), t.size+len(object)+len(r.Key)
	return err
}

// flush adds any missing columns, and upserts the waiting rows.
func (t *sqliteTable) flush() error {
	if len(t.rows) == 0 {
		return nil
	}
	if err := t.addMissingColumns(); err != nil {
		return err
	}
	for _, row := range t.rows {
		if !slices.Equal(row.fields, t.fields) {
			if err := t.prepareUpsert(row.fields); err != nil {
				return err
			}
		}
		for i, value := range row.values {
			if err := bind(t.upsert, i+1, value); err != nil {
				return err
			}
		}
		if err := t.upsert.Exec(); err != nil {
			return err
		}
	}
	t.rows, t.size, t.fields = t.rows[:0], 0, nil
	return nil
}

// addMissingColumns adds columns in the order in which the waiting rows have their fields.
func (t *sqliteTable) addMissingColumns() error {
	has := foldedSet(t.columns)
	var missing []string
	note := func(fields []string) {
		for _, field := range fields {
			if column := t.TableColumns[field]; !has[fold(column)] {
				has[fold(column)], missing = true, append(missing, column)
			}
		}
	}
	for _, row := range t.rows {
		note(row.fields[len(keyColumns):])
	}
	note(slices.Sorted(maps.Keys(t.TableColumns)))
	if limit := t.columnRules().limit; len(t.columns)+len(missing) > limit {
		return tooManyColumns(limit)
	}
	for _, column := range missing {
		// A column with no type keeps each value as it is given.
		if err := t.exec("ALTER TABLE %s ADD COLUMN %s", t.quotedName(), quote(column)); err != nil {
			return err
		}
	}
	t.columns = append(t.columns, missing...)
	return nil
}

// prepareUpsert prepares the statement for a record with these fields. The statement sets the feed's other columns to NULL,
// and leaves the user's own columns alone.
func (t *sqliteTable) prepareUpsert(fields []string) (err error) {
	names := []string{quote(keyColumns[0]), quote(keyColumns[1])}
	for _, field := range fields[len(keyColumns):] {
		names = append(names, quote(t.TableColumns[field]))
	}
	sets := []string{"_key = excluded._key"}
	for _, column := range t.TableColumns {
		sets = append(sets, quote(column)+" = excluded."+quote(column))
	}
	_ = t.upsert.Close()
	t.fields = fields
	// The alias is for a table that is called excluded.
	t.upsert, _, err = t.db.Prepare(fmt.Sprintf(
		"INSERT INTO %s AS target (%s) VALUES (?%s) ON CONFLICT (_type, _key) DO UPDATE SET %s",
		t.quotedName(), strings.Join(names, ", "), strings.Repeat(", ?", len(names)-1), strings.Join(sets, ", ")))
	if err != nil {
		return fmt.Errorf("%w; %s", err, missingKeyMessage)
	}
	return nil
}

func bind(stmt *sqlite3.Stmt, n int, v gjson.Result) error {
	switch kind := format.KindOf(v); {
	case kind == 0:
		return stmt.BindNull(n)
	case kind == format.KindBool:
		return stmt.BindBool(n, v.Bool())
	case kind&(format.KindInt|format.KindBigInt) != 0:
		return stmt.BindInt64(n, v.Int())
	case kind == format.KindFloat:
		return stmt.BindFloat(n, v.Num)
	}
	return stmt.BindText(n, rawjson.Text(v))
}
