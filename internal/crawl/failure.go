package crawl

import (
	"errors"
	"fmt"
)

// Category is the kind of a request's failure.
type Category string

// The categories. Their names are part of the commands' output.
const (
	Network     Category = "network"
	Timeout     Category = "timeout"
	TLS         Category = "tls"
	Proxy       Category = "proxy"
	HTTP        Category = "http"
	RateLimited Category = "rate_limited"
	Limit       Category = "limit"
	Parse       Category = "parse"
	Crash       Category = "crash"
)

// Categories lists them all.
var Categories = []Category{Network, Timeout, TLS, Proxy, HTTP, RateLimited, Limit, Parse, Crash}

// CategoryNames lists their names.
func CategoryNames() (names []string) {
	for _, category := range Categories {
		names = append(names, string(category))
	}
	return names
}

// A handler steers its request by wrapping one of these in the error it returns.
var (
	ErrRetry = errors.New("try again later")
	ErrDrop  = errors.New("dropped by the spider")
	// ErrLoggedOut has the run log in again, and repeat the page.
	ErrLoggedOut = errors.New("the site asks to log in")
)

// LimitError is input past a limit. From a handler, it fails the request as [Limit].
type LimitError struct{ error }

// Limitf formats a [LimitError].
func Limitf(format string, args ...any) error { return LimitError{fmt.Errorf(format, args...)} }
