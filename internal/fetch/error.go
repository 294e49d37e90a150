package fetch

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/fetch/lenient"
)

// Stage is how far a failed fetch got.
type Stage int

const (
	// Unsent means that the fetch failed on our side, before the host was contacted.
	Unsent Stage = iota
	// Connecting means that the host could not be reached.
	Connecting
	// Waiting means that the request was sent and nothing came back.
	Waiting
	// Reading means that the response had begun to arrive.
	Reading
)

// Error describes a fetch that did not produce a complete response.
type Error struct {
	Category crawl.Category
	Reason   string
	Stage    Stage
	Status   int // the response's status, if the response had begun
	// Temporary means that another attempt may succeed.
	Temporary bool
	// Fatal is set if the problem is in our own configuration or disk, so the run should stop.
	Fatal error
	// Resend means that the request can be sent again at once, through another proxy or with fewer cookies, without
	// using up an attempt.
	Resend bool
	// PausedUntil, if set, says that the request was not sent, because another process has paused its host until then.
	PausedUntil time.Time

	// causedByProxy means that the proxy itself failed, and not the host behind it.
	causedByProxy bool
}

func (e *Error) Error() string { return e.Reason }

// bodyLimitf returns the error for a body that is over one of the limits.
func bodyLimitf(format string, args ...any) error {
	return &Error{Category: crawl.Limit, Stage: Reading, Reason: fmt.Sprintf(format, args...)}
}

// classify says what kind of failure err is, how far the fetch got, and whether a retry may help.
func classify(err error, route *route, responseBegan bool) *Error {
	e := &Error{Category: crawl.Network, Reason: err.Error(), Temporary: true}
	switch {
	case responseBegan:
		e.Stage = Reading
	case route.connected.Load():
		e.Stage = Waiting
	case route.dialled.Load():
		e.Stage = Connecting
	}
	op, _ := errors.AsType[*net.OpError](err)
	netErr, _ := errors.AsType[net.Error](err)
	hungUp := isHangUp(err)
	if known, ok := errors.AsType[*Error](err); ok {
		return new(*known)
	}
	if storeErr, ok := errors.AsType[*crawl.StoreError](err); ok {
		return &Error{Reason: e.Reason, Fatal: storeErr}
	}
	if issuer, ok := errors.AsType[*issuerError](err); ok {
		return &Error{Category: crawl.TLS, Reason: e.Reason, Stage: Connecting, Temporary: issuer.temporary()}
	}
	if errors.Is(err, lenient.ErrHeaderTooLarge) {
		return &Error{Category: crawl.Limit, Reason: lenient.ErrHeaderTooLarge.Error(), Stage: Reading}
	}
	if private, ok := errors.AsType[*privateError](err); ok {
		return &Error{Category: crawl.Limit, Reason: private.Error()}
	}
	if statusErr, ok := errors.AsType[*proxyStatusError](err); ok {
		authFailed := statusErr.status == http.StatusProxyAuthRequired
		return &Error{
			Category: crawl.Proxy, Reason: statusErr.Error(), Stage: Connecting,
			Temporary: !authFailed, causedByProxy: authFailed,
		}
	}
	switch {
	case op != nil && (op.Op == "proxyconnect" || op.Op == "socks connect"):
		e.Category, e.causedByProxy = crawl.Proxy, !isSOCKSFailureReply(op)
	case errors.Is(err, context.DeadlineExceeded) || netErr != nil && netErr.Timeout():
		e.Category, e.Reason = crawl.Timeout, fmt.Sprintf("no whole answer within %v (--timeout)", route.timeout)
	case isCertificateError(err), route.handshakeFailed.Load() && !hungUp && (op == nil || op.Op == "remote error"):
		e.Category, e.Stage, e.Temporary = crawl.TLS, Connecting, false
	case hungUp && responseBegan:
		e.Reason = "the connection closed before the end of the body"
	case hungUp:
		e.Reason = "the connection closed with no answer"
	}
	return e
}

// isSOCKSFailureReply reports whether a SOCKS proxy accepted us and then replied that it could not connect to the host.
// Such a proxy works, unlike a proxy that fails the handshake or hangs up.
//
// This has to go by the wording. x/net makes the error with errors.New and has no trace hook inside the handshake, so
// the only other way would be to wrap each connection and parse the protocol a second time. TestWhoIsBlamedForASOCKSFailure
// fails if the wording changes.
func isSOCKSFailureReply(op *net.OpError) bool {
	return op.Op == "socks connect" && strings.HasPrefix(op.Err.Error(), "unknown error ")
}

func isHangUp(err error) bool { return errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) }

func isCertificateError(err error) bool {
	return errors.As(err, new(*tls.CertificateVerificationError))
}

// StatusText is a status with its name, as in "404 Not Found".
func StatusText(status int) string {
	return strings.TrimSpace(fmt.Sprintf("%d %s", status, http.StatusText(status)))
}
