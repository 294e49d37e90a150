package dogged_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"github.com/dogged-crawler/dogged"
)

func TestStartURLsAreAddedToAFilesOwn(t *testing.T) {
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, "<h1>", r.URL.Path) }))
	defer site.Close()
	file := filepath.Join(t.TempDir(), "titles.yaml")
	rules := "name: titles\nstart: [" + site.URL + "/a]\npages:\n  start:\n    items: [{type: page, fields: {title: h1}}]\n"
	if err := os.WriteFile(file, []byte(rules), 0o600); err != nil {
		t.Fatal(err)
	}
	spider, err := dogged.LoadSpider(file)
	if err != nil {
		t.Fatal(err)
	}
	spider.Start = []string{site.URL + "/b"}
	if result, err := dogged.Run(t.Context(), spider, dogged.Options{Store: t.TempDir()}); err != nil || result.Items != 2 {
		t.Errorf("got %d items and the error %v", result.Items, err)
	}
}
