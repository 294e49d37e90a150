// Package login signs in through a form, as a browser would. Its secrets stay in
// memory, and no error of its quotes a value, a body or a query.
package login

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/dogged-crawler/dogged/internal/blueprint"
	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/extract"
	"github.com/dogged-crawler/dogged/internal/fetch"
	"github.com/dogged-crawler/dogged/internal/suggest"
	"github.com/dogged-crawler/dogged/internal/weburl"
)

// Form is a login with its values filled in.
type Form struct {
	URL weburl.URL
	// Selector finds the form. If it is nil, that is the first with the fields.
	Selector *extract.Selector
	Fields   map[string]string
	// Secret names the fields whose values came from the environment.
	Secret []string
	// Success, if set, must match on the page that the login ends at.
	Success *extract.Selector
	// Statuses mean that the session has ended.
	Statuses []int
}

// These are constants of the program, which its tests show to compile.
var (
	forms, _     = extract.CSS("form")
	controls, _  = extract.CSS("input[name], select[name], textarea[name], button[name]")
	passwords, _ = extract.CSS("input[type=password i]")
	chosen, _    = extract.CSS("option[selected]")
	options, _   = extract.CSS("option")
)

func plain(u string) string {
	before, _, _ := strings.Cut(u, "?")
	return before
}

// Do gets the form, fills it in and sends it.
func (f *Form) Do(send func(*crawl.Request) (*crawl.Response, error)) error {
	page, err := send(&crawl.Request{URL: string(f.URL), Method: http.MethodGet, Private: true})
	if err != nil {
		return err
	}
	document := extract.New(page)
	form, found := f.find(document.Root())
	switch {
	case !found && page.Status/100 != 2:
		return fmt.Errorf("%s answers %d %s; check the login's url", plain(page.URL), page.Status, http.StatusText(page.Status))
	case !found && (f.Success != nil && f.Success.Matches(document.Root()) || f.Success == nil && !f.is(weburl.URL(page.URL)) && !passwords.Matches(document.Root())):
		return nil // it sends on those who are logged in already
	case !found:
		return f.explainAbsence(document.Root(), page.URL)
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
		return fmt.Errorf("the site answered the form with %d %s; %s", page.Status, http.StatusText(page.Status), hint)
	case f.Success != nil && !f.Success.Matches(extract.New(page).Root()):
		return fmt.Errorf("it ended at %s, where nothing matches %s; %s", plain(page.URL), f.Success, hint)
	case f.Success == nil && f.shownBy(page):
		return fmt.Errorf("the site showed the form again; %s", hint)
	}
	return nil
}

func namesIn(form extract.Node) (names []string) {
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
		if f.missingFrom(form) == "" && len(passwords.All(form)) <= 1 { // one with two is for a new password
			return form, true
		}
	}
	return extract.Node{}, false
}

func (f *Form) missingFrom(form extract.Node) string {
	names := namesIn(form)
	for _, name := range slices.Sorted(maps.Keys(f.Fields)) {
		if !slices.Contains(names, name) {
			return name
		}
	}
	return ""
}

func (f *Form) explainAbsence(root extract.Node, at string) error {
	if f.Selector != nil {
		return fmt.Errorf("nothing at %s matches the form %s", plain(at), f.Selector)
	}
	for _, form := range forms.All(root) {
		if name := f.missingFrom(form); name != "" && passwords.Matches(form) {
			return fmt.Errorf("the form at %s has no field %q; %s", plain(at), name, suggest.Hint(name, namesIn(form)))
		}
	}
	return fmt.Errorf("%s has no form with those fields; check the login's url, or name the form", plain(at))
}

func (f *Form) fill(document *extract.Document, form extract.Node, page *crawl.Response) (*crawl.Request, error) {
	action, _ := form.Attr("action")
	to, err := document.Resolve(cmp.Or(strings.TrimSpace(action), page.URL))
	method, _ := form.Attr("method")
	switch {
	case err != nil:
		return nil, errors.New("the form's action is no web URL, so a script must send it; get a cookie or a token, and give that as a header")
	case !strings.EqualFold(method, http.MethodPost):
		return nil, errors.New("the form is not sent by POST, and would put the password in a URL")
	case !fetch.Trusts(f.URL.Host(), to.Host()):
		return nil, fmt.Errorf("the form would send the password to %s; if that is right, give a login url on that host", to.Host())
	}
	values, pressed := url.Values{}, false
	for _, control := range controls.All(form) {
		name, _ := control.Attr("name")
		kind, value, sent := read(control)
		if _, given := f.Fields[name]; given && kind == "password" && !slices.Contains(f.Secret, name) {
			return nil, crawl.Usagef("the field %s is a password, which must come from the environment; write ${env:NAME}", name)
		}
		if sent && (kind != "submit" || !pressed) { // Enter presses the first button
			values.Add(name, value)
			pressed = pressed || kind == "submit"
		}
	}
	for name, value := range f.Fields {
		values.Set(name, value)
	}
	return &crawl.Request{
		URL: string(to), Method: http.MethodPost, Body: []byte(values.Encode()), Referrer: page.URL, Private: page.Private,
		Header: http.Header{"Content-Type": {blueprint.FormType}, "Origin": {weburl.URL(page.URL).Origin()}},
	}, nil
}

// read returns what a control sends when it is left alone.
func read(control extract.Node) (kind, value string, sent bool) {
	kind, _ = control.Attr("type")
	kind = strings.ToLower(kind)
	value, hasValue := control.Attr("value")
	_, disabled := control.Attr("disabled")
	switch tag := control.Tag(); {
	case tag == "textarea":
		value = control.Text()
	case tag == "select":
		option, ok := chosen.First(control)
		if !ok {
			option, ok = options.First(control)
		}
		if value, hasValue = option.Attr("value"); !hasValue {
			value = option.Text()
		}
		return kind, value, ok && !disabled
	case tag == "button":
		kind = cmp.Or(kind, "submit")
	case kind == "checkbox" || kind == "radio":
		if _, checked := control.Attr("checked"); !hasValue || !checked {
			return kind, "on", checked && !disabled
		}
	}
	return kind, value, !disabled && !slices.Contains([]string{"button", "reset", "file", "image"}, kind)
}

// is reports whether u is the login page. The query counts only as far as the login's own goes, as in index.php?do=login.
func (f *Form) is(u weburl.URL) bool {
	_, ours, _ := strings.Cut(string(f.URL), "?")
	_, theirs, _ := strings.Cut(string(u), "?")
	first, _, _ := strings.Cut(ours, "&")
	return u.Authority() == f.URL.Authority() && strings.TrimSuffix(u.Path(), "/") == strings.TrimSuffix(f.URL.Path(), "/") &&
		(first == "" || slices.Contains(strings.Split(theirs, "&"), first))
}

// TurnsAway reports whether a status, or a redirect to a URL, means that the session has ended.
func (f *Form) TurnsAway(r *crawl.Request, status int, to weburl.URL) bool {
	if to != "" && f.is(to) {
		return !f.is(weburl.URL(r.URL))
	}
	return slices.Contains(f.Statuses, status) && f.covers(r.Target().URL)
}

func (f *Form) covers(u string) bool { return fetch.Site(weburl.URL(u)) == fetch.Site(f.URL) }

// Asks reports whether a page other than the login's own shows the form in place of its content.
func (f *Form) Asks(page *crawl.Response) bool {
	return page.File == nil && !f.is(weburl.URL(page.Request.URL)) && f.covers(page.URL) && f.shownBy(page)
}

func (f *Form) shownBy(page *crawl.Response) bool {
	if !bytes.Contains(page.Body, []byte("assword")) && !bytes.Contains(page.Body, []byte("ASSWORD")) { // most pages need no DOM
		return false
	}
	return slices.ContainsFunc(forms.All(extract.New(page).Root()), func(form extract.Node) bool {
		return len(passwords.All(form)) == 1 && !slices.ContainsFunc(f.Secret, func(name string) bool { return !slices.Contains(namesIn(form), name) }) &&
			(f.Selector != nil || f.missingFrom(form) == "")
	})
}
