// Package login logs in through an HTML form, as a browser would. Secrets stay in memory, and errors never quote a field's
// value, a body or a query string.
package login

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"golang.org/x/net/html"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/extract"
	"github.com/dogged-crawler/dogged/internal/fetch"
	"github.com/dogged-crawler/dogged/internal/fetch/form"
	"github.com/dogged-crawler/dogged/internal/text/suggest"
	"github.com/dogged-crawler/dogged/internal/weburl"
)

// Form describes a login form and the values to enter in it.
type Form struct {
	URL weburl.URL
	// Selector finds the form, or the button that submits it. If it is nil, the first form that has all the Fields is used.
	Selector *extract.Selector
	Fields   map[string]string
	// SecretFields names the fields whose values came from the environment.
	SecretFields []string
	// Success, if set, must match on the page that is reached after logging in.
	Success *extract.Selector
	// ExpiredStatuses are the HTTP statuses that mean that the session has ended.
	ExpiredStatuses []int

	// InBrowser means that the login is done by steps while its page is rendered. Route is then the hash route of that page,
	// and FirstField the first element that the steps fill in, if any.
	InBrowser  bool
	Route      string
	FirstField *extract.Selector
}

// sendFunc sends a request and follows its redirects.
type sendFunc = func(*crawl.Request) (*crawl.Response, error)

var passwords = extract.MustCSS("input[type=password i]")

func withoutQuery(u string) string {
	before, _, _ := strings.Cut(u, "?")
	return before
}

// Do fetches the form, fills it in and submits it. Again says that the crawl has logged in before.
// Skipped says that the site showed no form, because the crawl is still logged in.
func (f *Form) Do(again bool, send sendFunc) (skipped bool, err error) {
	page, err := send(&crawl.Request{URL: string(f.URL) + f.Route, Method: http.MethodGet, Private: true})
	if err != nil || f.InBrowser {
		return false, err
	}
	document := extract.New(page)
	switch loginForm, button := f.find(document); {
	case loginForm != nil:
		return false, f.submit(loginForm, button, send)
	case page.Status/100 != 2:
		return false, fmt.Errorf("%s answers %s; check the login's url", withoutQuery(page.URL), fetch.StatusText(page.Status))
	case f.skipsForm(document, again):
		return true, nil
	}
	return false, f.formNotFoundError(document)
}

// ShowsForm reports whether a page has the form that Do looks for.
func (f *Form) ShowsForm(page *crawl.Response) bool {
	loginForm, _ := f.find(extract.New(page))
	return loginForm != nil
}

func (f *Form) submit(loginForm *form.Form, button *form.Control, send sendFunc) error {
	submission, err := f.fill(loginForm, button)
	if err != nil {
		return err
	}
	page, err := send(submission)
	if err != nil {
		return err
	}
	switch page = f.followRefreshes(page, send); {
	case page.Status/100 != 2:
		return fmt.Errorf("the site answered the form with %s; %s", fetch.StatusText(page.Status), fieldsHint)
	case f.Success != nil && !f.Success.Matches(extract.New(page).Root()):
		return fmt.Errorf("it ended at %s, where nothing matches %s; %s", withoutQuery(page.URL), f.Success, fieldsHint)
	case f.Success == nil && f.shownBy(page):
		return fmt.Errorf("the site showed the form again; %s", fieldsHint)
	}
	return nil
}

const fieldsHint = "check its fields, and the variables that they name"

// followRefreshes goes on from a page such as "Signing you in", whose <meta> refresh leads to the one that sets the
// session's cookie. It returns the last page on the login's site that was served.
func (f *Form) followRefreshes(page *crawl.Response, send sendFunc) *crawl.Response {
	const maxRefreshes = 5
	for range maxRefreshes {
		to, refreshes := extract.Refresh(page)
		if !refreshes || !f.Covers(to) || f.Success != nil && f.Success.Matches(extract.New(page).Root()) {
			break
		}
		next, err := send(&crawl.Request{URL: string(to), Method: http.MethodGet, Referrer: page.URL, Private: page.Private})
		if err != nil || next.Status/100 != 2 {
			break
		}
		page = next
	}
	return page
}

// skipsForm reports whether a page lacks the login form because the crawl is still logged in. Most sites then redirect, but
// DokuWiki, for one, answers at the login's URL. The first time, that is more likely to be a wrong URL.
func (f *Form) skipsForm(document *extract.Document, again bool) bool {
	root := document.Root()
	if f.Success != nil && f.Success.Matches(root) {
		return true
	}
	return !passwords.Matches(root) && (again || f.Success == nil && !f.IsLoginURL(weburl.URL(document.Response().URL)))
}

// find returns the login form and the button that f.Selector matches, if it matches a button. The form is nil if there is none.
func (f *Form) find(document *extract.Document) (*form.Form, *form.Control) {
	all := form.All(document)
	if f.Selector != nil {
		return firstMatch(all, f.Selector.All(document.Root()))
	}
	for _, candidate := range all {
		if f.missingField(candidate) == "" && countPasswords(candidate) <= 1 { // two password fields mean a change of password
			return candidate, nil
		}
	}
	return nil, nil
}

// firstMatch returns the first form that is among the matches, or that has a submit button among them.
func firstMatch(all []*form.Form, matches []extract.Node) (*form.Form, *form.Control) {
	matched := map[*html.Node]bool{}
	for _, match := range matches {
		matched[match.DOM()] = true
	}
	for _, candidate := range all {
		if matched[candidate.DOM()] {
			return candidate, nil
		}
		for _, control := range candidate.Controls() {
			if control.IsSubmitButton() && matched[control.DOM()] {
				return candidate, control
			}
		}
	}
	return nil, nil
}

// isLoginForm reports whether a form on any page looks like the one that is used to log in.
func (f *Form) isLoginForm(candidate *form.Form) bool {
	names := candidate.Names()
	lacks := func(name string) bool { return !slices.Contains(names, name) }
	return countPasswords(candidate) == 1 && !slices.ContainsFunc(f.SecretFields, lacks) &&
		(f.Selector != nil || f.missingField(candidate) == "")
}

func countPasswords(candidate *form.Form) (count int) {
	for _, control := range candidate.Controls() {
		if control.Type == "password" {
			count++
		}
	}
	return count
}

// missingField returns the first of f.Fields that a form lacks, or "" if it has them all.
func (f *Form) missingField(candidate *form.Form) string {
	names := candidate.Names()
	for _, name := range slices.Sorted(maps.Keys(f.Fields)) {
		if !slices.Contains(names, name) {
			return name
		}
	}
	return ""
}

func (f *Form) formNotFoundError(document *extract.Document) error {
	at := withoutQuery(document.Response().URL)
	if f.Selector != nil {
		return fmt.Errorf("nothing at %s matches the form %s; it must select a form or its submit button", at, f.Selector)
	}
	for _, candidate := range form.All(document) {
		if name := f.missingField(candidate); name != "" && countPasswords(candidate) > 0 {
			return fmt.Errorf("the form at %s has no field %q; %s", at, name, suggest.Hint(name, candidate.Names()))
		}
	}
	return fmt.Errorf("%s has no form with those fields; check the login's url, or name the form", at)
}
