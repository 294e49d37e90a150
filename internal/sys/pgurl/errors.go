package pgurl

import (
	"errors"

	"github.com/jackc/pgx/v5/pgconn"
)

// IsTransient reports whether an error from a connection might not recur on a new connection.
func IsTransient(err error) bool {
	pgErr, ok := errors.AsType[*pgconn.PgError](err)
	if !ok {
		return true
	}
	switch pgErr.Code {
	case "53300", // too many connections
		"25P03", // idle too long
		"25P04", // a transaction timeout
		"25006", // a standby, as during a failover
		"55P03", // a lock timeout
		"57014": // someone cancelled the statement
		return true
	}
	class := pgErr.Code[:2]
	return class == "08" || class == "57" || class == "40" // a connection failure, a shutdown, or a rollback such as a deadlock
}

// Cause returns the server's message or the innermost error's text. The full text repeats itself, because pgconn reports
// each way in which it tried to connect.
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
