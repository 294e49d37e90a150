package form

import (
	"bytes"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/extract"
)

func formsOf(page string) []*Form {
	return All(extract.New(&crawl.Response{
		URL: "https://a.test/page", Header: http.Header{"Content-Type": {"text/html; charset=utf-8"}}, Body: []byte(page),
	}))
}

func mustSubmit(t testing.TB, f *Form) *crawl.Request {
	t.Helper()
	request, err := f.Submit(f.DefaultButton())
	if err != nil {
		t.Fatal(err)
	}
	return request
}

func TestSetSendsExactlyItsValues(t *testing.T) {
	for _, c := range []struct {
		controls string
		values   []string
		want     string
	}{
		{`<input name=a value=old><input name=b>`, []string{"1"}, "a=1&b="},
		{`<input name=a value=old><input name=b>`, nil, "b="},
		{`<input name=a><input name=b><input name=a>`, []string{"1"}, "a=1&b="},
		{`<input name=a><input name=b><input name=a>`, []string{"1", "2", "2"}, "a=1&b=&a=2&a=2"},
		{`<input name=a disabled><input name=b><input name=a>`, []string{"1"}, "b=&a=1"},
		{`<input name=a disabled><input name=b>`, []string{"1"}, "a=1&b="},
		{`<input name=b>`, []string{"1", "2"}, "b=&a=1&a=2"},
		{`<input type=date name=a>`, []string{"soon"}, "a=soon"},
		{`<input type=checkbox name=a value=1 checked><input type=checkbox name=a value=2>`, []string{"3", "2"}, "a=2&a=3"},
		{`<input type=checkbox name=a value=1><input type=hidden name=a value=0>`, []string{"0"}, "a=0"},
		{`<input type=checkbox name=a value=1><input type=hidden name=a value=0>`, []string{"1"}, "a=1&a=0"},
		{`<button name=a value=old></button>`, []string{"1"}, "a=1"},
	} {
		f := formsOf(post + c.controls)[0]
		f.Set("a", "replaced", "by the next call")
		f.Set("a", c.values...)
		if got := string(mustSubmit(t, f).Body); got != c.want {
			t.Errorf("%s with %q: got %s, want %s", c.controls, c.values, got, c.want)
		}
	}
}

func TestEachFormNamesItsOwnControls(t *testing.T) {
	var got []string
	for _, f := range formsOf(`<input name=a form=f><table><form><tr><td><input name=b><input></td></form>` +
		`<form id=f><td><select name=c></select><button name=c></button></td></form></table><input name=d>`) {
		got = append(got, strings.Join(f.Names(), " "))
	}
	if want := []string{"b", "a c c"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestOnlyEqualMultipartSubmissionsHaveEqualBodies(t *testing.T) {
	submit := func(text string) *crawl.Request {
		f := formsOf(parts)[0]
		f.Set("q", text)
		return mustSubmit(t, f)
	}
	first := submit("tea")
	if !bytes.Equal(first.Body, submit("tea").Body) {
		t.Error("the same form gave two bodies")
	}
	// A value that holds an earlier body must not be able to end its part.
	_, boundary, _ := strings.Cut(submit(string(first.Body)).Header.Get("Content-Type"), "boundary=")
	if bytes.Contains(first.Body, []byte(boundary)) {
		t.Errorf("the value contains the boundary %q", boundary)
	}
}

func TestAnHTTPSPageHidesItsOriginFromHTTP(t *testing.T) {
	for action, want := range map[string]string{"https://b.test/": "https://a.test", "http://a.test/": "null"} {
		if got := mustSubmit(t, formsOf(`<form method=post action=` + action + `>`)[0]).Header.Get("Origin"); got != want {
			t.Errorf("%s: got %q, want %q", action, got, want)
		}
	}
}

func TestFormsThatGiveNoRequest(t *testing.T) {
	for page, want := range map[string]error{
		`<form action="javascript:go()"><button>`:    errAction,
		`<form action="mailto:a@a.test"><button>`:    errAction,
		`<form><button formaction="http://[secret">`: errAction,
		`<form method=DIALOG><button>`:               errDialog,
		`<form><button type=reset>`:                  errButton,
		`<form></form><form><button>`:                errButton,
	} {
		forms := formsOf(page)
		if request, err := forms[0].Submit(forms[len(forms)-1].Controls()[0]); !errors.Is(err, want) {
			t.Errorf("%s: got %+v, %v", page, request, err)
		}
	}
}

// BenchmarkLargePages shows that ten times the page takes about ten times as long.
func BenchmarkLargePages(b *testing.B) {
	for name, repeated := range map[string]string{
		"forms":    `<form><input name=a></form>`,
		"radios":   `<input type=radio name=a checked form=f>`,
		"dirnames": `1<input name=a dirname=b>`,
		"end tags": `</form <input `,
	} {
		for _, count := range []int{10_000, 100_000} {
			page := `<form id=f method=post dir=auto>` + strings.Repeat(repeated, count)
			b.Run(fmt.Sprint(name, "/", count), func(b *testing.B) {
				for b.Loop() {
					for _, f := range formsOf(page) {
						mustSubmit(b, f)
					}
				}
			})
		}
	}
}
