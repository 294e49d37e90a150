package spiderfile

import (
	"fmt"
	"net/http"
	"os"
	"reflect"
	"regexp"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/options"
	"github.com/dogged-crawler/dogged/internal/spider"
)

const preamble = "name: s\nstart: http://a.test/\n"

// describeYield returns, as text, the links and items that a spider makes of a page, or the error.
func describeYield(t *testing.T, source, label, body string) string {
	t.Helper()
	s, err := parse("s.yaml", []byte(source))
	if err != nil {
		t.Fatal(err)
	}
	yield, err := s.Handler(spider.Env{MaxData: 1000})(t.Context(), &crawl.Response{
		Request: &crawl.Request{Label: label}, URL: "http://a.test/",
		Header: http.Header{"Content-Type": {"text/html"}}, Body: []byte(body),
	})
	if err != nil {
		return err.Error()
	}
	var lines []string
	for _, link := range yield.Links {
		lines = append(lines, fmt.Sprintln(link.URL, link.Label, link.Priority))
	}
	for _, item := range yield.Items {
		lines = append(lines, fmt.Sprintln(item.Type, item.Key, string(item.Fields)))
	}
	return strings.Join(lines, "")
}

func TestRules(t *testing.T) {
	const source = preamble + `
pages:
  start:
    follow:
      - a.next
      - {xpath: "//li/@data-url", as: other, priority: 2}
      - {css: li, attr: data-more}
    items:
      - type: row
        css: li
        key: [b, a]
        fields: &common
          b: {attr: id}
          a: ./i
          missing: table
      - type: page
        fields: {<<: *common, b: title, a: {xpath: "count(//li)"}}
  other:
`
	got := describeYield(t, source, "start",
		`<title>T</title><a class=next href=2>x</a><li id="1|" data-url=/u data-more=/m><i>"q" <b>&lt;</b></i>`)
	want := `http://a.test/2 start 0
http://a.test/u other 2
http://a.test/m start 0
row 1\||"q" < {"b":"1|","a":"\"q\" <","missing":null}
page  {"missing":null,"b":"T","a":"1"}
`
	if got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
	if got := describeYield(t, source, "start", `<li id=1>`); got != `row item 1 of 1: the required field "a" has no value` {
		t.Errorf("a missing key: %s", got)
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	example, err := os.ReadFile("../../../examples/suppliers.yaml")
	if err != nil {
		t.Fatal(err)
	}
	plain := strings.Replace(string(example), "phone:", "téléphone:", 1)
	crlf := strings.ReplaceAll(plain, "\n", "\r\n")
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(crlf)
	ansi, _ := charmap.Windows1252.NewEncoder().String(crlf)
	for name, source := range map[string]string{
		"plain": plain, "BOM and CRLF": "\uFEFF" + crlf, "UTF-16": utf16, "Windows-1252": ansi,
		"no-break spaces": strings.NewReplacer("  ", "\u00a0\u00a0", "name: ", "name:\u00a0").
			Replace(regexp.MustCompile(" #.*").ReplaceAllString(plain, "")),
		"CR": strings.ReplaceAll(plain, "\n", "\r"), "markers": "%YAML 1.2\n---\n" + plain + "...\n",
	} {
		got := describeYield(t, source, "detail", `<article class=supplier data-id=S1><h1> A  b </h1><p class=phone>5`)
		if want := `supplier S1 {"id":"S1","name":"A b","téléphone":"5"}` + "\n"; got != want {
			t.Errorf("%s: got %s", name, got)
		}
	}
}

func TestOptions(t *testing.T) {
	s, err := parse("s.yaml", []byte(preamble+`version: 1.10
pages: {start: }
options:
  delay: 0.5
  retries: 0
  max_body: 2 MiB
  ignore_robots: yes
  output: out.csv
  hosts: {"*.a.test": {per_host: 4, delay: 0, headers: {X-A: b}}}
`))
	if err != nil {
		t.Fatal(err)
	}
	want := options.Options{
		Delay: 500 * time.Millisecond, Retries: options.Zero, MaxBody: 2 << 20, IgnoreRobots: true, Output: []string{"out.csv"},
		Hosts: map[string]options.Host{
			"*.a.test": {PerHost: 4, Delay: options.Zero, Headers: map[string]string{"X-A": "b"}},
		},
	}
	if !reflect.DeepEqual(s.Options, want) || s.Version != "1.10" {
		t.Errorf("got version %s, %+v", s.Version, s.Options)
	}
}

func TestErrors(t *testing.T) {
	const pages = "pages:\n  start:\n"
	for source, want := range map[string]string{
		preamble + pages + "    folow: a":                                    `5:5: unknown key "folow"; did you mean "follow"?`,
		preamble + pages + "    follow:\n      - css: 'a[href'":              `6:14: bad CSS selector "a[href"`,
		preamble + pages + "    follow: a::before":                           `::before is not supported`,
		preamble + pages + "    follow: {css: //a}":                          `goes under xpath`,
		preamble + pages + "    follow: {xpath: '//a['}":                     `5:21: bad XPath`,
		preamble + pages + "    follow: {css: a, xpath: //a}":                `give one of`,
		preamble + pages + "    follow: {as: start}":                         `add css, xpath`,
		preamble + pages + "    follow: {css: a, as: detial}\n  detail:":     `5:26: no page is labelled "detial"; did you mean "detail"?`,
		preamble + pages + "    follow:\n      - css: #main a":               `if it starts with #, put it in quotes`,
		preamble + pages + "    follow: [href]\n    follow: a":               `6:5: mapping key "follow" already defined`,
		preamble + pages + "    items: {type: t, key: idd, fields: {id: b}}": `did you mean "id"?`,
		preamble + pages + "    items: {type: t, fields: {_url: b}}":         `another name`,
		preamble + pages + "    items: {fields: {a: b}}":                     `the key "type" is missing`,
		preamble + pages + "\tfollow: a":                                     `indent with spaces`,
		preamble + "pages: {home: }":                                         `no page is labelled "start"`,
		preamble + pages + "scope:\n  hosts:\n    - *.a.test":                `put it in quotes`,
		preamble + pages + "scope: {hosts: 'http://a.test'}":                 `no scheme or path`,
		preamble + pages + "scope: {exclude: logout}":                        `write "*logout*"`,
		preamble + pages + "options: {delay: soon}":                          `5:18: delay: want a duration`,
		preamble + pages + "options: {per-host: 1}":                          `did you mean "per_host"?`,
		preamble + pages + "---\nname: two":                                  `a second document`,
		"name: ../s\nstart: a.test\n" + pages:                                "1:7: \"../s\" cannot be a name",
		"name: s\nstart: a.test\n" + pages:                                   `2:8: bad start URL`,
		"name: s\nargs: {url: x}\nstart: ${ulr}\n" + pages:                   `did you mean "url"?`,
		"name: s\nstart: http://a.test/?k=${env:K}\n" + pages:                `would be stored`,
		"# nothing\n":                           `the file is empty`,
		"- a\n- b":                              "name: value",
		"name: " + strings.Repeat("[", 100_000): `nested too deeply`,
		preamble + pages + "scope: &a {<<: [*a, *a]}":                              `s.yaml:`,
		preamble + pages + "options: {headers: {X-A: \"s3cret\\nX-Injected: 1\"}}": `a line break`,
	} {
		_, err := parse("s.yaml", []byte(source))
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "s3cret") {
			t.Errorf("%.200s\ngot  %v\nwant %s", source, err, want)
		}
	}
}
