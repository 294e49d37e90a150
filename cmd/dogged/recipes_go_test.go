//go:build unix

package main

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/dogged-crawler/dogged"
	"github.com/dogged-crawler/dogged/internal/testkit/need"
	"github.com/dogged-crawler/dogged/internal/testkit/testnet"
)

// What the recipes do in spider files, a spider can do in Go.
func TestTheRecipesInGo(t *testing.T) {
	t.Parallel()
	need.Program(t, "chromium")
	u, site := newUser(t), newRecipeSite(t)
	refusing := httptest.NewServer(testnet.Respond(http.StatusProxyAuthRequired))
	defer refusing.Close()
	emit := func(p *dogged.Page, values ...any) error {
		return p.Emit("fact", "", map[string]string{"fact": strings.TrimSpace(fmt.Sprintln(append([]any{p.Label}, values...)...))})
	}
	spider := &dogged.Spider{
		Name: "recipes", Start: []string{site.URL + "/search"}, KeepJSON: true,
		Render: map[string]string{"app": "h1"},
		Steps: map[string][]dogged.Step{
			"feed":   {{Scroll: "main", Keep: ".post"}},
			"finder": {{Fill: "[name=q]", Text: "${q}"}, {Press: "Enter"}, {Click: "a.next", Repeat: true, Keep: "li.result"}},
		},
		LocalStorage: map[string]string{"language": "de"},
		Accept:       map[string][]int{"closed": {404}},
		Failed: dogged.Handlers{"lost": func(_ context.Context, p *dogged.Page) error {
			var data struct{ Q string }
			return cmp.Or(p.Data(&data), emit(p, data.Q, p.Status, p.Failure))
		}},
		Handlers: dogged.Handlers{
			"start": func(_ context.Context, p *dogged.Page) error {
				for label, path := range map[string]string{
					"app": "/app/#/about", "feed": "/feed", "finder": "/search?2", "closed": "/seller/3", "lost": "/nowhere",
					"table": "/prices/1", "pairs": "/kettle/1",
				} {
					_ = p.Enqueue(dogged.Request{URL: path, Label: label, Data: map[string]string{"q": "jam"}})
				}
				return p.Submit("form", dogged.Request{Label: "results", Form: url.Values{"q": {"${tea}"}}})
			},
			"results": func(_ context.Context, p *dogged.Page) error { return emit(p, p.Text(".name")) },
			"app":     func(_ context.Context, p *dogged.Page) error { return emit(p, p.Text("h1"), path.Base(p.URL)) },
			"feed": func(_ context.Context, p *dogged.Page) error {
				return emit(p, len(p.All(".post")), p.Text(".post"), p.Fetched("/api/*")[2].Text("$.products[0].name"))
			},
			"finder": func(_ context.Context, p *dogged.Page) error {
				return emit(p, len(p.All("li.result")), p.Text(".name"))
			},
			"closed": func(_ context.Context, p *dogged.Page) error { return emit(p, p.Status, p.Text("h1")) },
			"lost":   func(context.Context, *dogged.Page) error { return nil },
			"table":  func(_ context.Context, p *dogged.Page) error { return emit(p, p.Table("table")[1]["Region"].Text("")) },
			"pairs":  func(_ context.Context, p *dogged.Page) error { return emit(p, p.Pairs(".specs")["Colour"]) },
		},
		Options: dogged.Options{Proxy: refusing.URL},
	}
	_, err := dogged.Run(t.Context(), spider, dogged.Options{Store: u.dir + "/store", Output: []string{u.dir + "/out.jsonl"}, Off: []string{"proxy"}})
	u.must(err)
	want := []string{
		"app about de about", "closed 404 Closed", "feed 30 P10 P30", "finder 3 jam old 1", "lost jam 404 404 Not Found", "pairs red",
		"results ${tea} old 1", "table North",
	}
	if got := u.column("out.jsonl", "fact"); !slices.Equal(got, want) {
		t.Errorf("got %q\nwant %q", got, want)
	}
}
