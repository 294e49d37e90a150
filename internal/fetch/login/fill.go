package login

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/extract"
	"github.com/dogged-crawler/dogged/internal/fetch"
	"github.com/dogged-crawler/dogged/internal/weburl"
)

// fill returns the request that a browser would send for the form, with f.Fields typed into it.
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
		return nil, fmt.Errorf("the form would send the password to %s; if that is right, give a login url on that host",
			to.Host())
	}
	values, pressed := url.Values{}, false
	for _, control := range controls.All(form) {
		name, _ := control.Attr("name")
		kind, value, sent := defaultValue(control)
		if _, given := f.Fields[name]; given && kind == "password" && !slices.Contains(f.SecretFields, name) {
			return nil, crawl.Usagef("the field %s is a password, which must come from the environment; write ${env:NAME}", name)
		}
		if sent && (kind != "submit" || !pressed) { // pressing Enter submits with the first button only
			values.Add(name, value)
			pressed = pressed || kind == "submit"
		}
	}
	for name, value := range f.Fields {
		values.Set(name, value)
	}
	return &crawl.Request{
		URL: string(to), Method: http.MethodPost, Body: []byte(values.Encode()), Referrer: page.URL, Private: page.Private,
		Header: http.Header{"Content-Type": {fetch.FormType}, "Origin": {weburl.URL(page.URL).Origin()}},
	}, nil
}

// defaultValue returns a control's type, its value if the user does not touch it, and whether a browser would submit it.
func defaultValue(control extract.Node) (kind, value string, sent bool) {
	kind, _ = control.Attr("type")
	kind = strings.ToLower(kind)
	value, hasValue := control.Attr("value")
	_, disabled := control.Attr("disabled")
	switch tag := control.Tag(); {
	case tag == "textarea":
		value = control.Text()
	case tag == "select":
		option, ok := selectedOptions.First(control)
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
