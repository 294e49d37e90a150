package testnet

import (
	"compress/gzip"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

// Routes maps a host's paths to handlers. The key "*" matches every other path except /robots.txt.
type Routes map[string]http.HandlerFunc

func (pages Routes) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	page := pages[r.URL.Path]
	if page == nil && r.URL.Path != "/robots.txt" {
		page = pages["*"]
	}
	if page == nil {
		page = http.NotFound
	}
	page(w, r)
}

// Typed serves body with the given content type.
func Typed(contentType, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", contentType)
		_, _ = io.WriteString(w, body)
	}
}

// HTML serves body as text/html, with no charset.
func HTML(body string) http.HandlerFunc { return Typed("text/html", body) }

// Links serves a page with one link on each line. The references are not escaped.
func Links(refs ...string) http.HandlerFunc {
	return HTML(`<a href="` + strings.Join(refs, "\">x</a>\n<a href=\"") + `">x</a>`)
}

// Respond responds with a status and no body. header holds alternating header names and values.
func Respond(status int, header ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		for pair := range slices.Chunk(header, 2) {
			w.Header().Add(pair[0], pair[1])
		}
		w.WriteHeader(status)
	}
}

// Stall sends nothing until the client gives up.
func Stall(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }

// HangUp closes the connection without a response.
func HangUp(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }

// Gzipped compresses a body.
func Gzipped(body string) string {
	var packed strings.Builder
	w, _ := gzip.NewWriterLevel(&packed, gzip.BestSpeed) // the level is valid, and writes to a Builder cannot fail
	_, _ = io.WriteString(w, body)
	_ = w.Close()
	return packed.String()
}

// Limiter is a rate-limited host. It serves up to Rate empty pages in each Window. One more request starts a Penalty, during
// which every request gets a 429. Read the counters only after the client has finished.
type Limiter struct {
	Rate            int
	Window, Penalty time.Duration

	Penalties   int // penalties started
	RateLimited int // responses with status 429
	TooSoon     int // requests that arrived during a penalty, later than the instant at which it started

	mu                        sync.Mutex
	windowStart, penaltyStart time.Time
	inWindow                  int
}

func (l *Limiter) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	l.mu.Lock()
	defer l.mu.Unlock()
	now := time.Now()
	if now.Sub(l.penaltyStart) >= l.Penalty {
		if now.Sub(l.windowStart) >= l.Window {
			l.windowStart, l.inWindow = now, 0
		}
		l.inWindow++
		if l.inWindow <= l.Rate {
			return
		}
		l.penaltyStart = now
		l.Penalties++
	}
	if now.After(l.penaltyStart) {
		l.TooSoon++
	}
	l.RateLimited++
	Respond(http.StatusTooManyRequests, "Retry-After", strconv.Itoa(int(l.Penalty.Seconds())))(w, r)
}
