package fetch

import (
	"container/list"
	"context"
	"net"
	"sync"
)

// sockets keeps a client within the limit on open files, by bounding its requests in flight and its idle connections.
// net/http cannot: it does not count idle HTTP/2 connections, and each transport counts only its own.
type sockets struct {
	inFlight chan struct{} // has an element for each request

	mu      sync.Mutex
	idle    list.List // of *socket, the longest idle first
	maxIdle int
}

// newSockets shares out the available descriptors. Some are left for the store and the feeds. Of the rest, a third may be
// idle connections, and each request counts as two: it looks up two kinds of address at once, or it also writes a file.
func newSockets(available, concurrency int) *sockets {
	const reserved = 64
	third := max(1, max(available-reserved, available/2)/3)
	return &sockets{inFlight: make(chan struct{}, third), maxIdle: min(third, idleConnsFor(concurrency))}
}

func idleConnsFor(concurrency int) int { return 4 * max(concurrency, 2) }

// admit waits until there are descriptors for one more request. If it succeeds, the caller must call leave.
func (s *sockets) admit(ctx context.Context) error {
	select {
	case s.inFlight <- struct{}{}:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func (s *sockets) leave() { <-s.inFlight }

// makeRoom closes every idle connection and keeps fewer from now on, because descriptors have run out after all.
func (s *sockets) makeRoom() {
	s.mu.Lock()
	s.maxIdle = max(1, s.maxIdle/2)
	s.mu.Unlock()
	s.closeIdle(true)
}

// closeIdle closes the connections that have been idle longest: all of them, or just those over the limit.
func (s *sockets) closeIdle(all bool) {
	for {
		s.mu.Lock()
		if s.idle.Len() == 0 || !all && s.idle.Len() <= s.maxIdle {
			s.mu.Unlock()
			return
		}
		oldest := s.idle.Front().Value.(*socket)
		oldest.evicted = true
		oldest.leaveIdle()
		s.mu.Unlock()
		_ = oldest.Close() // net/http is reading from it, and so drops it from its pool
	}
}

// socket is a TCP connection that knows whether any request is using it.
type socket struct {
	net.Conn
	owner *sockets
	// The owner's mutex guards these.
	users           int
	idleEntry       *list.Element
	closed, evicted bool
}

// socketOf returns the socket beneath a connection's layers.
func socketOf(conn net.Conn) *socket {
	for {
		layer, ok := conn.(interface{ NetConn() net.Conn })
		if !ok {
			return conn.(*socket)
		}
		conn = layer.NetConn()
	}
}

// hold keeps the socket open until release is called. It returns false if the socket has just been closed for being idle.
func (s *socket) hold() bool {
	s.owner.mu.Lock()
	defer s.owner.mu.Unlock()
	s.users++
	s.leaveIdle()
	return !s.evicted
}

func (s *socket) release() {
	s.owner.mu.Lock()
	if s.users--; s.users == 0 && !s.closed && !s.evicted {
		s.idleEntry = s.owner.idle.PushBack(s)
	}
	s.owner.mu.Unlock()
	s.owner.closeIdle(false)
}

func (s *socket) leaveIdle() {
	if s.idleEntry != nil {
		s.owner.idle.Remove(s.idleEntry)
		s.idleEntry = nil
	}
}

func (s *socket) Close() error {
	s.owner.mu.Lock()
	s.closed = true
	s.leaveIdle()
	s.owner.mu.Unlock()
	return s.Conn.Close()
}
