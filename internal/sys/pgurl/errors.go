package pgurl

import (
	"errors"

	"github.com/jackc/pgx/v5/pgconn"
)

// IsTransient reports whether an error from a connection may be gone on the next.
func IsTransient(err error) bool {
	pgErr, ok := errors.AsType[*pgconn.PgError](err)
	if !ok {
		return true
	}
	switch pgErr.Code {
	case "53300", // too many connections
		"25P03", // idle too long
		"25006", // a standby, as during a failover
		"55P03", // a lock timeout
		"57014": // someone cancelled the statement
		return true
	}
	class := pgErr.Code[:2]
	return class == "08" || class == "57" || class == "40" // the connection; a shutdown; a deadlock
}

// Cause leaves out the repetitions of a driver that has tried several ways to connect.
func Cause(err error) string {
	if pgErr, ok := errors.AsType[*pgconn.PgError](err); ok {
		return pgErr.Message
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
