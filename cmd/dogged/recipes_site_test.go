//go:build unix

package main

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"html"
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/dogged-crawler/dogged/internal/testkit/testsite"
)

// recipeSite is what docs/recipes.md crawls.
type recipeSite struct {
	*httptest.Server
	gate           responseGate
	logins, orders atomic.Int64
	reopened       atomic.Bool // the third seller
}

func newRecipeSite(t *testing.T) *recipeSite {
	s, mux := &recipeSite{}, http.NewServeMux()
	page := func(pattern, format string) {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			fmt.Fprint(w, "<!doctype html>", strings.ReplaceAll(format, "{n}", r.PathValue("n")))
		})
	}
	for pattern, file := range map[string]string{
		"/more": "more.html", "/feed": "feed.html", "/app/": "app.html", "/account/": "account.html", "/worker.js": "worker.js",
	} {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) { http.ServeFile(w, r, "testdata/recipes/"+file) })
	}
	page("/books", `<a class=book href=/book/1>.</a><a class=book href=/book/2>.</a><a class=book href=/book/3>.</a><a class=book href=/book/4>.</a>`)
	page("/book/{n}", `<h1>Book {n}</h1><a class=offer href=/offer/{n}>.</a>`)
	page("/offer/{n}", `<p class=price>{n},50 €</p><a class=seller href=/seller/{n}>.</a>`)
	page("/offer/4", `<p class=price>4,50 €</p><a class=seller href=/seller/1>.</a>`)
	page("/seller/{n}", `<h1>Seller {n}</h1>`)
	mux.Handle("/seller/3", http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		if s.reopened.Load() {
			fmt.Fprint(w, "<h1>Seller 3</h1>")
			return
		}
		w.WriteHeader(http.StatusNotFound)
		fmt.Fprint(w, "<h1>Closed</h1>")
	}))
	page("/prices/{n}", `<h1>Prices of 203{n}</h1><table class=prices><tr><th rowspan=2>Region<th rowspan=2>Product<th colspan=2>Price<tr><th>Net<th>Gross
		<tr><td rowspan=2>North<td>Tea<td colspan=2>1.50<tr><td>Cake<td>2.50<td>3<tr><td>South<td>Tea<td>n/a<td>n/a</table>`)
	page("/kettle/{n}", `<h1>Kettle {n}</h1><dl class=specs><dt>Power:<dd>{n}000 W</dl><ul class=specs><li>Colour: red<li><b>Size</b> <span>2 l</span></ul>`)
	mux.HandleFunc("/short/{to}", func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, "/app/#/"+r.PathValue("to"), http.StatusFound)
	})
	page("/busy", `<h1></h1><script>(async () => { for (const n of [1, 2]) {
		await fetch("/books"); document.querySelector("h1").textContent = n; for (const end = Date.now() + 800; Date.now() < end;); } })()</script>`)
	page("/jump", `<script>location = "/app/#/jumped"</script>`)
	mux.Handle("/moved/", http.RedirectHandler("/seller/3", http.StatusFound))
	mux.HandleFunc("/cookie/", func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, "<h1>", html.EscapeString(r.Header.Get("Cookie")))
	})
	page("/pager", `<div id=list></div><button onclick="show()">Next</button><script>const pages = [[1, 2], [3], [4], [5]];
		const show = () => pages.length && (list.innerHTML = pages.shift().map(id => "<p data-id=" + id + ">Row").join("")); show()</script>`)
	mux.HandleFunc("/wiki", serveWiki)
	mux.HandleFunc("/search", serveSearch)
	mux.HandleFunc("/api/products", func(w http.ResponseWriter, r *http.Request) {
		n, _ := strconv.Atoi(r.FormValue("page"))
		var products []map[string]any
		for id := 10*n + 10; id < 10*n+20; id++ {
			products = append(products, map[string]any{"id": id, "name": fmt.Sprint("P", id)})
		}
		_ = json.NewEncoder(w).Encode(map[string]any{"products": products, "more": n < 2, "note": "</script>"})
	})
	mux.HandleFunc("POST /api/login", func(w http.ResponseWriter, r *http.Request) {
		if body, _ := io.ReadAll(r.Body); string(body) != "ada:"+testsite.Password {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		s.orders.Store(0)
		fmt.Fprint(w, s.logins.Add(1))
	})
	mux.HandleFunc("/api/order/{n}", func(w http.ResponseWriter, r *http.Request) { // a token is good for three orders
		if r.Header.Get("X-Token") != fmt.Sprint(s.logins.Load()) || s.orders.Add(1) > 3 {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		fmt.Fprint(w, "Order ", r.PathValue("n"))
	})
	s.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.gate.onResponse()
		mux.ServeHTTP(w, r)
	}))
	t.Cleanup(s.Close)
	return s
}

func serveWiki(w http.ResponseWriter, r *http.Request) {
	id := r.FormValue("id")
	if id == "index" {
		fmt.Fprint(w, `<!doctype html><meta name=robots content="noindex, follow"><a href="?id=cake">.</a>`)
	}
	fmt.Fprintf(w, `<h1>%s%s</h1><a href="?id=tea">.</a><a href="?id=index">.</a><a href="?id=%[1]s&do=edit">.</a>
		<a href="?rev=1&id=%[1]s">.</a><a rel="nofollow noopener" href="?id=missing">.</a>`, html.EscapeString(id), html.EscapeString(r.FormValue("do")))
}

// serveSearch pages as ASP.NET does. Its last page links to itself, with a view state that is new each time.
func serveSearch(w http.ResponseWriter, r *http.Request) {
	page, _, _ := strings.Cut(r.PostFormValue("__VIEWSTATE"), " ")
	n, _ := strconv.Atoi(page)
	query := html.EscapeString(r.PostFormValue("q"))
	if r.PostFormValue("__EVENTTARGET") == "grid$next" || n == 0 && query != "" {
		n = min(n+1, 3)
	}
	fmt.Fprintf(w, `<!doctype html><form id=search method=post><input type=hidden name=__VIEWSTATE value="%d %s"><input name=q value="%s">
		<select name=order><option value=old>Oldest first<option value=new>Newest first</select><input type=hidden name=__EVENTTARGET></form>
		<script>function __doPostBack(target) { search.__EVENTTARGET.value = target; search.submit() }</script>`, n, rand.Text(), query)
	if n > 0 {
		fmt.Fprintf(w, `<li class=advert><li class=result><b class=name>%s %s %d</b></li><a class=next href="javascript:__doPostBack('grid$next','')">.</a>`,
			query, html.EscapeString(r.PostFormValue("order")), n)
	}
}
