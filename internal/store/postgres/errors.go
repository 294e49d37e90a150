package postgres

import (
	"errors"
	"fmt"
	"os"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/sys/pgurl"
)

// connError wraps an error from the connection or the server, as opposed to an error that the transaction's body raised.
type connError struct{ error }

func (e connError) Unwrap() error { return e.error }

func (d *database) isRetryable(err error) bool {
	if !errors.As(err, new(connError)) || !pgurl.IsTransient(err) {
		return false
	}
	// If the server has never been reached, its address may be wrong, so wait only if it says that it is starting (57P03).
	// Nor wait for a standby (25006) while opening the store.
	pgErr, _ := errors.AsType[*pgconn.PgError](err)
	starting := pgErr != nil && pgErr.Code == "57P03"
	return starting || d.reached.Load() && (d.crawl != 0 || pgErr == nil || pgErr.Code != "25006")
}

// hints gives the remedy for each SQLSTATE code that has a specific one.
var hints = map[string]string{
	"28P01": "check the password, which may also come from PGPASSWORD or ~/.pgpass",
	"28000": "check the user's name, and the server's pg_hba.conf",
	"3D000": "create it with createdb",
	"42501": "the user needs CREATE on the database, or a schema of its own",
	"53100": "make room on the server's disk, then run the same command again",
	"25006": "name the primary server",
}

func (d *database) wrapError(err error) error {
	if !errors.As(err, new(connError)) {
		return err
	}
	hint := "check the address and that the server is up, then run the same command again"
	if pgErr, ok := errors.AsType[*pgconn.PgError](err); ok && hints[pgErr.Code] != "" {
		hint = hints[pgErr.Code]
	} else if !pgurl.IsTransient(err) {
		hint = "mend that, then run the same command again"
	}
	return &crawl.StoreError{Err: fmt.Errorf("store %s: %s; %s", d.server, pgurl.Cause(err), hint)}
}

func timedOut(err error) bool { return errors.Is(err, os.ErrDeadlineExceeded) || pgconn.Timeout(err) }
