package crawl

import (
	"errors"
	"fmt"
)

// ErrLeaseLost means that a run did not renew its lease in time, and its peers have taken over its requests and hosts.
var ErrLeaseLost = errors.New("this worker's lease ran out, and others have taken over its work")

// BusyError means that an operation cannot go ahead because another process is using the crawl.
type BusyError struct{ error }

// Busyf formats a [BusyError].
func Busyf(format string, args ...any) error { return BusyError{fmt.Errorf(format, args...)} }

// UsageError is an error in the user's command, options or spider. Running the same command again will not help.
type UsageError struct{ Err error }

func (e *UsageError) Error() string { return e.Err.Error() }
func (e *UsageError) Unwrap() error { return e.Err }

// AsUsage wraps err in a [UsageError]. It returns nil if err is nil.
func AsUsage(err error) error {
	if err == nil {
		return nil
	}
	return &UsageError{err}
}

// Usagef formats a [UsageError].
func Usagef(format string, args ...any) error {
	return &UsageError{fmt.Errorf(format, args...)}
}

// StoreError is a failure of dogged's own disk or database. It stops the run, and does not count against the request that
// was being handled.
type StoreError struct{ Err error }

func (e *StoreError) Error() string { return e.Err.Error() }
func (e *StoreError) Unwrap() error { return e.Err }

// RemedyError is an error together with what the user can do about it.
// A caller that works around the problem can show Err alone.
type RemedyError struct {
	Err    error
	Remedy string
}

func (e *RemedyError) Error() string { return e.Err.Error() + "; " + e.Remedy }
func (e *RemedyError) Unwrap() error { return e.Err }

// WithRemedy returns a [RemedyError].
func WithRemedy(err error, remedy string) error { return &RemedyError{err, remedy} }
