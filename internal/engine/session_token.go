package engine

import (
	"context"
	"net/http"
	"strings"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/fetch"
	"github.com/dogged-crawler/dogged/internal/fetch/login"
	"github.com/dogged-crawler/dogged/internal/text/secret"
	"github.com/dogged-crawler/dogged/internal/weburl"
)

// mayRefuseToken reports whether a status is one with which sites refuse a wrong anti-forgery token.
func mayRefuseToken(status int) bool {
	const pageExpired = 419 // Laravel's
	return status == http.StatusBadRequest || status == http.StatusForbidden ||
		status == pageExpired || status == http.StatusUnprocessableEntity
}

func hasTokenParam(u weburl.URL) bool {
	for _, param := range splitQuery(string(u)).params {
		if name, _, _ := strings.Cut(param, "="); secret.IsName(name) || login.IsTokenName(name) {
			return true
		}
	}
	return false
}

// resendWithFreshToken does what a person would when a form is refused: it loads the form's page again, and sends the form
// with the token that the page has now. The token that was queued may be that of an earlier session.
// If that does not apply or cannot be done, the first result stands.
func (w *worker) resendWithFreshToken(ctx context.Context, t *Task, first fetched) fetched {
	r, referrer := t.Request, weburl.URL(t.Request.Referrer)
	if w.policy.Login == nil || first.Response == nil || !mayRefuseToken(first.Response.Status) {
		return first
	}
	isForm := r.Target().Method != http.MethodGet && referrer != "" && referrer.Origin() == t.url().Origin()
	if !isForm || !login.HasToken(r) || !sleep(ctx, t.delay) {
		return first
	}
	formRequest := &crawl.Request{URL: r.Referrer, Method: http.MethodGet, Private: r.Target().Private}
	form := w.sender.send(ctx, fetch.Call{Request: formRequest, Jar: t.jar})
	first.Cookies = append(first.Cookies, form.Cookies...)
	if form.Err != nil || form.Response.Status/100 != 2 {
		return first
	}
	call := w.pageCall(t)
	if call.Request = login.WithTokenOf(form.Response, r); call.Request == nil || !sleep(ctx, t.delay) {
		return first
	}
	again := w.sender.sendQueued(ctx, t, call)
	again.Cookies = append(first.Cookies, again.Cookies...)
	return again
}
