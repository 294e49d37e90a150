package feed

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/dogged-crawler/dogged/internal/feed/format"
	"github.com/dogged-crawler/dogged/internal/sys/pgurl"
)

// postgresTable sends rows as JSON, which the server converts to whatever types the columns have.
type postgresTable struct {
	*base
	conn *pgconn.PgConn
	// columns are the table's columns, as of the current transaction.
	columns map[string]postgresColumn
	// rowType is the name of the table's row type. The table's own name will not do, since a built-in type such as date wins.
	rowType string
	// rows are the JSON rows that are waiting to be sent, one for each item, and size is their length in bytes. kinds has
	// the kinds of value that each column has been given in this transaction.
	rows  map[rowKey][]byte
	size  int
	kinds map[string]format.Kinds
}

func (t *postgresTable) release() {
	if t.conn != nil {
		ctx, cancel := context.WithTimeout(context.Background(), time.Second)
		defer cancel()
		_ = t.conn.Close(ctx) // closing rolls back an open transaction
		t.conn = nil
	}
}

func (t *postgresTable) quotedName() string {
	if schema, name, ok := strings.Cut(t.spec.table, "."); ok {
		return quote(schema) + "." + quote(name)
	}
	return quote(t.spec.table)
}

// exec runs a statement whose parameters and results are text.
func (t *postgresTable) exec(sql string, params ...[]byte) ([][][]byte, error) {
	ctx, done := t.config.untilStopped(stoppedCallTimeout)
	defer done()
	ctx, cancel := context.WithTimeout(ctx, 10*time.Minute)
	defer cancel()
	result := t.conn.ExecParams(ctx, sql, params, nil, nil, nil).Read()
	if result.Err != nil && errors.Is(context.Cause(ctx), errStopped) {
		return nil, transient(errStopped)
	}
	return result.Rows, classify(result.Err)
}

// classify turns a database error into a message for the user, and marks it as transient if a retry may succeed.
func classify(err error) error {
	pgErr, isPgErr := errors.AsType[*pgconn.PgError](err)
	switch {
	case err == nil:
		return nil
	case isPgErr && pgErr.Code == "42P10":
		return errors.New(missingKeyMessage)
	case isPgErr && pgErr.Code == "54011":
		return tooManyColumns(postgresColumnRules.limit)
	case isPgErr && pgErr.Code == "54000": // as when a row's values do not fit in a page
		return fmt.Errorf("%s; if the items have many fields, %s", pgErr.Message, fewerFieldsHint)
	case isPgErr && pgErr.Code == "0A000" && pgErr.Detail != "": // the detail names the trigger or policy that is in the way
		return fmt.Errorf("%s (%s)", pgErr.Message, pgErr.Detail)
	case pgurl.IsTransient(err):
		return transient(errors.New(pgurl.Cause(err)))
	}
	return errors.New(pgurl.Cause(err))
}

func (t *postgresTable) transact(through int64) (err error) {
	defer func() {
		if err != nil {
			t.release()
		}
	}()
	if err := t.begin(); err != nil {
		return err
	}
	t.rows, t.size, t.kinds = map[rowKey][]byte{}, 0, map[string]format.Kinds{}
	if err := t.upsertRecords(t, through); err != nil {
		return err
	}
	_, err = t.exec("COMMIT")
	return err
}

func (t *postgresTable) waitingBytes() int { return t.size }

// connectAndBegin starts a transaction, on a new connection if the server has closed the last one while it was idle.
func (t *postgresTable) connectAndBegin() (err error) {
	const begin = "BEGIN ISOLATION LEVEL READ COMMITTED"
	if t.conn != nil {
		if _, err = t.exec(begin); err == nil || errors.Is(err, errStopped) {
			return err
		}
		t.release()
	}
	ctx, done := t.config.untilStopped(stoppedCallTimeout)
	defer done()
	if t.conn, err = t.spec.database.Connect(ctx); err != nil {
		return classify(err)
	}
	_, err = t.exec(begin)
	return err
}

// begin starts a transaction, waits for any other feed that is writing to the table, and reads the table's columns. It
// creates the table if it is missing.
func (t *postgresTable) begin() error {
	name := []byte(t.quotedName())
	if err := t.connectAndBegin(); err != nil {
		return err
	}
	// A worker that freezes must not keep the table from the worker that takes over. An export has no successor, and may
	// read for a long time between two items that it wants.
	idleLimit := "10s"
	if t.config.exporting {
		idleLimit = "0"
	}
	// Take any dogged store's schema out of the search path. A database user with the same name as that schema has it
	// first in the path, and the feed's table must not be created there.
	_, err := t.exec(`SELECT set_config('search_path', (SELECT coalesce(string_agg(quote_ident(s), ','), '')
		FROM unnest(current_schemas(false)) s
			WHERE to_regclass(quote_ident(s) || '.crawl_numbers') IS NULL), true),
		set_config('lock_timeout', '5s', true), set_config('idle_in_transaction_session_timeout', $1, true),
		CASE current_setting('synchronous_commit') WHEN 'off' THEN set_config('synchronous_commit', 'on', true) END,
		set_config('statement_timeout', '0', true), `+pgurl.NoTransactionTimeout, []byte(idleLimit))
	if err == nil {
		_, err = t.exec("SELECT pg_advisory_xact_lock(hashtext('dogged'), hashtext($1))", name)
	}
	if err != nil {
		return err
	}
	rows, err := t.exec(`SELECT attname, format_type(atttypid, NULL), col_description(attrelid, attnum)
		FROM pg_attribute WHERE attrelid = to_regclass($1) AND attnum > 0 AND NOT attisdropped`, name)
	t.columns = map[string]postgresColumn{}
	for _, row := range rows {
		t.columns[string(row[0])] = postgresColumn{string(row[1]), string(row[2])}
	}
	switch {
	case err != nil:
	case len(rows) == 0:
		if err = t.resetCursor(); err == nil {
			_, err = t.exec("CREATE TABLE " + t.quotedName() +
				" (_type text NOT NULL, _key text NOT NULL, PRIMARY KEY (_type, _key))")
		}
	case t.columns[keyColumns[0]].sqlType == "" || t.columns[keyColumns[1]].sqlType == "":
		err = errForeignTable
	}
	if err != nil {
		return err
	}
	rows, err = t.exec("SELECT format_type(reltype, NULL) FROM pg_class WHERE oid = $1::text::regclass", name)
	if err == nil {
		t.rowType = string(rows[0][0])
	}
	return err
}

// flush upserts the waiting rows. It sets the feed's columns that a row lacks to NULL, and leaves the user's own columns
// alone.
func (t *postgresTable) flush() error {
	if len(t.rows) == 0 {
		return nil
	}
	names, sets := slices.Clone(keyColumns), []string{"_key = excluded._key"}
	for _, column := range t.columnsInOrder() {
		if err := t.ensureColumn(column); err != nil {
			return err
		}
		names = append(names, quote(column))
		sets = append(sets, quote(column)+" = excluded."+quote(column))
	}
	all := make([]byte, 0, t.size+2*len(t.rows)+2)
	for _, row := range t.rows {
		all = append(append(all, ','), row...)
	}
	all[0] = '['
	clear(t.rows)
	t.size = 0
	list := strings.Join(names, ", ")
	// The alias is for a table that is called excluded.
	_, err := t.exec(fmt.Sprintf(`INSERT INTO %s AS target (%s) SELECT %[2]s
		FROM json_populate_recordset(NULL::%s, $1) ON CONFLICT (_type, _key) DO UPDATE SET %s`,
		t.quotedName(), list, t.rowType, strings.Join(sets, ", ")), append(all, ']'))
	return err
}
