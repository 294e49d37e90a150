package dashboard

import (
	"bytes"
	"cmp"
	"embed"
	"errors"
	"fmt"
	"html/template"
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/jobs/job"
	"github.com/dogged-crawler/dogged/internal/spider"
	"github.com/dogged-crawler/dogged/internal/store"
	"github.com/dogged-crawler/dogged/internal/text/human"
)

//go:embed pages static
var assets embed.FS

// pages are parsed on first use, so that the commands that serve nothing do not pay for it.
var pages = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("").Funcs(template.FuncMap{
		"number":  human.Number,
		"plural":  human.Plural,
		"percent": spider.Percent,
		"chart":   chartOf,
		"pairs":   pairsOf,
		"cut":     cut,
		"clock":   func(t time.Time) string { return zonedClock(t.Local()) },
		"zoned":   zonedClock,
		"since":   func(t time.Time) time.Duration { return time.Since(t).Round(time.Second) },
		"took": func(e job.Entry) time.Duration {
			return human.RoundDuration(cmp.Or(e.Ended, time.Now()).Sub(e.Started))
		},
		"add":      func(a, b int64) int64 { return a + b },
		"position": func(i int) int { return i + 1 },
		"token":    job.NewID, // a form has the id of the job that it adds, so that a second click adds no second job
	}).ParseFS(assets, "pages/*.html"))
})

func zonedClock(t time.Time) string { return t.Format(time.DateTime + " MST") }

// cut shortens a text to a number of characters, and marks the cut.
func cut(limit int, text string) string {
	if short := fmt.Sprintf("%.*s", limit, text); len(short) < len(text) {
		return short + "…"
	}
	return text
}

func pairsOf(values map[string]string) string {
	var pairs []string
	for _, name := range slices.Sorted(maps.Keys(values)) {
		pairs = append(pairs, name+"="+values[name])
	}
	return strings.Join(pairs, " ")
}

// view is a page to show, or a page to go to.
type view struct {
	template string
	status   int
	// location is a path to redirect to, and message is for the page there to show.
	location, message string

	// These are for the template. Crawl is set on the pages of one crawl.
	Data                any
	Crawl               *crawl.Status
	Base, Node, Message string
}

func page(template string, data any) view { return view{template: template, Data: data} }

// redirect sends the browser to a path, where the page shows a message once.
func redirect(path, format string, args ...any) view {
	return view{location: path, message: fmt.Sprintf(format, args...)}
}

var errNotFound = errors.New("there is nothing at this address")

func (c *Config) notFound(w http.ResponseWriter, r *http.Request) { c.show(w, r, view{}, errNotFound) }

func errorView(status int, err error) view {
	return view{template: "error", status: status, Data: struct{ Title, Text string }{http.StatusText(status), err.Error()}}
}

func isInputError(err error) bool {
	return errors.As(err, new(job.InputError)) || errors.As(err, new(*crawl.UsageError)) ||
		errors.As(err, new(*http.MaxBytesError))
}

// show sends a view or, if err is not nil, the error page.
func (c *Config) show(w http.ResponseWriter, r *http.Request, v view, err error) {
	switch {
	case errors.Is(err, errNotFound) || errors.Is(err, store.ErrNoCrawl):
		v = errorView(http.StatusNotFound, err)
	case isInputError(err):
		v = errorView(http.StatusBadRequest, err)
	case err != nil:
		v = errorView(http.StatusInternalServerError, err)
	case v.location != "":
		http.SetCookie(w, &http.Cookie{
			Name: messageCookie, Value: url.QueryEscape(cut(600, v.message)), Path: "/",
			MaxAge: 30, HttpOnly: true, SameSite: http.SameSiteStrictMode,
		})
		http.Redirect(w, r, c.base(r)+v.location, http.StatusSeeOther)
		return
	case v.template == "":
		return
	}
	v.Base, v.Node, v.Message = c.base(r), c.Node, takeMessage(w, r)
	var html bytes.Buffer
	if err := pages().ExecuteTemplate(&html, v.template+".html", v); err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.Header().Set("Cache-Control", "no-store")
	w.WriteHeader(cmp.Or(v.status, http.StatusOK))
	_, _ = html.WriteTo(w) // an error means that the client has gone
}

var basePath = regexp.MustCompile(`^(/[\w.~-]+)+$`)

// base returns the path under which a reverse proxy exposes this server, or "".
func (c *Config) base(r *http.Request) string {
	return basePath.FindString(strings.TrimSuffix(r.Header.Get(c.PrefixHeader), "/"))
}

// messageCookie carries a message across a redirect. With a query parameter instead, any link could
// make the dashboard show a message of its choice.
const messageCookie = "dogged-said"

func takeMessage(w http.ResponseWriter, r *http.Request) string {
	cookie, err := r.Cookie(messageCookie)
	if err != nil || r.Header.Get("X-Refresh") != "" {
		return ""
	}
	http.SetCookie(w, &http.Cookie{Name: messageCookie, Path: "/", MaxAge: -1})
	message, _ := url.QueryUnescape(cookie.Value) // a cookie that is not ours says nothing
	return message
}
