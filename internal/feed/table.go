package feed

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"
)

// table upserts into a table of the user's own database. An upsert can be
// repeated, so the cursor is simply committed after the rows are.
type table struct {
	*base
	database interface {
		// transact upserts the records past the cursor and up to through, in one transaction.
		transact(through int64) error
		release()
	}
	checked bool
}

// identity is the table's primary key, whatever fields the feed has.
var identity = []string{"_type", "_key"}

var errOthersTable = errors.New("the table has no columns _type and _key, so it is someone else's; name another with #table=")

const needsKey = "the table needs a primary key or unique index on (_type, _key)"

func (t *table) open() (err error) {
	if t.Format == postgresFormat {
		t.database = &postgresTable{base: t.base}
	} else if t.database, err = newSQLiteTable(t.base); err != nil {
		return err
	}
	if t.config.exporting {
		return nil
	}
	if here := t.here(); t.Place != here { // a file of this name on another machine has had some of the records
		t.Place, t.Cursor = here, 0
	}
	if err := t.database.transact(0); err != nil && !errors.As(err, new(downError)) {
		return err
	}
	return t.save()
}

func (t *table) advance(last int64, final bool) error {
	for t.Cursor < last || final && !t.checked {
		through := last
		if !t.config.exporting {
			through = min(last, t.Cursor+stride)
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

func (t *table) release() {
	if t.database != nil {
		t.database.release()
	}
}

// refill starts again from the first record, for a table that is about to be created.
func (b *base) refill() error {
	if b.Cursor == 0 {
		return nil
	}
	b.Cursor = 0
	return b.save()
}

// quote is the same for both databases.
func quote(name string) string { return pgx.Identifier{name}.Sanitize() }

// columnFor returns the column of a field, which would best be called plain, and
// remembers it. The second of Name and name gets a number, as does a name that the database reserves.
func (b *base) columnFor(field, plain string, existing, reserved []string) string {
	if column, ok := b.TableColumns[field]; ok {
		return column
	}
	taken := slices.Concat(slices.Collect(maps.Values(b.TableColumns)), identity, reserved)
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
