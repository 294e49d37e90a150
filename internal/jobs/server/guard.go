package server

import (
	"crypto/sha256"
	"crypto/subtle"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"path"
	"strings"
)

// contentPolicy is a second defence. Crawled text is escaped wherever it is shown, but if that were missed, no script would run.
const contentPolicy = "default-src 'none'; style-src 'self'; script-src 'self'; connect-src 'self'; img-src 'self'; " +
	"form-action 'self'; base-uri 'none'; frame-ancestors 'none'"

// guard checks credentials, and rejects requests made by other sites' pages, which a browser would let
// reach a server on loopback. Without a password it also checks the Host header, against DNS rebinding.
func (s *server) guard(next http.Handler) http.Handler {
	next = http.NewCrossOriginProtection().Handler(next)
	want := sha256.Sum256([]byte(s.Username + ":" + s.Password))
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Security-Policy", contentPolicy)
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Referrer-Policy", "same-origin")
		user, password, _ := r.BasicAuth()
		got := sha256.Sum256([]byte(user + ":" + password))
		switch {
		case s.Password != "" && subtle.ConstantTimeCompare(got[:], want[:]) != 1:
			w.Header().Set("WWW-Authenticate", `Basic realm="Scrapyd"`)
			w.Header().Set("Content-Type", "text/plain; charset=utf-8")
			w.WriteHeader(http.StatusUnauthorized)
			fmt.Fprint(w, "Unauthorized") // as Scrapyd has it, with no newline
		case s.Password == "" && !strings.HasPrefix(s.Listen, unixPrefix) && !isLoopback(r.Host):
			const refusal = "Without credentials, this server answers only to localhost and loopback addresses."
			http.Error(w, refusal, http.StatusForbidden)
		case r.URL.Path != "/" && path.Clean(r.URL.Path) != strings.TrimSuffix(r.URL.Path, "/"): // the mux would redirect it
			r.URL.Path, r.URL.RawPath = "/not-found", ""
			next.ServeHTTP(w, r)
		default:
			next.ServeHTTP(w, r)
		}
	})
}

func isLoopback(host string) bool {
	if name, _, err := net.SplitHostPort(host); err == nil {
		host = name
	}
	address, err := netip.ParseAddr(strings.Trim(host, "[]"))
	return err == nil && address.IsLoopback() || strings.EqualFold(strings.TrimSuffix(host, "."), "localhost")
}
