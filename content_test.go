package dogged_test

import (
	"context"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"os"

	"github.com/dogged-crawler/dogged"
)

func ExamplePage_Markdown() {
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `<html lang="en"><nav>Home</nav><h1>Tea</h1><ol><li>Boil.<li>Pour.</ol><p class="offer">Buy a kettle!`)
	}))
	defer site.Close()
	folder, _ := os.MkdirTemp("", "example")
	defer os.RemoveAll(folder)

	spider := &dogged.Spider{Name: "recipes", Start: []string{site.URL}, Handlers: dogged.Handlers{
		"start": func(_ context.Context, p *dogged.Page) error {
			fmt.Println(p.Markdown("", ".offer"))
			fmt.Printf("%q %q %s\n", p.PlainText("ol"), p.Markdown("table"), p.Metadata().Language)
			return nil
		},
	}}
	if _, err := dogged.Run(context.Background(), spider, dogged.Options{Store: folder}); err != nil {
		log.Panic(err)
	}
	// Output:
	// # Tea
	//
	// 1. Boil.
	// 2. Pour.
	// "1. Boil.\n2. Pour." "" en
}
