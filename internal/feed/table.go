package feed

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/text/human"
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

// maxWaitingBytes is how many bytes of rows a table holds back, so that it learns of their fields together.
const maxWaitingBytes = 1 << 20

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

// rowWriter collects a table's rows, and upserts them when it is flushed.
type rowWriter interface {
	addRow(r *crawl.Record, object []byte) error
	// waitingBytes is the size of the rows that have not been flushed.
	waitingBytes() int
	flush() error
}

// upsertRecords gives w the records past the cursor and up to through. If it succeeds, the caller may commit.
func (b *base) upsertRecords(w rowWriter, through int64) error {
	var object []byte
	err := b.records(b.Cursor, through, func(r *crawl.Record) (bool, error) {
		object = b.appendObject(object[:0], r)
		if err := w.addRow(r, object); err != nil || w.waitingBytes() < maxWaitingBytes {
			return true, err
		}
		return true, w.flush()
	})
	if err != nil {
		return err
	}
	if err := w.flush(); err != nil {
		return err
	}
	return b.fence()
}

// quote quotes an identifier. SQLite and PostgreSQL have the same rule.
func quote(name string) string { return pgx.Identifier{name}.Sanitize() }

// columnRules are a database's rules for a table's columns.
type columnRules struct {
	reserved []string
	// limit is the most columns that a table can have.
	limit int
}

const fewerFieldsHint = "choose some with #fields=, nest those that vary, or use JSON Lines"

// addColumnFor chooses the column for a new field, and records the choice in TableColumns. The column is called plain if
// that name is free. If the name is reserved, is another field's, or differs only in case from an existing column's, a
// number is added: beside "name", the field "Name" gets the column "Name_2".
func (b *base) addColumnFor(field, plain string, existing []string, rules columnRules) error {
	if len(keyColumns)+len(b.TableColumns) >= rules.limit {
		return tooManyColumns(rules.limit)
	}
	taken, alike := foldedSet(slices.Collect(maps.Values(b.TableColumns)), keyColumns, rules.reserved), foldedSet(existing)
	column := plain
	for n := 2; taken[fold(column)] || alike[fold(column)] && !slices.Contains(existing, column); n++ {
		column = fmt.Sprint(plain, "_", n)
	}
	if b.TableColumns == nil {
		b.TableColumns = map[string]string{}
	}
	b.TableColumns[field] = column
	return nil
}

func tooManyColumns(limit int) error {
	return fmt.Errorf("the items have too many different fields for a table, which can have %s columns; %s",
		human.Number(int64(limit)), fewerFieldsHint)
}

// fold returns the same text for names that differ only in case.
func fold(name string) string { return strings.ToLower(name) }

func foldedSet(lists ...[]string) map[string]bool {
	names := slices.Concat(lists...)
	set := make(map[string]bool, len(names))
	for _, name := range names {
		set[fold(name)] = true
	}
	return set
}
