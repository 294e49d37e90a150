package dogged

import (
	"cmp"

	"github.com/dogged-crawler/dogged/internal/spider"
)

// Login is a form to sign in through. The session is kept in the store, and the fields never are.
//
// A session has ended when a request is redirected to URL, is answered with 401, or
// gets a page that shows the form, or when a handler returns [ErrLoggedOut].
type Login struct {
	// URL is the page with the form. It may refer to arguments.
	URL string
	// Fields are what a person would fill in. The form's others, hidden ones too, are sent as they are.
	// A value may refer to arguments, and a password must be written as ${env:NAME}.
	Fields map[string]string
	// Form selects the form, if that is not the first with those fields.
	Form string
	// Success selects something on the page that a login ends at. By default that must only not show the form.
	Success string
	// Statuses are further ones, such as 403, that mean that the session has ended.
	Statuses []int
}

func (l *Login) compile(compiled *spider.Spider) error {
	if l == nil {
		return nil
	}
	form, formErr := optionalSelector(l.Form)
	success, successErr := optionalSelector(l.Success)
	compiled.Login = &spider.Login{URL: l.URL, Fields: l.Fields, Form: form, Success: success, Statuses: l.Statuses}
	return cmp.Or(formErr, successErr)
}
