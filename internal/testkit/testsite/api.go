package testsite

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"
	"strings"
)

type product struct {
	SKU  string `json:"sku"`
	Name string `json:"name"`
}

const perResponse = 3

func productByID(id int) product { return product{fmt.Sprint("P", id), fmt.Sprint("Kettle ", id)} }

// pageOfQuarter returns the page at offset in one quarter (0 to 3) of the products. next is the offset of the following page,
// or 0 after the last.
func pageOfQuarter(which, offset int) (products []product, next int) {
	const size = Products / 4
	products = []product{}
	for next = max(offset, 0); next < min(offset+perResponse, size); next++ {
		products = append(products, productByID(which*size+next+1))
	}
	if next >= size {
		next = 0
	}
	return products, next
}

func writeJSON[T any](w http.ResponseWriter, body T) {
	w.Header().Set("Content-Type", "application/json")
	json.NewEncoder(w).Encode(body)
}

// apiRoutes adds a JSON API with four kinds of pagination: link, Link header, offset and cursor. Each lists a different
// quarter of the products.
func apiRoutes(mux *http.ServeMux) {
	type listing struct {
		Products []product `json:"products"`
		Next     string    `json:"next,omitempty"`
	}
	offset := func(r *http.Request) int {
		n, _ := strconv.Atoi(r.FormValue("offset"))
		return n
	}
	mux.HandleFunc("GET /shop/api/product/{id}", withID(func(w http.ResponseWriter, _ *http.Request, id int) {
		writeJSON(w, productByID(id))
	}))
	mux.HandleFunc("GET /shop/api/linked", func(w http.ResponseWriter, r *http.Request) {
		products, next := pageOfQuarter(0, offset(r))
		l := listing{Products: products}
		if next > 0 {
			l.Next = fmt.Sprint("?offset=", next)
		}
		writeJSON(w, l)
	})
	mux.HandleFunc("GET /shop/api/headed", func(w http.ResponseWriter, r *http.Request) {
		products, next := pageOfQuarter(1, offset(r))
		if next > 0 {
			w.Header().Set("Link", fmt.Sprintf(`<?offset=0>; rel="first", <?offset=%d>; rel="next"`, next))
		}
		writeJSON(w, listing{Products: products})
	})
	mux.HandleFunc("GET /shop/api/counted", func(w http.ResponseWriter, r *http.Request) {
		products, _ := pageOfQuarter(2, offset(r))
		writeJSON(w, listing{Products: products})
	})
	mux.HandleFunc("POST /shop/api/search", func(w http.ResponseWriter, r *http.Request) {
		var search struct{ Query, After string }
		if json.NewDecoder(r.Body).Decode(&search) != nil || search.Query != "kettle" ||
			r.Header.Get("Content-Type") != "application/json" {
			http.Error(w, "send a query", http.StatusBadRequest)
			return
		}
		products, next := pageOfQuarter(3, len(search.After))
		writeJSON(w, listing{products, strings.Repeat("&", next)})
	})
}
