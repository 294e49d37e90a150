package pacer

import (
	"cmp"
	"crypto/rand"
	"crypto/subtle"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"math"
	"net"
	"slices"
	"sync"
	"time"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/engine/frontier"
)

const (
	// forgetAfter is how long the pace of a host that nobody asks is remembered.
	forgetAfter = 10 * time.Minute
	// maxSharedDelay limits how long one job's delay holds up the others. That job still keeps to all of it.
	maxSharedDelay = 30 * time.Second
)

// Server gives out turns. It is safe for concurrent use.
type Server struct {
	listener net.Listener
	token    string
	lease    time.Duration

	mu    sync.Mutex
	hosts map[string]*host
	// forgetAt is the number of hosts at which the idle ones are next forgotten.
	forgetAt int
}

type host struct {
	gate    frontier.Gate
	waiting []*turn
	timer   *time.Timer // calls admit when the first waiting turn is due
}

type turn struct {
	id      int64
	limits  frontier.HostLimits
	host    *host
	slot    *frontier.Slot // nil until the turn is given
	session *session
}

// session is one client's connection. The server's lock guards turns and replies.
type session struct {
	turns   map[int64]*turn
	replies []reply
	// hasReplies wakes the session's writer, so that a client that is frozen holds up no other.
	hasReplies chan struct{}
}

// Listen starts a server.
func Listen() (*Server, error) { return listen(lease) }

func listen(lease time.Duration) (*Server, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	s := &Server{listener: listener, token: rand.Text(), lease: lease, hosts: map[string]*host{}}
	go func() {
		for {
			conn, err := listener.Accept()
			if errors.Is(err, net.ErrClosed) {
				return
			} else if err != nil { // such as too many open files
				time.Sleep(100 * time.Millisecond)
				continue
			}
			go s.serve(conn)
		}
	}()
	return s, nil
}

// Address is what to give to [Dial]. It is a secret.
func (s *Server) Address() string { return s.token + "@" + s.listener.Addr().String() }

// Close stops taking new clients.
func (s *Server) Close() error { return s.listener.Close() }

func (s *Server) serve(conn net.Conn) {
	defer conn.Close()
	var hello message
	limited := &io.LimitedReader{R: conn, N: 1 << 10} // until the client has shown its token
	decoder := json.NewDecoder(limited)
	if decoder.Decode(&hello) != nil || subtle.ConstantTimeCompare([]byte(hello.Token), []byte(s.token)) != 1 {
		return
	}
	limited.N = math.MaxInt64
	c := &session{turns: map[int64]*turn{}, hasReplies: make(chan struct{}, 1)}
	go s.writeReplies(c, conn)
	defer s.hangUp(c)
	silence := time.AfterFunc(s.lease, func() { s.revoke(c) })
	defer silence.Stop()
	for {
		var m message
		if decoder.Decode(&m) != nil {
			return
		}
		silence.Reset(s.lease)
		s.receive(c, m)
	}
}

// revoke ends the turns of a silent client. It is told to ask again for those that it was waiting for.
func (s *Server) revoke(c *session) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, t := range c.turns { // waiting turns go first, or ending a given turn would admit them
		if t.slot == nil {
			s.end(t, Result{})
			c.send(reply{ID: t.id, AskAgain: true})
		}
	}
	for _, t := range c.turns {
		s.end(t, Result{})
	}
}

func (c *session) send(r reply) {
	c.replies = append(c.replies, r)
	select {
	case c.hasReplies <- struct{}{}:
	default:
	}
}

func (s *Server) writeReplies(c *session, conn net.Conn) {
	encoder := json.NewEncoder(conn)
	for range c.hasReplies {
		s.mu.Lock()
		replies := c.replies
		c.replies = nil
		s.mu.Unlock()
		for _, r := range replies {
			_ = encoder.Encode(r) // if the client has gone, reading fails too
		}
	}
}

func (s *Server) hangUp(c *session) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, t := range c.turns {
		s.end(t, Result{})
	}
	close(c.hasReplies)
}

func (s *Server) receive(c *session, m message) {
	s.Unpause(m.Unpause...)
	s.mu.Lock()
	defer s.mu.Unlock()
	switch t := c.turns[m.ID]; {
	case m.Ask != nil && t == nil:
		limits := frontier.HostLimits{Concurrency: max(m.Ask.Concurrency, 1), Delay: min(m.Ask.Delay, maxSharedDelay)}
		t = &turn{id: m.ID, limits: limits, host: s.host(m.Ask.Host), session: c}
		c.turns[t.id], t.host.waiting = t, append(t.host.waiting, t)
		s.admit(t.host)
	case m.Done != nil && t != nil:
		s.end(t, *m.Done)
	}
}

func (s *Server) host(name string) *host {
	now := time.Now()
	if len(s.hosts) >= s.forgetAt {
		s.forgetIdleHosts(now)
	}
	if h := s.hosts[name]; h == nil || h.isIdleFor(forgetAfter, now) {
		s.hosts[name] = &host{}
	}
	return s.hosts[name]
}

func (s *Server) forgetIdleHosts(now time.Time) {
	// The more hosts there are, the sooner each is forgotten, since a crawl of a million hosts never returns to most.
	d := forgetAfter / time.Duration(1+len(s.hosts)/10_000)
	maps.DeleteFunc(s.hosts, func(_ string, h *host) bool { return h.isIdleFor(d, now) })
	s.forgetAt = 2*len(s.hosts) + 1000
}

func (h *host) isIdleFor(d time.Duration, now time.Time) bool {
	return len(h.waiting) == 0 && !h.gate.IsBusy() && now.Sub(h.gate.Wait(now).Until) > d
}

// end finishes a turn that was given, or withdraws a turn that is still waiting.
func (s *Server) end(t *turn, result Result) {
	delete(t.session.turns, t.id)
	if h := t.host; t.slot == nil {
		h.waiting = slices.DeleteFunc(h.waiting, func(other *turn) bool { return other == t })
	} else {
		report := frontier.Report{Reason: result.RateLimit, RetryAfter: result.RetryAfter, RateLimitedAt: result.RateLimitedAt}
		if result.RateLimit != "" {
			report.Signal = frontier.RateLimited
		} else if result.Served {
			report.Signal = frontier.Served
		}
		h.gate.Finish(t.slot, report, time.Now())
	}
	s.admit(t.host)
}

// admit answers as many of the turns that wait at a host as can be answered now.
func (s *Server) admit(h *host) {
	for now := time.Now(); len(h.waiting) > 0; h.waiting = h.waiting[1:] {
		t, wait := h.waiting[0], h.gate.Wait(now)
		answer := reply{ID: t.id}
		if wait.Paused {
			answer.PausedUntil, answer.Reason = wait.Until, wait.Reason
			delete(t.session.turns, t.id)
		} else if t.slot = h.gate.Begin(t.limits, now); t.slot == nil {
			if wait.Until.After(now) { // otherwise the host is busy, and the end of a turn calls admit
				s.admitAt(h, wait.Until)
			}
			return
		}
		t.session.send(answer)
	}
}

func (s *Server) admitAt(h *host, at time.Time) {
	if h.timer != nil {
		h.timer.Stop()
	}
	h.timer = time.AfterFunc(time.Until(at), func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.admit(h)
	})
}

// Limited is a host that a rate limit has paused or slowed.
type Limited struct {
	// For a host that is only slowed, Pause has just its Host set.
	crawl.Pause
	Pace time.Duration
}

// Limited returns the hosts that are paused or slowed, the longest pause first.
func (s *Server) Limited() (all []Limited) {
	s.mu.Lock()
	defer s.mu.Unlock()
	now := time.Now()
	s.forgetIdleHosts(now)
	for name, h := range s.hosts {
		limited := Limited{crawl.Pause{Host: name}, h.gate.Pace().Round(time.Millisecond)}
		wait := h.gate.Wait(now)
		if wait.Paused {
			limited.Until, limited.Reason = wait.Until, wait.Reason
		}
		if wait.Paused || limited.Pace > 0 {
			all = append(all, limited)
		}
	}
	slices.SortFunc(all, func(a, b Limited) int { return cmp.Or(b.Until.Compare(a.Until), cmp.Compare(a.Host, b.Host)) })
	return all
}

// Unpause forgets the pause and the pace of hosts.
func (s *Server) Unpause(names ...string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, name := range names {
		if h := s.hosts[name]; h != nil {
			h.gate.Unpause()
			s.admit(h)
		}
	}
}
