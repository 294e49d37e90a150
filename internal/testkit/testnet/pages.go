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

// Routes are a host's pages by path. "*" stands for every other one but robots.txt.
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

// Typed is a page of any content type.
func Typed(contentType, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", contentType)
		_, _ = io.WriteString(w, body)
	}
}

// HTML is a page that names no charset.
func HTML(body string) http.HandlerFunc { return Typed("text/html", body) }

// Links is a page with a link on each line. The references are not escaped.
func Links(refs ...string) http.HandlerFunc {
	return HTML(`<a href="` + strings.Join(refs, "\">x</a>\n<a href=\"") + `">x</a>`)
}

// Answer gives a status and no body, with a header for each further pair of strings.
func Answer(status int, header ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		for pair := range slices.Chunk(header, 2) {
			w.Header().Add(pair[0], pair[1])
		}
		w.WriteHeader(status)
	}
}

// Stall says nothing until the client gives up.
func Stall(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }

// HangUp closes the connection with no answer.
func HangUp(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }

// Gzipped compresses a body.
func Gzipped(body string) string {
	var packed strings.Builder
	w, _ := gzip.NewWriterLevel(&packed, gzip.BestSpeed) // the level is sound, and a builder cannot fail
	_, _ = io.WriteString(w, body)
	_ = w.Close()
	return packed.String()
}

// Limiter serves so many empty pages a window, and then refuses all for a penalty. Read its counts once the client is done.
type Limiter struct {
	Rate            int
	Window, Penalty time.Duration

	Pauses  int // penalties begun
	Refused int // answers of 429
	TooSoon int // those to requests that came later than the one that began the penalty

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
		l.Pauses++
	}
	if now.After(l.penaltyStart) {
		l.TooSoon++
	}
	l.Refused++
	Answer(http.StatusTooManyRequests, "Retry-After", strconv.Itoa(int(l.Penalty.Seconds())))(w, r)
}
