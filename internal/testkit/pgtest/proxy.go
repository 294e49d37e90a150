package pgtest

import (
	"bytes"
	"net"
	"regexp"
	"sync"
	"sync/atomic"
	"testing"
)

// Fault is a failure that a proxy injects at a COMMIT.
type Fault int

const (
	// None forwards the COMMIT.
	None Fault = iota
	// LoseCommit closes the connection instead of forwarding the COMMIT, so the transaction is rolled back.
	LoseCommit
	// LoseReply closes the connection after the server has committed, before the client gets the reply.
	LoseReply
	// Stall forwards half of the data that carries the COMMIT and then nothing, as when a client freezes while sending.
	Stall
	// Silence stops forwarding on every open connection without closing any, as after a failover. New connections work.
	Silence
)

// Proxy starts a TCP proxy in front of the server, and returns the proxy's address. At the COMMIT of each transaction that
// wrote, the proxy calls fault to decide which failure to inject.
func (s *Server) Proxy(t testing.TB, fault func() Fault) string {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	var relays sync.WaitGroup
	silences := new(atomic.Int64)
	relays.Go(func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			server, err := net.Dial("tcp", s.Address())
			if err != nil {
				_ = client.Close()
				continue
			}
			r := &relay{client: client, server: server, fault: fault, silences: silences, silencesAtStart: silences.Load()}
			relays.Go(r.toServer)
			relays.Go(r.toClient)
		}
	})
	t.Cleanup(func() {
		_ = listener.Close()
		relays.Wait()
	})
	return listener.Addr().String()
}

// relay forwards one client connection to the server.
type relay struct {
	client, server  net.Conn
	fault           func() Fault
	silences        *atomic.Int64
	silencesAtStart int64       // the connection is silenced once silences exceeds this
	dropReply       atomic.Bool // drop the reply to the next COMMIT
}

// receiptStatement captures the name of the prepared statement that inserts a receipt. The store sends that statement with
// the COMMIT of every write, so the name marks those commits.
var receiptStatement = regexp.MustCompile(`(dogged_\w+)\x00INSERT INTO receipts`)

func (r *relay) toServer() {
	var statement []byte
	stalled := false
	r.pump(r.client, r.server, func(data []byte) ([]byte, bool) {
		if match := receiptStatement.FindSubmatch(data); match != nil {
			statement = bytes.Clone(match[1])
		}
		if stalled {
			return nil, true
		}
		if statement == nil || !bytes.Contains(data, statement) {
			return data, true
		}
		fault := r.fault()
		r.dropReply.Store(fault == LoseReply)
		if fault == Silence {
			r.silences.Add(1)
		}
		stalled = fault == Stall
		if stalled {
			data = data[:len(data)/2]
		}
		return data, fault != LoseCommit
	})
}

func (r *relay) toClient() {
	r.pump(r.server, r.client, func(data []byte) ([]byte, bool) {
		return data, !r.dropReply.Load() || !bytes.Contains(data, []byte("COMMIT\x00"))
	})
}

func (r *relay) pump(from, to net.Conn, filter func([]byte) (pass []byte, keepOpen bool)) {
	defer r.client.Close()
	defer r.server.Close()
	for buffer := make([]byte, 1<<20); ; {
		n, err := from.Read(buffer)
		data, keepOpen := filter(buffer[:n])
		if err != nil || !keepOpen {
			return
		}
		if r.silences.Load() > r.silencesAtStart {
			continue
		}
		if _, err := to.Write(data); err != nil {
			return
		}
	}
}
