package dogged

import (
	"cmp"

	"github.com/dogged-crawler/dogged/internal/spider"
)

// Login describes a form to log in with. The session's cookies are kept in the store, but the form's values never are.
//
// The session is taken to have expired when a request is redirected to URL, gets a 401, or gets a page that shows the
// form, or when a handler returns [ErrLoggedOut].
type Login struct {
	// URL is the page with the form. It may refer to the spider's arguments as ${name}.
	URL string
	// Fields are the values that a person would fill in, by field name. The form's other fields, including hidden ones,
	// are sent unchanged. A value may refer to the spider's arguments, and a password must be written as ${env:NAME}.
	Fields map[string]string
	// Steps log in in a browser, in place of Fields and Form, and need Success. The browser's storage is kept with the cookies.
	Steps []Step
	// Form is a selector for the form. The default is the first form that has the given fields.
	Form string
	// Success is a selector that must match on the page reached after logging in. By default, a login has succeeded if
	// that page does not show the form again.
	Success string
	// Statuses are further HTTP statuses, such as 403, that mean that the session has expired.
	Statuses []int
}

func (l *Login) compile(compiled *spider.Spider) error {
	if l == nil {
		return nil
	}
	form, formErr := optionalSelector(l.Form)
	success, successErr := optionalSelector(l.Success)
	steps, stepsErr := compileSteps(l.Steps)
	compiled.Login = &spider.Login{URL: l.URL, Fields: l.Fields, Steps: steps, Form: form, Success: success, Statuses: l.Statuses}
	return cmp.Or(formErr, successErr, stepsErr)
}
