package postgres

import (
	"errors"
	"fmt"
	"os"

	"github.com/dogged-crawler/dogged/internal/crawl"

	"github.com/jackc/pgx/v5/pgconn"
)

// IsTransient reports whether an error from a connection may be gone on the next.
func IsTransient(err error) bool {
	refusal, ok := errors.AsType[*pgconn.PgError](err)
	if !ok {
		return true
	}
	switch refusal.Code {
	case "53300", // too many connections
		"25P03", // idle too long
		"25006", // a standby, as during a failover
		"55P03", // a lock timeout
		"57014": // someone cancelled the statement
		return true
	}
	class := refusal.Code[:2]
	return class == "08" || class == "57" || class == "40" // the connection; a shutdown; a deadlock
}

// Cause leaves out the repetitions of a driver that has tried several ways to connect.
func Cause(err error) string {
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok {
		return refusal.Message
	}
	for {
		var inner error
		switch e := err.(type) { //nolint:errorlint // it walks the chain itself
		case interface{ Unwrap() []error }:
			inner = e.Unwrap()[len(e.Unwrap())-1]
		case interface{ Unwrap() error }:
			inner = e.Unwrap()
		}
		if inner == nil {
			return err.Error()
		}
		err = inner
	}
}

// lost is a failure of the connection or the server, where any other is the transaction's own.
type lost struct{ error }

func (e lost) Unwrap() error { return e.error }

func (d *database) worthWaiting(err error) bool {
	if !errors.As(err, new(lost)) || !IsTransient(err) {
		return false
	}
	// A server that has never answered may be a slip in its address.
	refusal, _ := errors.AsType[*pgconn.PgError](err)
	starting := refusal != nil && refusal.Code == "57P03"
	return starting || d.reached.Load() && (d.crawl != 0 || refusal == nil || refusal.Code != "25006")
}

var hints = map[string]string{
	"28P01": "check the password, which may also come from PGPASSWORD or ~/.pgpass",
	"28000": "check the user's name, and the server's pg_hba.conf",
	"3D000": "create it with createdb",
	"42501": "the user needs CREATE on the database, or a schema of its own",
	"53100": "make room on the server's disk, then run the same command again",
	"25006": "name the primary server",
}

func (d *database) explain(err error) error {
	if !errors.As(err, new(lost)) {
		return err
	}
	hint := "check the address and that the server is up, then run the same command again"
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok && hints[refusal.Code] != "" {
		hint = hints[refusal.Code]
	} else if !IsTransient(err) {
		hint = "mend that, then run the same command again"
	}
	return &crawl.StoreError{Err: fmt.Errorf("store %s: %s; %s", d.server, Cause(err), hint)}
}

func timedOut(err error) bool { return errors.Is(err, os.ErrDeadlineExceeded) || pgconn.Timeout(err) }
