package login

import (
	"maps"
	"net/http"
	"strings"
	"testing"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/extract"
)

func TestWhatALoginSends(t *testing.T) {
	const (
		start   = `<form method=post>` + inputs
		entered = "user=me&pw=s3cret"
	)
	for _, c := range []struct {
		page, selector string
		fields         map[string]string
		want           string
	}{
		{page: `<table><form method=post><tr><td>` + inputs + `</td></tr></form></table>`, want: entered},
		{page: `<form id=f method=post></form><input form=f name=user><input form=f name=pw type=password>`, want: entered},
		{page: start + `<button>Log in</button><button name=cancel value=1>`, want: entered},
		{page: start + `<button name=do value=help></button><button name=do value=in></button><input name=a>`,
			fields: map[string]string{"do": "in"}, want: entered + "&do=in&a="},
		{page: start + `<button name=do value=in>`, fields: map[string]string{"do": "other"}, want: entered + "&do=other"},
		{page: start + `<button formaction=//b.test></button><button id=in name=in>`, selector: "#in", want: entered + "&in="},
		{page: `<form method=post><input name=a>` + inputs + `</form><div class=x><form class=x method=post>` + inputs,
			selector: ".x", want: entered},
		{page: start, selector: "form", fields: map[string]string{"js": "1"}, want: entered + "&js=1"},
		{page: start + `<input type=image name=go>`, selector: "form", fields: map[string]string{"go.x": "5", "go.y": "6"},
			want: entered + "&go.x=5&go.y=6"},
	} {
		login, got := newForm(), ""
		maps.Copy(login.Fields, c.fields)
		if c.selector != "" {
			login.Selector = extract.MustCSS(c.selector)
		}
		_, err := login.Do(false, func(r *crawl.Request) (*crawl.Response, error) {
			if r.Method == http.MethodGet {
				return page(r.URL, c.page), nil
			}
			got = string(r.Body)
			return page(r.URL, "welcome"), nil
		})
		if err != nil || got != c.want {
			t.Errorf("%s: sent %q, and got %v", c.page, got, err)
		}
	}
}

func TestALoginCanBeMultipart(t *testing.T) {
	r, err := logIn(`<form method=post enctype=multipart/form-data>`+inputs, "welcome")
	if err != nil || !strings.Contains(string(r.Body), "name=\"pw\"\r\n\r\ns3cret\r\n") {
		t.Errorf("sent %+v, and got %v", r, err)
	}
}

func TestALoginFormInATableEndsTheSession(t *testing.T) {
	if !newForm().ShowsLoginForm(page("https://a.test/x", `<table><form><tr><td>`+inputs)) {
		t.Error("the form was not noticed")
	}
}
