package testsite

import (
	"compress/gzip"
	"fmt"
	"net/http"
	"strconv"
	"sync"
)

// Products is the number of products in the shop, and also the number of orders that its customer has made.
const Products = 60

const perShelf = 10

// shop serves, under /shop/, the features of real sites beyond plain links: sitemaps, a login, an API, block pages and
// scripts.
type shop struct {
	origin  string
	account account
	blocked sync.Map // the products that have shown their block page
}

func (s *shop) routes(mux *http.ServeMux) {
	mux.HandleFunc("/shop/{$}", s.serveShelf)
	mux.HandleFunc("/shop/product/{id}", withID(serveProduct))
	mux.HandleFunc("/shop/guarded/{id}", withID(func(w http.ResponseWriter, _ *http.Request, id int) {
		if _, had := s.blocked.LoadOrStore(id, true); id%15 == 0 && !had {
			writePage(w, `<h1>One moment</h1><form id="captcha"></form>`)
		} else {
			serveProduct(w, nil, id)
		}
	}))
	mux.HandleFunc("/shop/app/{id}", withID(func(w http.ResponseWriter, _ *http.Request, id int) {
		writePage(w, `<main data-id="%d"></main><noscript><h1>Turn on JavaScript</h1></noscript><script src="/shop/app.js"></script>`, id)
	}))
	mux.HandleFunc("/shop/app.js", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/javascript")
		fmt.Fprint(w, `const main = document.querySelector("main");
			fetch("/shop/api/product/" + main.dataset.id).then(r => r.json()).then(p => main.innerHTML = "<h1>" + p.name + "</h1><p class=sku>" + p.sku + "</p>")`)
	})
	s.sitemapRoutes(mux)
	s.account.routes(mux)
	apiRoutes(mux)
}

func withID(serve func(http.ResponseWriter, *http.Request, int)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if id, _ := strconv.Atoi(r.PathValue("id")); id >= 1 && id <= Products {
			serve(w, r, id)
		} else {
			http.NotFound(w, r)
		}
	}
}

func writePage(w http.ResponseWriter, format string, args ...any) {
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	fmt.Fprintf(w, "<!doctype html><title>Shop</title>"+format, args...)
}

func (*shop) serveShelf(w http.ResponseWriter, r *http.Request) {
	shelf, _ := strconv.Atoi(r.FormValue("shelf"))
	writePage(w, "<h1>Shelf %d</h1>", shelf)
	for id := shelf*perShelf + 1; id <= min((shelf+1)*perShelf, Products); id++ {
		fmt.Fprintf(w,
			`<div class="card" data-sku="P%d"><a href="product/%[1]d?from=%d">Kettle %[1]d</a><span class="rank">No. %[1]d</span></div>`,
			id, shelf)
	}
	if (shelf+1)*perShelf < Products {
		fmt.Fprintf(w, `<a rel="next" href="?shelf=%d">Next</a>`, shelf+1)
	}
}

func serveProduct(w http.ResponseWriter, _ *http.Request, id int) {
	writePage(w, `<script type="application/ld+json">{"@graph": [{"@type": "Product", "gtin": "%013[1]d", "offers": [{"availability": "InStock"}]}]}</script>
		<h1>Kettle %[1]d</h1><p class="sku">P%[1]d</p><p class="price">1.%03[1]d,50 €</p><img src="../img/%[1]d.png">
		<p class="added">Added on 03/%02[2]d/2030</p><ul><li class="tag">steel</li><li class="tag">cordless</li></ul>
		<div class="about"><b>Boils</b> water.</div><div class="seller"><a href="/seller/1">Pots &amp; Pans</a></div>`,
		id, 1+id%12)
}

// sitemapRoutes adds a compressed sitemap, a plain-text sitemap and an Atom document, each listing a third of the products.
// The first ten products have an old lastmod (2019), for testing since.
func (s *shop) sitemapRoutes(mux *http.ServeMux) {
	mux.HandleFunc("/shop/sitemap.xml", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w,
			`<sitemapindex><sitemap><loc>%s/shop/a.xml.gz</loc></sitemap><sitemap><loc>%[1]s/shop/b.txt</loc></sitemap></sitemapindex>`,
			s.origin)
	})
	mux.HandleFunc("/shop/a.xml.gz", func(w http.ResponseWriter, _ *http.Request) {
		packed := gzip.NewWriter(w)
		defer packed.Close()
		fmt.Fprintf(packed, `<urlset><url><loc>%s/shop/about</loc></url>`, s.origin)
		for id := 1; id <= Products/3; id++ {
			fmt.Fprintf(packed, `<url><loc>%s/shop/product/%d</loc><lastmod>%d-06-01</lastmod></url>`,
				s.origin, id, 2019+min((id-1)/10, 1))
		}
		fmt.Fprint(packed, `</urlset>`)
	})
	mux.HandleFunc("/shop/b.txt", func(w http.ResponseWriter, _ *http.Request) {
		for id := Products/3 + 1; id <= 2*Products/3; id++ {
			fmt.Fprintf(w, "%s/shop/product/%d\n", s.origin, id)
		}
	})
	mux.HandleFunc("/shop/new.atom", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `<feed xmlns="http://www.w3.org/2005/Atom">`)
		for id := 2*Products/3 + 1; id <= Products; id++ {
			fmt.Fprintf(w, `<entry><link href="product/%d"/></entry>`, id)
		}
		fmt.Fprint(w, `</feed>`)
	})
}
