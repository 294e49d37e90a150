package login

import (
	"bytes"
	"slices"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/extract"
	"github.com/dogged-crawler/dogged/internal/fetch"
	"github.com/dogged-crawler/dogged/internal/fetch/form"
	"github.com/dogged-crawler/dogged/internal/weburl"
)

// IsSessionExpired reports whether the response to r means that the session has ended. That is so if it redirects to the login
// page, or if it comes from the login's site with one of f.ExpiredStatuses. The URL to is empty without a redirect.
func (f *Form) IsSessionExpired(r *crawl.Request, status int, to weburl.URL) bool {
	if to != "" && f.IsLoginURL(to) {
		return !f.IsLoginURL(weburl.URL(r.URL))
	}
	return slices.Contains(f.ExpiredStatuses, status) && f.Covers(weburl.URL(r.Target().URL))
}

// Covers reports whether u is on the login's site, where the session applies.
func (f *Form) Covers(u weburl.URL) bool { return fetch.Site(u) == fetch.Site(f.URL) }

// ShowsLoginForm reports whether a page shows the login form instead of its content. It is false for the login page itself.
func (f *Form) ShowsLoginForm(page *crawl.Response) bool {
	return page.File == nil && !f.IsLoginURL(weburl.URL(page.Request.URL)) && f.Covers(weburl.URL(page.URL)) && f.shownBy(page)
}

// shownBy reports whether a page contains the login form.
func (f *Form) shownBy(page *crawl.Response) bool {
	// This check saves parsing most pages.
	if !bytes.Contains(page.Body, []byte("assword")) && !bytes.Contains(page.Body, []byte("ASSWORD")) {
		return false
	}
	document := extract.New(page)
	defer document.Release()
	if f.InBrowser {
		return passwords.Matches(document.Root()) && f.FirstField != nil && f.FirstField.Matches(document.Root()) &&
			!f.Success.Matches(document.Root())
	}
	return passwords.Matches(document.Root()) && slices.ContainsFunc(form.All(document), f.isLoginForm)
}
