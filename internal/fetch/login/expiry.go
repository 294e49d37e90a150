package login

import (
	"bytes"
	"slices"
	"strings"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/extract"
	"github.com/dogged-crawler/dogged/internal/fetch"
	"github.com/dogged-crawler/dogged/internal/weburl"
)

// isLoginURL reports whether u is the login page. The query counts only as far as the login's own goes, as in index.php?do=login.
func (f *Form) isLoginURL(u weburl.URL) bool {
	_, loginQuery, _ := strings.Cut(string(f.URL), "?")
	_, query, _ := strings.Cut(string(u), "?")
	first, _, _ := strings.Cut(loginQuery, "&")
	return u.Authority() == f.URL.Authority() && strings.TrimSuffix(u.Path(), "/") == strings.TrimSuffix(f.URL.Path(), "/") &&
		(first == "" || slices.Contains(strings.Split(query, "&"), first))
}

// TurnsAway reports whether a status, or a redirect to a URL, means that the session has ended.
func (f *Form) TurnsAway(r *crawl.Request, status int, to weburl.URL) bool {
	if to != "" && f.isLoginURL(to) {
		return !f.isLoginURL(weburl.URL(r.URL))
	}
	return slices.Contains(f.Statuses, status) && f.onLoginSite(r.Target().URL)
}

func (f *Form) onLoginSite(u string) bool { return fetch.Site(weburl.URL(u)) == fetch.Site(f.URL) }

// Asks reports whether a page other than the login's own shows the form in place of its content.
func (f *Form) Asks(page *crawl.Response) bool {
	return page.File == nil && !f.isLoginURL(weburl.URL(page.Request.URL)) && f.onLoginSite(page.URL) && f.shownBy(page)
}

func (f *Form) shownBy(page *crawl.Response) bool {
	if !bytes.Contains(page.Body, []byte("assword")) && !bytes.Contains(page.Body, []byte("ASSWORD")) { // most pages need no DOM
		return false
	}
	return slices.ContainsFunc(forms.All(extract.New(page).Root()), func(form extract.Node) bool {
		lacks := func(name string) bool { return !slices.Contains(controlNames(form), name) }
		return len(passwords.All(form)) == 1 && !slices.ContainsFunc(f.Secret, lacks) &&
			(f.Selector != nil || f.firstMissingField(form) == "")
	})
}
