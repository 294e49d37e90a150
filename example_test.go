package dogged_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/dogged-crawler/dogged"
)

func shop() *httptest.Server {
	return httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/" {
			fmt.Fprint(w, `<ul><li><a href="/tea">Tea</a> <b>4.50</b></li></ul>`)
		} else {
			fmt.Fprint(w, `<h1>Green tea</h1>`)
		}
	}))
}

// The handler of a listing passes each price on to the handler of the product's own page.
func ExampleRun() {
	site := shop()
	defer site.Close()
	folder, _ := os.MkdirTemp("", "example")
	defer os.RemoveAll(folder)

	type product struct {
		Name  string `json:"name"`
		Price string `json:"price"`
	}
	spider := &dogged.Spider{
		Name:  "shop",
		Start: []string{site.URL},
		Handlers: dogged.Handlers{
			"start": func(_ context.Context, p *dogged.Page) error {
				for _, row := range p.All("li") {
					err := p.Enqueue(dogged.Request{URL: row.Attr("a", "href"), Label: "product", Data: row.Text("b")})
					if err != nil {
						return err
					}
				}
				return nil
			},
			"product": func(_ context.Context, p *dogged.Page) error {
				item := product{Name: p.Text("h1")}
				if err := p.Data(&item.Price); err != nil {
					return err
				}
				p.State.Add("products", 1)
				return p.Emit("product", p.URL, item)
			},
		},
	}
	out := filepath.Join(folder, "products.csv")
	result, err := dogged.Run(context.Background(), spider, dogged.Options{Store: folder, Output: []string{out + "#meta=false"}})
	if err != nil {
		log.Panic(err)
	}
	written, _ := os.ReadFile(out)
	fmt.Printf("%d pages, %v\n%s", result.Done, result.Counters, written)
	// Output:
	// 2 pages, map[products:1]
	// name,price
	// Green tea,4.50
}

func TestRunSaysWhyItEnded(t *testing.T) {
	site := shop()
	defer site.Close()
	ctx, cancel := context.WithCancel(t.Context())
	spider := &dogged.Spider{Name: "shop", Start: []string{site.URL}, Handlers: dogged.Handlers{
		"start": func(_ context.Context, p *dogged.Page) error {
			cancel()
			p.Follow("a", "product")
			return nil
		},
		"product": func(context.Context, *dogged.Page) error { return errors.New("no price") },
	}}
	options := dogged.Options{Store: t.TempDir()}
	result, err := dogged.Run(ctx, spider, options)
	if !errors.Is(err, context.Canceled) || result.Done != 1 || result.Pending != 1 {
		t.Errorf("cancelled: %+v, %v", result, err)
	}
	if result, err := dogged.Run(t.Context(), spider, options); !errors.Is(err, dogged.ErrIncomplete) || result.Failed != 1 {
		t.Errorf("half failed: %+v, %v", result, err)
	}
	options.Concurrency = -4
	if _, err := dogged.Run(t.Context(), spider, options); err == nil || errors.Is(err, dogged.ErrIncomplete) {
		t.Errorf("a bad option: %v", err)
	}
}

// A function decides what happens to each request. Here it drops the pending requests for one section of the site.
func ExampleSweep() {
	site := shop()
	defer site.Close()
	folder, _ := os.MkdirTemp("", "example")
	defer os.RemoveAll(folder)
	spider := &dogged.Spider{Name: "shop", Start: []string{site.URL}, Handlers: dogged.Handlers{
		"start": func(_ context.Context, p *dogged.Page) error {
			p.Follow("a", "start")
			return nil
		},
	}}
	ctx := context.Background()
	if _, err := dogged.Run(ctx, spider, dogged.Options{Store: folder, MaxPages: 1}); err != nil {
		log.Panic(err)
	}

	changed, err := dogged.Sweep(ctx, dogged.SweepOptions{Store: folder, Name: "shop", Reason: "no more tea"},
		func(r dogged.StoredRequest) dogged.Decision {
			return dogged.Decision{Drop: r.State == "pending" && strings.HasSuffix(r.URL, "/tea")}
		})
	if err != nil {
		log.Panic(err)
	}
	result, err := dogged.Run(ctx, spider, dogged.Options{Store: folder})
	fmt.Println(changed, result.Done, result.Dropped, err)
	// Output: 1 1 1 <nil>
}
