package pgtest

import (
	"bytes"
	"net"
	"regexp"
	"sync"
	"sync/atomic"
	"testing"
)

// Fault is what a proxy does to a COMMIT.
type Fault int

const (
	// None passes it on.
	None Fault = iota
	// LoseCommit drops the connection in its place, so the transaction is rolled back.
	LoseCommit
	// LoseReply drops the connection once the server has committed.
	LoseReply
	// Stall passes on half of what comes with it and then nothing, as when a client freezes while it sends.
	Stall
	// Silence passes nothing more on any connection that is open, and closes none, as after a failover.
	Silence
)

// Proxy stands before a server, and asks fault about the COMMIT of each transaction that wrote. It returns its address.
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

type relay struct {
	client, server  net.Conn
	fault           func() Fault
	silences        *atomic.Int64
	silencesAtStart int64       // after so many of them
	dropReply       atomic.Bool // the next COMMIT's reply is to be lost
}

// receiptStatement finds the name of the statement that goes out with every COMMIT of a write.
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
