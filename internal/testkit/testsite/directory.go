package testsite

import (
	"bytes"
	"fmt"
	"net/http"
	"strconv"
	"sync"
	"sync/atomic"
)

const (
	categories = 20
	perPage    = 20
)

// directory serves the supplier directory. Supplier i is listed in categories i and i+1, modulo the number of categories, so
// every supplier is discovered twice. Each page of a listing is linked only from the page before it.
type directory struct {
	suppliers, paragraphs int
	flaky, broken, closed int
	spread                bool
	onNotModified         func()
	origins               []string
	edition               atomic.Int64

	members     [categories][]int
	boilerplate []byte   // navigation and filler, the same on every page
	failed      sync.Map // the flaky suppliers that have already failed once
}

func (d *directory) routes() *http.ServeMux {
	for id := 1; id <= d.suppliers; id++ {
		for _, c := range []int{id % categories, (id + 1) % categories} {
			d.members[c] = append(d.members[c], id)
		}
	}
	var b bytes.Buffer
	b.WriteString(`<nav><ul>`)
	for c := range categories {
		origin := d.origins[0]
		if d.spread {
			origin = d.origins[c%len(d.origins)]
		}
		fmt.Fprintf(&b, `<li><a class="category" href="%s/category/%d">Category %d</a></li>`, origin, c, c)
	}
	b.WriteString(`</ul></nav><aside>`)
	for i := range d.paragraphs {
		fmt.Fprintf(&b, `<div class="note n%d" data-rank="%d"><h3>Trade note %d</h3><p>Orders placed before noon `+
			`ship the <em>same day</em> from the nearest depot &amp; arrive with a <span class="term">delivery note</span>. `+
			`Prices exclude tax; <b>bulk rates</b> apply from the first full pallet, and returns are collected weekly.</p></div>`, i, i, i)
	}
	b.WriteString(`</aside>`)
	d.boilerplate = b.Bytes()

	mux := http.NewServeMux()
	mux.HandleFunc("/{$}", func(w http.ResponseWriter, _ *http.Request) {
		w.Write(d.page(w, "Suppliers", fmt.Sprintf(`<p class="total">%d</p>`, d.suppliers)))
	})
	mux.HandleFunc("/robots.txt", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, "User-agent: *\nDisallow: /private/\nDisallow: /shop/login\nSitemap: %s/shop/sitemap.xml\n", d.origins[0])
	})
	mux.HandleFunc("/category/{c}", d.serveCategory)
	mux.HandleFunc("/supplier/{id}", d.serveSupplier)
	return mux
}

func (d *directory) page(w http.ResponseWriter, title, main string) []byte {
	b := make([]byte, 0, len(d.boilerplate)+len(main)+256)
	b = fmt.Appendf(b, `<!doctype html><html lang="en"><head><title>%s</title></head><body>`, title)
	b = append(b, d.boilerplate...)
	b = fmt.Appendf(b, `<main>%s</main></body></html>`, main)
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.Header().Set("Content-Length", strconv.Itoa(len(b)))
	return b
}

func (d *directory) supplierURL(id int) string {
	return fmt.Sprintf("%s/supplier/%d", d.origins[id%len(d.origins)], id)
}

func (d *directory) serveCategory(w http.ResponseWriter, r *http.Request) {
	c, err := strconv.Atoi(r.PathValue("c"))
	n, _ := strconv.Atoi(r.URL.Query().Get("page"))
	n = max(n, 1)
	if err != nil || c < 0 || c >= categories || n-1 > len(d.members[c])/perPage {
		http.NotFound(w, r)
		return
	}
	all := d.members[c]
	var b bytes.Buffer
	fmt.Fprintf(&b, `<p class="total">%d</p><ul>`, len(all))
	for _, id := range all[(n-1)*perPage : min(n*perPage, len(all))] {
		fmt.Fprintf(&b, `<li><a class="supplier" href="%s#from-%d">Supplier %d</a></li>`, d.supplierURL(id), c, id)
	}
	b.WriteString(`</ul>`)
	if n*perPage < len(all) {
		fmt.Fprintf(&b, `<a class="next" href="?page=%d">Next</a>`, n+1)
	}
	w.Write(d.page(w, fmt.Sprintf("Category %d", c), b.String()))
}

func (d *directory) serveSupplier(w http.ResponseWriter, r *http.Request) {
	id, err := strconv.Atoi(r.PathValue("id"))
	if err != nil || id < 1 || id > d.suppliers || d.closed > 0 && id%d.closed == 0 && d.edition.Load() > 0 {
		http.NotFound(w, r)
		return
	}
	if d.broken > 0 && id%d.broken == 0 {
		http.Error(w, "broken", http.StatusInternalServerError)
		return
	}
	var edition int64
	if id%10 == 0 { // a new edition changes every tenth supplier
		edition = d.edition.Load()
	}
	etag := fmt.Sprintf(`"%d-%d"`, id, edition)
	w.Header().Set("ETag", etag)
	if r.Header.Get("If-None-Match") == etag {
		d.onNotModified()
		w.WriteHeader(http.StatusNotModified)
		return
	}
	body := d.page(w, fmt.Sprintf("Supplier %d", id), fmt.Sprintf(
		`<article class="supplier" data-id="S%d"><h1>Müller &amp; Söhne %d</h1><p class="phone">555-%04d-%d</p></article>`,
		id, id, id%10000, edition))
	if d.flaky > 0 && id%d.flaky == 0 {
		if _, had := d.failed.LoadOrStore(id, true); !had {
			failRequest(w, body, id/d.flaky)
			return
		}
	}
	w.Write(body)
}

// failRequest fails a request in one of three ways, chosen by n: a 503, half a body, or a dropped connection.
func failRequest(w http.ResponseWriter, body []byte, n int) {
	switch n % 3 {
	case 0:
		http.Error(w, "busy", http.StatusServiceUnavailable)
		return
	case 1:
		w.Write(body[:len(body)/2])
		w.(http.Flusher).Flush()
	}
	panic(http.ErrAbortHandler)
}
