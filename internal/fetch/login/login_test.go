package login

import (
	"net/http"
	"strings"
	"testing"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/weburl"
)

const (
	loginURL = "https://a.test/index.php?do=login"
	inputs   = `<input name=user><input name=pw type=password>`
)

func newForm() *Form {
	return &Form{
		URL: loginURL, Fields: map[string]string{"user": "me", "pw": "s3cret"}, SecretFields: []string{"pw"},
		ExpiredStatuses: []int{http.StatusUnauthorized},
	}
}

func page(url, body string) *crawl.Response {
	return &crawl.Response{
		Request: &crawl.Request{URL: url}, URL: url, Status: http.StatusOK,
		Header: http.Header{"Content-Type": {"text/html"}}, Body: []byte(body),
	}
}

// logIn runs a login against two pages, and returns the request that submitted the form, if any.
func logIn(formPage, nextPage string) (submitted *crawl.Request, err error) {
	_, err = newForm().Do(false, func(r *crawl.Request) (*crawl.Response, error) {
		if r.Method == http.MethodGet {
			return page(r.URL, formPage), nil
		}
		submitted = r
		return page(r.URL, nextPage), nil
	})
	return submitted, err
}

func TestOtherControlsAreSentAsABrowserSendsThem(t *testing.T) {
	for controls, want := range map[string]string{
		`<input type=hidden name=a value="x y">`:                                     "a=x+y&",
		`<input name=a value=1 disabled><input type=reset name=b>`:                   "",
		`<input type=checkbox name=a checked><input type=checkbox name=b>`:           "a=on&",
		`<input type=radio name=a value=1><input type=radio name=a value=2 checked>`: "a=2&",
		`<select name=a><option>x<option>y</select>`:                                 "a=x&",
		`<select name=a><option>x<option value=2 selected>y</select>`:                "a=2&",
		`<textarea name=a>x</textarea>`:                                              "a=x&",
		`<button name=a value=1></button><input type=submit name=b value=2>`:         "a=1&",
	} {
		r, err := logIn(`<form method=post action=/session>`+controls+inputs+`</form>`, "welcome")
		if err != nil {
			t.Errorf("%s: %v", controls, err)
		} else if r.URL != "https://a.test/session" || string(r.Body) != want+"user=me&pw=s3cret" {
			t.Errorf("%s: sent %s to %s", controls, r.Body, r.URL)
		}
	}
}

func TestAnUnsafeOrWrongFormIsNotSubmitted(t *testing.T) {
	for form, want := range map[string]string{
		`<form>` + inputs: "not sent by POST",
		`<form method=post action="https://b.test/">` + inputs:                                "would send the password to b.test:443",
		`<form method=post action="http://a.test/">` + inputs:                                 "would send the password to a.test:80",
		`<form method=post action="javascript:go()">` + inputs:                                "no web URL",
		`<form method=post>` + inputs + `<button formmethod=get>`:                             "not sent by POST",
		`<form method=post>` + inputs + `<button formaction=//b.test>`:                        "would send the password to b.test:443",
		`<base href=//b.test><form method=post action=in>` + inputs:                           "would send the password to b.test:443",
		`<form method=dialog>` + inputs:                                                       "a script must send it",
		`<template><form method=post>` + inputs + `</template>`:                               "no form with those fields",
		`<form id=f method=post><input name=pw></form><input form=f name=user type=password>`: "must come from the environment",
		`<form method=post><input name=usr><input name=pw type=password>`:                     `no field "user"`,
		`<form method=post><input name=again type=password>` + inputs:                         "no form with those fields",
		`<form method=post><input name=user type=password><input name=pw>`:                    "must come from the environment",
	} {
		r, err := logIn(form, "welcome")
		if r != nil || err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: sent %+v, and got %v", form, r, err)
		} else if strings.Contains(err.Error(), "s3cret") || strings.Contains(err.Error(), "do=login") {
			t.Errorf("%s: the error quotes a value or a query: %v", form, err)
		}
	}
}

func TestALoginFailsIfTheFormIsShownAgain(t *testing.T) {
	const form = `<form method=post>` + inputs
	if _, err := logIn(form, form); err == nil || !strings.Contains(err.Error(), "showed the form again") {
		t.Errorf("got %v", err)
	}
}

func TestALoginPageWithNoFormCountsOnlyAfterAnEarlierLogin(t *testing.T) {
	for _, again := range []bool{false, true} {
		_, err := newForm().Do(again, func(r *crawl.Request) (*crawl.Response, error) { return page(r.URL, "Hello, Ada"), nil })
		if (err == nil) != again {
			t.Errorf("again is %v: got %v", again, err)
		}
	}
}

func TestALoginFollowsARefresh(t *testing.T) {
	var last string
	_, err := newForm().Do(false, func(r *crawl.Request) (*crawl.Response, error) {
		switch last = r.URL; {
		case r.Method == http.MethodPost:
			return page(r.URL, `<meta http-equiv=refresh content="0; url=/finish">`), nil
		case r.URL == loginURL:
			return page(r.URL, `<form method=post>`+inputs), nil
		}
		return page(r.URL, "welcome"), nil
	})
	if err != nil || last != "https://a.test/finish" {
		t.Errorf("it ended at %s with %v", last, err)
	}
}

func TestTheLoginPageIsKnownWhateverPageItReturnsTo(t *testing.T) {
	for _, c := range []struct {
		login, url weburl.URL
		want       bool
	}{
		{"https://a.test/admin/login/?next=/admin/", "https://a.test/admin/login/?next=/admin/auth/", true},
		{"https://a.test/login", "https://a.test/login/?return=x", true},
		{"https://a.test/login?lang=de", "https://a.test/login", true},
		{"https://a.test/doku.php?id=start&do=login", "https://a.test/doku.php?id=other&do=login", true},
		{"https://a.test/doku.php?id=start&do=login", "https://a.test/doku.php?id=start", false},
		{"https://a.test/index.php?p=7", "https://a.test/index.php?back=1&p=7", true},
		{"https://a.test/index.php?p=7", "https://a.test/index.php?p=8", false},
		{"https://a.test/login", "https://a.test/login/help", false},
	} {
		if got := (&Form{URL: c.login}).IsLoginURL(c.url); got != c.want {
			t.Errorf("%+v: got %v", c, got)
		}
	}
}

func TestStatusesAndRedirectsThatEndTheSession(t *testing.T) {
	for _, c := range []struct {
		url    string
		status int
		to     weburl.URL
		want   bool
	}{
		{"https://a.test/x", 401, "", true},
		{"https://shop.a.test/x", 401, "", true},
		{"https://b.test/x", 401, "", false},
		{"https://a.test/x", 403, "", false},
		{"https://a.test/x", 302, "https://a.test/index.php?next=x&do=login", true},
		{"https://a.test/x", 302, "https://a.test/index.php?do=list", false},
		{"https://a.test/x", 302, "https://b.test/index.php?do=login", false},
		{loginURL, 302, loginURL + "&lang=en", false},
	} {
		if got := newForm().IsSessionExpired(&crawl.Request{URL: c.url}, c.status, c.to); got != c.want {
			t.Errorf("%+v: got %v", c, got)
		}
	}
}

func TestPagesThatEndTheSession(t *testing.T) {
	for _, c := range []struct {
		url, body string
		want      bool
	}{
		{"https://a.test/x", `<form>` + inputs, true},
		{loginURL, `<form>` + inputs, false},
		{"https://b.test/x", `<form>` + inputs, false},
		{"https://a.test/x", `<form><input name=again type=password>` + inputs, false},
		{"https://a.test/x", `<form><input name=pin type=password>`, false},
		{"https://a.test/x", `How to choose a password`, false},
	} {
		if got := newForm().ShowsLoginForm(page(c.url, c.body)); got != c.want {
			t.Errorf("%+v: got %v", c, got)
		}
	}
}
