// Package testsite serves a deterministic supplier directory and a shop on loopback, and counts the requests that a crawler
// sends.
package testsite

import (
	"fmt"
	"net"
	"net/http"
	"time"
)

// Config describes a site. The flags of examples/site explain the fields.
type Config struct {
	Port, Hosts           int
	Suppliers, Paragraphs int
	Flaky, Broken, Closed int
	Spread                bool
	Latency, RetryAfter   time.Duration
	Rate, Limited         int
	Dir                   string
	// OnResponse, if set, is called after each request for a page.
	OnResponse func()
}

// Site is a running site.
type Site struct {
	// Origins has the origin of each of the site's hosts, such as http://127.0.0.1:8000.
	Origins []string

	monitor monitor
	shop    shop
	server  http.Server
}

// Start listens on 127.0.0.1 and up, one address for each host.
func Start(c Config) (*Site, error) {
	s := &Site{
		monitor: monitor{latency: c.Latency, penalty: c.RetryAfter, onResponse: c.OnResponse, rate: c.Rate, limited: c.Limited},
	}
	var listeners []net.Listener
	for i := range max(c.Hosts, 1) {
		l, err := net.Listen("tcp", fmt.Sprintf("127.0.0.%d:%d", i+1, c.Port))
		if err != nil {
			for _, l := range listeners {
				_ = l.Close()
			}
			return nil, err
		}
		listeners = append(listeners, l)
		c.Port = l.Addr().(*net.TCPAddr).Port
		s.Origins = append(s.Origins, "http://"+l.Addr().String())
	}
	d := &directory{
		suppliers: c.Suppliers, paragraphs: c.Paragraphs, flaky: c.Flaky, broken: c.Broken, closed: c.Closed,
		spread: c.Spread, origins: s.Origins, onNotModified: s.monitor.countNotModified,
	}
	s.shop.origin = s.Origins[0]
	routes := d.routes()
	s.shop.routes(routes)
	var pages http.Handler = routes
	if c.Dir != "" {
		pages = plainFiles(c.Dir)
	}
	s.Reset()
	mux := http.NewServeMux()
	mux.HandleFunc("GET /_stats", s.monitor.serveStats)
	mux.HandleFunc("POST /_edition", func(http.ResponseWriter, *http.Request) { d.edition.Add(1) })
	mux.Handle("/", s.monitor.wrap(pages))
	s.server.Handler = mux
	for _, l := range listeners {
		go s.server.Serve(l) // Serve returns only when the site is closed
	}
	return s, nil
}

// URL is the home page.
func (s *Site) URL() string { return s.Origins[0] + "/" }

// Reset clears the counts. Flaky suppliers do not fail again.
func (s *Site) Reset() { s.monitor.reset(s.Origins) }

// Stats returns the counts so far.
func (s *Site) Stats() Stats { return s.monitor.snapshot() }

// Close stops the site.
func (s *Site) Close() { _ = s.server.Close() }

// plainFiles serves a folder as a static host would: / and /index.html both return the index page, with no redirect.
func plainFiles(folder string) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		name := r.URL.Path
		if name[len(name)-1] == '/' {
			name += "index.html"
		}
		f, err := http.Dir(folder).Open(name)
		if err != nil {
			http.NotFound(w, r)
			return
		}
		defer f.Close()
		info, err := f.Stat()
		if err != nil || info.IsDir() {
			http.NotFound(w, r)
			return
		}
		http.ServeContent(w, r, name, info.ModTime(), f)
	})
}
