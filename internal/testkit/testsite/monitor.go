package testsite

import (
	"encoding/json"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"
)

// inFlightGrace allows for requests that were already in flight when a 429 was sent. They do not count as early.
const inFlightGrace = 250 * time.Millisecond

// monitor counts requests and enforces the rate limit.
type monitor struct {
	latency, penalty time.Duration
	rate, limited    int
	onResponse       func()

	mu           sync.Mutex
	firstRequest time.Time
	seen         map[string]bool
	hosts        map[string]*Host
	stats        Stats
}

// Stats count the requests that the site has received.
type Stats struct {
	Requests    int `json:"requests"`     // robots.txt is never counted
	Distinct    int `json:"distinct"`     // distinct URLs among the requests that were not rate limited
	Repeats     int `json:"repeats"`      // further requests for those URLs that were not rate limited
	NotModified int `json:"not_modified"` // 304 responses
	Throttled   int `json:"throttled"`    // 429 responses
	Early       int `json:"early"`        // requests sent while a Retry-After was in force

	Hosts map[string]Host `json:"hosts"`
}

// Host counts the requests that one host has received.
type Host struct {
	Requests int     `json:"requests"`
	Peak     int     `json:"peak_concurrency"`
	Last     float64 `json:"last_request_s"` // since the first request to any host

	limited                bool
	active, inWindow       int
	windowStart, blockedAt time.Time
}

func (m *monitor) reset(origins []string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.firstRequest, m.stats = time.Time{}, Stats{}
	m.seen, m.hosts = map[string]bool{}, map[string]*Host{}
	for i, origin := range origins {
		m.hosts[strings.TrimPrefix(origin, "http://")] = &Host{limited: m.rate > 0 && i >= len(origins)-m.limited}
	}
}

func (m *monitor) wrap(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/robots.txt" {
			next.ServeHTTP(w, r)
			return
		}
		if m.onResponse != nil {
			defer m.onResponse()
		}
		h, wait := m.admit(r)
		if wait > 0 {
			w.Header().Set("Retry-After", strconv.Itoa(int((wait+time.Second-1)/time.Second)))
			w.WriteHeader(http.StatusTooManyRequests)
			return
		}
		time.Sleep(m.latency)
		m.mu.Lock()
		h.active-- // before responding, because the client may send its next request as soon as it has the response
		m.mu.Unlock()
		next.ServeHTTP(w, r)
	})
}

// admit counts r, and returns its host's counters. If r is rate limited, it also returns how long the client must wait.
func (m *monitor) admit(r *http.Request) (*Host, time.Duration) {
	m.mu.Lock()
	defer m.mu.Unlock()
	now := time.Now()
	if m.firstRequest.IsZero() {
		m.firstRequest = now
	}
	h := m.hosts[r.Host]
	if h == nil {
		h = &Host{}
		m.hosts[r.Host] = h
	}
	m.stats.Requests++
	h.Requests++
	h.Last = now.Sub(m.firstRequest).Seconds()
	if h.limited {
		if since := now.Sub(h.blockedAt); since < m.penalty {
			m.stats.Throttled++
			if since > inFlightGrace {
				m.stats.Early++
			}
			return h, m.penalty - since
		}
		if now.Sub(h.windowStart) >= time.Second {
			h.windowStart, h.inWindow = now, 0
		}
		h.inWindow++
		if h.inWindow > m.rate {
			h.blockedAt = now
			m.stats.Throttled++
			return h, m.penalty
		}
	}
	if key := r.Host + r.URL.RequestURI(); m.seen[key] {
		m.stats.Repeats++
	} else {
		m.seen[key] = true
		m.stats.Distinct++
	}
	h.active++
	h.Peak = max(h.Peak, h.active)
	return h, 0
}

func (m *monitor) countNotModified() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.stats.NotModified++
}

func (m *monitor) snapshot() Stats {
	m.mu.Lock()
	defer m.mu.Unlock()
	stats := m.stats
	stats.Hosts = map[string]Host{}
	for name, h := range m.hosts {
		stats.Hosts[name] = *h
	}
	return stats
}

func (m *monitor) serveStats(w http.ResponseWriter, _ *http.Request) {
	json.NewEncoder(w).Encode(m.snapshot())
}
