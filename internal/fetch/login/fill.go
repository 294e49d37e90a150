package login

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/fetch"
	"github.com/dogged-crawler/dogged/internal/fetch/form"
	"github.com/dogged-crawler/dogged/internal/weburl"
)

// fill returns the request that a browser would send for the form, with f.Fields typed into it, provided that the request is
// safe for a password. If button is nil, a button whose name and value are among f.Fields is pressed, or else the default one.
func (f *Form) fill(loginForm *form.Form, button *form.Control) (*crawl.Request, error) {
	for _, control := range loginForm.Controls() {
		value, given := f.Fields[control.Name]
		switch {
		case given && control.Type == "password" && !slices.Contains(f.SecretFields, control.Name):
			return nil, crawl.Usagef("the field %s is a password, which must come from the environment; write ${env:NAME}",
				control.Name)
		case given && button == nil && control.Type == "submit" && control.Value == value:
			button = control
		}
	}
	for _, name := range slices.Sorted(maps.Keys(f.Fields)) {
		value := f.Fields[name]
		sentByButton := button != nil && button.Type == "submit" && button.Name == name && button.Value == value
		if !sentByButton {
			loginForm.Set(name, value)
		}
	}
	request, err := loginForm.Submit(cmp.Or(button, loginForm.DefaultButton()))
	if err != nil {
		return nil, fmt.Errorf("%w; get a cookie or a token, and give that as a header", err)
	}
	// The request is checked, and not the form, because a button can change the method and the action.
	switch host := weburl.URL(request.URL).Host(); {
	case request.Method != http.MethodPost:
		return nil, errors.New("the form is not sent by POST, and would put the password in a URL")
	case !fetch.Trusts(f.URL.Host(), host):
		return nil, fmt.Errorf("the form would send the password to %s; if that is right, give a login url on that host", host)
	}
	return request, nil
}
