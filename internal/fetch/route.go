package fetch

import (
	"context"
	"crypto/tls"
	"net"
	"net/http"
	"net/http/httptrace"
	"sync"
	"sync/atomic"
	"time"

	"github.com/dogged-crawler/dogged/internal/fetch/lenient"
)

// route records how one request was sent and how far it got. It travels in the request's context.
type route struct {
	timeout      time.Duration
	deadline     *time.Timer
	ctx          context.Context // the request's own; net/http dials with one that is never cancelled
	mayBePrivate bool
	beforeSend   func(http.Header)
	proxy        *proxy
	// These are atomic because the transport's goroutines use them.
	private                             atomic.Bool // the host's address is private
	dialled, connected, handshakeFailed atomic.Bool
	unsent                              atomic.Bool  // we closed the connection before the request could be sent on it
	sends                               atomic.Int32 // how often the request has been sent

	mu    sync.Mutex
	held  []*socket
	ended bool
	tls   *tls.Conn // of the last HTTP/1 connection, which net/http does not know to be encrypted
}

type routeKey struct{}

// begin starts the timeout, and returns the context for the request. The caller must call end.
func (r *route) begin(ctx context.Context) (_ context.Context, cancel func()) {
	ctx, cancelWithCause := context.WithCancelCause(ctx)
	r.ctx, r.deadline = ctx, time.AfterFunc(r.timeout, func() { cancelWithCause(context.DeadlineExceeded) })
	trace := &httptrace.ClientTrace{GetConn: r.getConn, GotConn: r.gotConn}
	return httptrace.WithClientTrace(context.WithValue(ctx, routeKey{}, r), trace), func() { cancelWithCause(nil) }
}

// end stops the timeout, and lets the request's connections count as idle.
func (r *route) end() {
	r.deadline.Stop()
	r.mu.Lock()
	held := r.held
	r.held, r.ended = nil, true
	r.mu.Unlock()
	for _, s := range held {
		s.release()
	}
}

// hold is [socket.hold] until the request ends.
func (r *route) hold(s *socket) bool {
	ok := s.hold()
	r.mu.Lock()
	ended := r.ended
	if !ended {
		r.held = append(r.held, s)
	}
	r.mu.Unlock()
	if ended {
		s.release()
	}
	return ok
}

func (r *route) getConn(string) {
	r.dialled.Store(true)
	r.connected.Store(false) // the transport may be retrying on a new connection
}

func (r *route) gotConn(info httptrace.GotConnInfo) {
	r.connected.Store(true)
	if r.proxy == nil {
		r.private.Store(hasPrivatePeer(info.Conn))
	}
	s := socketOf(info.Conn)
	open := r.hold(s)
	r.unsent.Store(!open)
	conn, isHTTP1 := info.Conn.(*lenient.Conn)
	if !open {
		return
	}
	if !isHTTP1 {
		// HTTP/2 asks again if the server turns a stream away. A server that is retiring a connection does that to pages that
		// are well, so a later try counts only if it was the first on its connection.
		if !info.Reused || r.sends.Load() == 0 {
			r.sends.Add(1)
		}
		return
	}
	// When a reused connection closes with no answer, net/http asks again on each idle one in turn. Those may be just as
	// stale, so they are closed unused, which makes net/http move on, and the second try gets a connection that is alive.
	if info.WasIdle && r.sends.Load() > 0 || info.Reused && conn.HasSurplus() {
		r.unsent.Store(true)
		_ = s.Close()
		return
	}
	r.sends.Add(1)
	conn.Begin()
	r.mu.Lock()
	defer r.mu.Unlock()
	r.tls, _ = conn.NetConn().(*tls.Conn)
}

// tlsState describes the encryption of the request's HTTP/1 connection, if it has any.
func (r *route) tlsState() *tls.ConnectionState {
	r.mu.Lock()
	conn := r.tls
	r.mu.Unlock()
	if conn == nil {
		return nil
	}
	return new(conn.ConnectionState())
}

func hasPrivatePeer(conn net.Conn) bool {
	addr, ok := conn.RemoteAddr().(*net.TCPAddr)
	return ok && isPrivate(addr.AddrPort().Addr())
}
