package testnet

import (
	"fmt"
	"net/http"
	"slices"
	"sync"
	"testing"
	"time"
)

// Web is a [Network] that records every request, and stops its hosts when the test ends.
type Web struct {
	Network
	// Began is when the Web was created. [Hit.At] is measured from it.
	Began time.Time

	t     testing.TB
	hosts int

	hitsMu sync.Mutex
	hits   []Hit
}

// Hit is a request as it arrived.
type Hit struct {
	Method string
	URL    string // with no scheme, as it came over the wire
	Header http.Header
	At     time.Duration
}

// NewWeb returns a web with no hosts.
func NewWeb(t testing.TB) *Web { return &Web{t: t, Began: time.Now()} }

// Host serves pages under name, at a new public IP address. Call stop to take the host down before the test ends.
func (w *Web) Host(name string, pages http.Handler) (stop func()) {
	w.hosts++
	return w.HostAt(name, fmt.Sprint("203.0.113.", w.hosts), pages)
}

// HostAt is [Web.Host] at an address of the test's choice.
func (w *Web) HostAt(name, addr string, pages http.Handler) (stop func()) {
	w.Name(name, addr)
	stop = w.Serve(addr+":80", http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		w.hitsMu.Lock()
		w.hits = append(w.hits, Hit{r.Method, r.Host + r.RequestURI, r.Header, time.Since(w.Began)})
		w.hitsMu.Unlock()
		pages.ServeHTTP(out, r)
	}))
	w.t.Cleanup(stop)
	return stop
}

// Hits returns a copy of the requests to all hosts, in the order of their arrival.
func (w *Web) Hits() []Hit {
	w.hitsMu.Lock()
	defer w.hitsMu.Unlock()
	return slices.Clone(w.hits)
}

// ForgetHits clears the recorded requests.
func (w *Web) ForgetHits() {
	w.hitsMu.Lock()
	defer w.hitsMu.Unlock()
	w.hits = nil
}
