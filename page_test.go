package dogged_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/dogged-crawler/dogged"
)

func TestWhatAHandlerKeepsNeverChanges(t *testing.T) {
	const pages = 60
	source := func(path string) string {
		return fmt.Sprintf(`<h1 id="%s">%[1]s</h1>%s`, path, strings.Repeat("<p>text", 3000))
	}
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, source(r.URL.Path)) }))
	defer site.Close()

	var mu sync.Mutex
	checks := map[string]func() []string{}
	keep := func(p *dogged.Page, check func() []string) {
		mu.Lock()
		defer mu.Unlock()
		checks[strings.TrimPrefix(p.URL, site.URL)] = check
	}
	spider := &dogged.Spider{Name: "keeper", Handlers: dogged.Handlers{"start": func(_ context.Context, p *dogged.Page) error {
		if strings.HasSuffix(p.URL, "0") { // this page is first parsed when the run is over
			keep(p, func() []string { return []string{p.Text("h1"), string(p.Body[len(`<h1 id="`):][:len("/00")])} })
			return nil
		}
		heading, text, id := p.All("h1")[0], p.Text("h1"), p.Attr("h1", "id")
		clear(p.Body)
		p.Header.Set("Content-Type", "text/xml")
		keep(p, func() []string {
			return []string{text, id, heading.Text(""), heading.Attr("", "id"), p.Text("//h1"), heading.All("../h1")[0].Text("")}
		})
		return nil
	}}}
	for i := range pages {
		spider.Start = append(spider.Start, fmt.Sprintf("%s/%02d", site.URL, i))
	}
	ctx, cancel := context.WithCancel(t.Context())
	_, err := dogged.Run(ctx, spider, dogged.Options{Store: t.TempDir()})
	if cancel(); err != nil || len(checks) != pages {
		t.Fatalf("%d pages were handled, and the error is %v", len(checks), err)
	}
	for path, check := range checks {
		for i, got := range check() {
			if got != path {
				t.Errorf("%s: value %d is now %q", path, i, got)
			}
		}
	}
}

func TestAMissingCellIsEmpty(t *testing.T) {
	spider := &dogged.Spider{Name: "cells", Handlers: dogged.Handlers{"start": func(_ context.Context, p *dogged.Page) error {
		cell := p.Table("table")[0]["Missing"]
		cell.Follow("a", "start")
		cell.Download("a", "")
		if cell.Text("b.unseen")+cell.Attr("a.unseen", "href") != "" || cell.Exists("") || cell.All("i.unseen") != nil {
			t.Error("the cell is not empty")
		}
		return nil
	}}}
	trial, err := dogged.Try(t.Context(), spider, dogged.Sample{Body: []byte(`<table><tr><th>Name<tr><td><a href="/a">A</a></table>`)})
	if err != nil || len(trial.Requests) > 0 {
		t.Errorf("got %v and the error %v", trial.Requests, err)
	}
}
