package crawl

import (
	"errors"
	"fmt"
)

// Category is the kind of a request's failure.
type Category string

// The categories of failure. Their names are part of the commands' output, so they must not change.
const (
	Network     Category = "network"
	Timeout     Category = "timeout"
	TLS         Category = "tls"
	Proxy       Category = "proxy"
	HTTP        Category = "http"         // an error status, or a redirect that cannot be followed
	RateLimited Category = "rate_limited" // the host kept rate-limiting this request while it served others
	Limit       Category = "limit"        // one of dogged's own limits, such as --max-body
	Parse       Category = "parse"        // the handler returned an error or panicked
	Crash       Category = "crash"        // the process died repeatedly while it handled this page
)

// Categories lists every category.
var Categories = []Category{Network, Timeout, TLS, Proxy, HTTP, RateLimited, Limit, Parse, Crash}

// CategoryNames returns [Categories] as strings.
func CategoryNames() (names []string) {
	for _, category := range Categories {
		names = append(names, string(category))
	}
	return names
}

// A handler decides what happens to its request by returning an error that wraps one of these.
var (
	// ErrRetry uses up an attempt, and has the page fetched again after a wait.
	ErrRetry = errors.New("try again later")
	// ErrDrop ends the request as [Dropped] instead of [Failed].
	ErrDrop = errors.New("dropped by the spider")
	// ErrLoggedOut makes the run log in again and then fetch the page again.
	ErrLoggedOut = errors.New("the site asks to log in")
)

// LimitError reports input that exceeds a limit. If a handler returns one, its request fails with the category [Limit].
type LimitError struct{ error }

// Limitf formats a [LimitError].
func Limitf(format string, args ...any) error { return LimitError{fmt.Errorf(format, args...)} }
