//go:build unix

package main

import (
	"fmt"
	"image"
	"image/png"
	"net/http"
	"net/http/httptest"
	"strconv"
	"sync/atomic"
)

// bazaar is the site of the Scrapy project in testdata/bazaar. Its answers depend only on the request, so every crawl of
// it gives the same items.
type bazaar struct {
	*httptest.Server
	products  int
	responses responseSignal
	requests  atomic.Int64
}

func (u user) bazaar(products int) *bazaar {
	b, mux := &bazaar{products: products, responses: make(responseSignal)}, http.NewServeMux()
	for pattern, handler := range map[string]http.HandlerFunc{
		"GET /login": func(w http.ResponseWriter, _ *http.Request) {
			fmt.Fprint(w, `<html><form method=post><input type=hidden name=token value=t><input name=user></form>`)
		},
		"POST /login": func(w http.ResponseWriter, r *http.Request) {
			if r.FormValue("token")+r.FormValue("user") == "tzoë" {
				http.SetCookie(w, &http.Cookie{Name: "session", Value: "s", Path: "/"})
			}
			http.Redirect(w, r, "/list/0", http.StatusFound)
		},
		"/list/{n}": loggedIn(b.list), "/product/{n}": loggedIn(b.product), "/moved/{n}": loggedIn(b.product),
		"/visit/{n}": func(w http.ResponseWriter, r *http.Request) {
			http.SetCookie(w, &http.Cookie{Name: "visitor", Value: r.PathValue("n"), Path: "/"})
		},
		"POST /reviews": func(w http.ResponseWriter, r *http.Request) {
			fmt.Fprintf(w, "<html><p>Für %s; \"good\"<p>With &lt;%s&gt;", r.FormValue("n"), r.Header.Get("Cookie"))
		},
		"/sitemap.xml": func(w http.ResponseWriter, r *http.Request) {
			fmt.Fprint(w, `<?xml version="1.0"?><urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">`)
			for n := range 12 {
				fmt.Fprintf(w, "<url><loc>http://%s/about/%d</loc></url>", r.Host, n%10)
			}
			fmt.Fprint(w, "</urlset>")
		},
		"/about/": func(w http.ResponseWriter, r *http.Request) { fmt.Fprintf(w, "<html><h1>%s</h1>", r.URL.Path) },
		"/rate":   func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "1.1") },
		"/file/":  func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, r.URL.Path) },
		"/image/": func(w http.ResponseWriter, _ *http.Request) { _ = png.Encode(w, image.NewGray(image.Rect(0, 0, 8, 8))) },
	} {
		mux.Handle(pattern, handler)
	}
	b.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		b.requests.Add(1)
		mux.ServeHTTP(w, r)
		b.responses.notify()
	}))
	u.Cleanup(b.Close)
	return b
}

func loggedIn(page func(w http.ResponseWriter, r *http.Request, n int)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if _, err := r.Cookie("session"); err != nil {
			http.Error(w, "log in", http.StatusForbidden)
			return
		}
		n, _ := strconv.Atoi(r.PathValue("n"))
		page(w, r, n)
	}
}

func (b *bazaar) list(w http.ResponseWriter, _ *http.Request, page int) {
	fmt.Fprint(w, `<html><a href="/list/0">First</a>`)
	for n := 10*page + 1; n <= min(10*page+12, b.products); n++ { // two are on the next page as well
		fmt.Fprintf(w, `<a href="/product/%d">Product</a>`, n)
	}
	if 10*page+10 < b.products {
		fmt.Fprintf(w, `<a href="/list/%d">Next</a>`, page+1)
	}
}

func (*bazaar) product(w http.ResponseWriter, r *http.Request, n int) {
	switch {
	case n%13 == 0:
		http.NotFound(w, r)
	case n%11 == 0 && r.Header.Get("X-Try") == "0":
		http.Error(w, "busy", http.StatusServiceUnavailable)
	case n%7 == 0 && r.Pattern == "/product/{n}":
		http.Redirect(w, r, fmt.Sprint("/moved/", n), http.StatusMovedPermanently)
	default:
		fmt.Fprintf(w, `<html><h1 id=%d> Thé &amp; "cake"; %[1]d </h1><p class=price>%[1]d.50`, n)
	}
}
