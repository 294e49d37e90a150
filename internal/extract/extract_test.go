package extract

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/weburl"
)

func response(contentType, body string) *crawl.Response {
	return &crawl.Response{URL: "http://a.test/docs/a", Header: http.Header{"Content-Type": {contentType}}, Body: []byte(body)}
}

func texts(t *testing.T, d *Document, selector string) (all []string) {
	t.Helper()
	s, err := Compile(selector)
	if err != nil {
		t.Fatal(err)
	}
	root, err := d.Root(), d.Err()
	if err != nil {
		t.Fatal(err)
	}
	for _, n := range s.All(root) {
		all = append(all, n.Text())
	}
	return all
}

func TestCharsets(t *testing.T) {
	for _, c := range []struct{ name, contentType, body, want string }{
		{"BOM beats header", "text/html; charset=windows-1251", "\uFEFF<p>é", "é"},
		{"header beats meta", `text/html;charset="windows-1251"`, "<meta charset=utf-8><p>\xC4", "Д"},
		{"meta", "text/html", "<meta charset=shift_jis><p>\x93\xFA\x96\x7B", "日本"},
		{"Latin-1 is windows-1252", "text/html; charset=ISO-8859-1", "<p>\x93\x80\x35\x94", "“€5”"},
		{"late accent", "text/html", strings.Repeat(" ", 2000) + "<p>é", "é"},
		{"undeclared and not UTF-8", "text/html", "<p>\xE9", "é"},
		{"unknown label", "text/html; charset=none", "<p>é", "é"},
		{"UTF-16", "text/html", "\xFF\xFE<\x00p\x00>\x00\xE9\x00", "é"},
		{"XML", "application/xhtml+xml", "<?xml version='1.0' encoding='koi8-r'?><p>\xC4", "д"},
		{"bad UTF-8", "text/html; charset=utf-8", "<p>a\xFF", "a\uFFFD"},
	} {
		if got := texts(t, New(response(c.contentType, c.body)), "p"); !slices.Equal(got, []string{c.want}) {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}

func TestSelectors(t *testing.T) {
	d := New(response("text/html", `<ul><li class=a> One <b>t</b>wo<br>three<script>x()</script></li>
		<li><a href=" /b ">B</a></li></ul><noscript><i>plain</i></noscript>`))
	for selector, want := range map[string][]string{
		"li.a":              {"One two three"},
		"ul":                {"One two three B"},
		"script, i":         {"x()", "plain"},
		"//li[2]/a/@href":   {"/b"},
		"//b/text()":        {"t"},
		"xpath:count(//li)": {"2"},
		"table":             nil,
	} {
		if got := texts(t, d, selector); !slices.Equal(got, want) {
			t.Errorf("%s: got %q, want %q", selector, got, want)
		}
	}
}

func TestBase(t *testing.T) {
	for body, want := range map[string]weburl.URL{
		`<!-- <base href="/x/"> -->`:                              "http://a.test/docs/b",
		`<base target=_top><BASE href="/x/"><base href="/y/">`:    "http://a.test/x/b",
		`<script>"<base href='/x/'>"</script><base href="../z/">`: "http://a.test/z/b",
		`<base href="http://[oops/">`:                             "http://a.test/docs/b",
	} {
		if got, err := New(response("text/html", body)).Resolve("b#c"); got != want {
			t.Errorf("%s: got %q, %v; want %q", body, got, err, want)
		}
	}
}

func TestRefresh(t *testing.T) {
	for body, want := range map[string]weburl.URL{
		`<base href="/v2/"><meta content="0; url=next" http-equiv="refresh">`: "http://a.test/v2/next",
		`<META HTTP-EQUIV=REFRESH CONTENT="2.5,URL = '/x?a=1&amp;b'">`:        "http://a.test/x?a=1&b",
		`<meta http-equiv=refresh content="5">`:                               "",
		`<meta http-equiv=refresh content="0; url=a">`:                        "",
		`<meta http-equiv=refresh content="900; url=/logout">`:                "",
		`<noscript><meta http-equiv=refresh content="0; url=/x"></noscript>`:  "",
		`<!-- <meta http-equiv=refresh content="0; url=/x"> -->`:              "",
	} {
		if got, ok := Refresh(response("text/html", body)); ok != (want != "") || ok && got != want {
			t.Errorf("%s: got %q, %v; want %q", body, got, ok, want)
		}
	}
}

func TestDeepNestingIsAnError(t *testing.T) {
	d := New(response("text/html", strings.Repeat("<div>", 100_000)))
	d.Root().Text()
	if d.Err() == nil {
		t.Error("100,000 nested elements were parsed")
	}
}
