package server

import (
	"bytes"
	"cmp"
	"embed"
	"errors"
	"html/template"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/jobs/job"
	"github.com/dogged-crawler/dogged/internal/store"
	"github.com/dogged-crawler/dogged/internal/text/human"
)

//go:embed pages static
var assets embed.FS

// pages are parsed on first use, so that the commands that serve nothing do not pay for it.
var pages = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("").Funcs(template.FuncMap{
		"number": human.Number, "plural": human.Plural, "clock": human.Clock, "chart": chartOf, "pairs": pairsOf,
		"since": func(t time.Time) time.Duration { return time.Since(t).Round(time.Second) },
		"took": func(e job.Entry) time.Duration {
			return human.RoundDuration(cmp.Or(e.Ended, time.Now()).Sub(e.Started))
		},
		"add":      func(a, b int64) int64 { return a + b },
		"position": func(i int) int { return i + 1 },
	}).ParseFS(assets, "pages/*.html"))
})

// layout is the data that every template gets, with the page's own in Data.
type layout[T any] struct {
	Base, Node, Message string
	Data                T
}

// show renders a page or, if err is not nil, the error page.
func show[T any](s *server, w http.ResponseWriter, r *http.Request, name string, data T, err error) {
	if err != nil {
		s.showError(w, r, err)
		return
	}
	write(s, w, r, http.StatusOK, name, data)
}

func write[T any](s *server, w http.ResponseWriter, r *http.Request, code int, name string, data T) {
	var page bytes.Buffer
	if err := pages().ExecuteTemplate(&page, name+".html", layout[T]{s.base(r), s.Node, takeMessage(w, r), data}); err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.Header().Set("Cache-Control", "no-store")
	w.WriteHeader(code)
	_, _ = page.WriteTo(w) // an error means that the client has gone
}

var errNotFound = errors.New("there is nothing at this address")

func (s *server) notFound(w http.ResponseWriter, r *http.Request) { s.showError(w, r, errNotFound) }

func (s *server) showError(w http.ResponseWriter, r *http.Request, err error) {
	code := http.StatusInternalServerError
	switch {
	case errors.Is(err, errNotFound) || errors.Is(err, store.ErrNoCrawl):
		code = http.StatusNotFound
	case errors.As(err, new(job.InputError)) || errors.As(err, new(*crawl.UsageError)) ||
		errors.As(err, new(*http.MaxBytesError)):
		code = http.StatusBadRequest
	}
	write(s, w, r, code, "error", struct{ Title, Text string }{http.StatusText(code), err.Error()})
}

func pairsOf(values map[string]string) string {
	var pairs []string
	for _, name := range slices.Sorted(maps.Keys(values)) {
		pairs = append(pairs, name+"="+values[name])
	}
	return strings.Join(pairs, " ")
}
