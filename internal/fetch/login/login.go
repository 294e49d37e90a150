// Package login logs in through an HTML form, as a browser would. Secrets stay in memory, and errors never quote a field's
// value, a body or a query string.
package login

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/extract"
	"github.com/dogged-crawler/dogged/internal/fetch"
	"github.com/dogged-crawler/dogged/internal/text/suggest"
	"github.com/dogged-crawler/dogged/internal/weburl"
)

// Form describes a login form and the values to enter in it.
type Form struct {
	URL weburl.URL
	// Selector finds the form. If it is nil, the first form that has all the Fields is used.
	Selector *extract.Selector
	Fields   map[string]string
	// SecretFields names the fields whose values came from the environment.
	SecretFields []string
	// Success, if set, must match on the page that is reached after logging in.
	Success *extract.Selector
	// ExpiredStatuses are the HTTP statuses that mean that the session has ended.
	ExpiredStatuses []int
}

var (
	forms           = extract.MustCSS("form")
	controls        = extract.MustCSS("input[name], select[name], textarea[name], button[name]")
	passwords       = extract.MustCSS("input[type=password i]")
	selectedOptions = extract.MustCSS("option[selected]")
	options         = extract.MustCSS("option")
)

func withoutQuery(u string) string {
	before, _, _ := strings.Cut(u, "?")
	return before
}

// Do fetches the form, fills it in and submits it.
func (f *Form) Do(send func(*crawl.Request) (*crawl.Response, error)) error {
	page, err := send(&crawl.Request{URL: string(f.URL), Method: http.MethodGet, Private: true})
	if err != nil {
		return err
	}
	document := extract.New(page)
	form, found := f.find(document.Root())
	switch {
	case !found && page.Status/100 != 2:
		return fmt.Errorf("%s answers %s; check the login's url", withoutQuery(page.URL), fetch.StatusText(page.Status))
	case !found && (f.Success != nil && f.Success.Matches(document.Root()) ||
		f.Success == nil && !f.isLoginURL(weburl.URL(page.URL)) && !passwords.Matches(document.Root())):
		return nil // we are already logged in, so the site skipped the form
	case !found:
		return f.formNotFoundError(document.Root(), page.URL)
	}
	submission, err := f.fill(document, form, page)
	if err != nil {
		return err
	}
	if page, err = send(submission); err != nil {
		return err
	}
	const hint = "check its fields, and the variables that they name"
	switch {
	case page.Status/100 != 2:
		return fmt.Errorf("the site answered the form with %s; %s", fetch.StatusText(page.Status), hint)
	case f.Success != nil && !f.Success.Matches(extract.New(page).Root()):
		return fmt.Errorf("it ended at %s, where nothing matches %s; %s", withoutQuery(page.URL), f.Success, hint)
	case f.Success == nil && f.shownBy(page):
		return fmt.Errorf("the site showed the form again; %s", hint)
	}
	return nil
}

func controlNames(form extract.Node) (names []string) {
	for _, control := range controls.All(form) {
		name, _ := control.Attr("name")
		names = append(names, name)
	}
	return names
}

func (f *Form) find(root extract.Node) (extract.Node, bool) {
	if f.Selector != nil {
		return f.Selector.First(root)
	}
	for _, form := range forms.All(root) {
		if f.firstMissingField(form) == "" && len(passwords.All(form)) <= 1 { // a form with two sets a new password
			return form, true
		}
	}
	return extract.Node{}, false
}

func (f *Form) firstMissingField(form extract.Node) string {
	names := controlNames(form)
	for _, name := range slices.Sorted(maps.Keys(f.Fields)) {
		if !slices.Contains(names, name) {
			return name
		}
	}
	return ""
}

func (f *Form) formNotFoundError(root extract.Node, at string) error {
	if f.Selector != nil {
		return fmt.Errorf("nothing at %s matches the form %s", withoutQuery(at), f.Selector)
	}
	for _, form := range forms.All(root) {
		if name := f.firstMissingField(form); name != "" && passwords.Matches(form) {
			return fmt.Errorf("the form at %s has no field %q; %s",
				withoutQuery(at), name, suggest.Hint(name, controlNames(form)))
		}
	}
	return fmt.Errorf("%s has no form with those fields; check the login's url, or name the form", withoutQuery(at))
}
