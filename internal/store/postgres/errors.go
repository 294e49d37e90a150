package postgres

import (
	"errors"
	"fmt"
	"os"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/sys/pgurl"

	"github.com/jackc/pgx/v5/pgconn"
)

// connError is a failure of the connection or the server, where any other is the transaction's own.
type connError struct{ error }

func (e connError) Unwrap() error { return e.error }

func (d *database) isRetryable(err error) bool {
	if !errors.As(err, new(connError)) || !pgurl.IsTransient(err) {
		return false
	}
	// A server that has never answered may be a slip in its address.
	pgErr, _ := errors.AsType[*pgconn.PgError](err)
	starting := pgErr != nil && pgErr.Code == "57P03"
	return starting || d.reached.Load() && (d.crawl != 0 || pgErr == nil || pgErr.Code != "25006")
}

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
