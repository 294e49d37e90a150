package server

import (
	"net/http"
	"net/url"
)

func (s *server) dashboard(mux *http.ServeMux) {
	mux.HandleFunc("/", s.notFound)
	mux.Handle("GET /static/{file}", http.FileServerFS(assets))
	mux.HandleFunc("GET /{$}", s.queuePage)
	mux.HandleFunc("GET /job/{seq}", s.jobPage)
	mux.HandleFunc("GET /projects", s.projectsPage)
	mux.HandleFunc("GET /sweep", s.sweepPage)
	mux.HandleFunc("GET /crawls", s.crawlsPage)
	mux.HandleFunc("GET /crawl/{name}", s.crawlPage)
	mux.HandleFunc("GET /crawl/{name}/{file}", s.download)
	for route, act := range map[string]action{
		"/job/{seq}/cancel": s.cancelJob, "/projects/schedule": s.scheduleByForm, "/projects/unschedule": s.unschedule,
		"/sweep": s.sweep, "/crawl/{name}/retry": s.retry,
	} {
		mux.Handle("POST "+route, s.form(act))
	}
}

// action handles a form. It returns the page to redirect to, and a message for that page to show.
type action func(*call) (next, message string, _ error)

func (s *server) form(act action) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		c := &call{Request: r}
		var next, message string
		err := c.read(w, nil, 0)
		if err == nil {
			next, message, err = act(c)
		}
		s.launcher.Wake()
		if err != nil {
			s.showError(w, r, err)
			return
		}
		http.SetCookie(w, &http.Cookie{
			Name: messageCookie, Value: url.QueryEscape(message), Path: "/",
			MaxAge: 30, HttpOnly: true, SameSite: http.SameSiteStrictMode,
		})
		http.Redirect(w, r, s.base(r)+next, http.StatusSeeOther)
	}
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
	return unescape(cookie.Value)
}
