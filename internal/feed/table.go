package feed

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"
)

// A table is a kind of destination and not a file format, so it is not in the registry of package format. These are
// the names that stand for a table where a format's name would be: in stored progress, and in #format=sqlite.
const (
	sqliteFormat   = "sqlite"
	postgresFormat = "postgres"
)

// tableSink upserts records into a table in the user's own database. Repeating an upsert is harmless, so no intent is
// needed: the cursor is committed after the rows are.
type tableSink struct {
	*base
	database interface {
		// transact upserts the records past the cursor and up to through, in one transaction.
		transact(through int64) error
		release()
	}
	checked bool
}

// keyColumns are the table's primary key, whatever fields the feed has.
var keyColumns = []string{"_type", "_key"}

var errForeignTable = errors.New("the table has no columns _type and _key, so it is someone else's; name another with #table=")

const missingKeyMessage = "the table needs a primary key or unique index on (_type, _key)"

func (t *tableSink) open() (err error) {
	if t.Format == postgresFormat {
		t.database = &postgresTable{base: t.base}
	} else if t.database, err = newSQLiteTable(t.base); err != nil {
		return err
	}
	if t.config.exporting {
		return nil
	}
	if location := t.currentLocation(); t.WriterLocation != location { // the records so far went to a file on another machine
		t.WriterLocation, t.Cursor = location, 0
	}
	if err := t.database.transact(0); err != nil && !errors.As(err, new(transientError)) {
		return err
	}
	return t.save()
}

func (t *tableSink) advance(last int64, final bool) error {
	for t.Cursor < last || final && !t.checked {
		through := last
		if !t.config.exporting {
			through = min(last, t.Cursor+maxRecordsPerCommit)
		}
		if err := t.database.transact(through); err != nil {
			return err
		}
		t.Cursor, t.checked = through, final
		if err := t.save(); err != nil {
			return err
		}
	}
	return nil
}

func (t *tableSink) release() {
	if t.database != nil {
		t.database.release()
	}
}

// resetCursor starts the feed again from the first record. It is called before a missing table is created.
func (b *base) resetCursor() error {
	if b.Cursor == 0 {
		return nil
	}
	b.Cursor = 0
	return b.save()
}

// quote quotes an identifier. SQLite and PostgreSQL have the same rule.
func quote(name string) string { return pgx.Identifier{name}.Sanitize() }

// columnFor returns the column for a field, and records the choice in TableColumns. The column is called plain if that
// name is free. If the name is reserved, is another field's, or differs only in case from an existing column's, a number
// is added: beside "name", the field "Name" gets the column "Name_2".
func (b *base) columnFor(field, plain string, existing, reserved []string) string {
	if column, ok := b.TableColumns[field]; ok {
		return column
	}
	taken := slices.Concat(slices.Collect(maps.Values(b.TableColumns)), keyColumns, reserved)
	column := plain
	alike := func(c string) bool { return strings.EqualFold(c, column) }
	for n := 2; slices.ContainsFunc(taken, alike) ||
		slices.ContainsFunc(existing, alike) && !slices.Contains(existing, column); n++ {
		column = fmt.Sprint(plain, "_", n)
	}
	if b.TableColumns == nil {
		b.TableColumns = map[string]string{}
	}
	b.TableColumns[field] = column
	return column
}
