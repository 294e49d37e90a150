package report

import (
	"bytes"
	"encoding/xml"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"

	"github.com/dogged-crawler/dogged/internal/linkcheck"
)

func render(t *testing.T, write writer, results ...linkcheck.Result) string {
	t.Helper()
	var out bytes.Buffer
	if err := write.to(&out, &linkcheck.Report{Results: results}); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestCrawledTextStaysText(t *testing.T) {
	const hostile = "`` | \\| <img src=x> [a](b) \x1b[2J\n# @all ]]> `"
	result := linkcheck.Result{Source: hostile, URL: hostile, Verdict: linkcheck.Verdict{Status: linkcheck.Broken, Info: hostile}}
	var out, page bytes.Buffer
	for _, format := range []string{"text", "markdown"} {
		out.Reset()
		err := Write(&out, &linkcheck.Report{Results: []linkcheck.Result{result}}, &linkcheck.Options{Format: format})
		if err != nil || strings.Contains(out.String(), "\x1b") || strings.Contains(out.String(), "\n# @") {
			t.Errorf("%s: %q, %v", format, &out, err)
		}
	}
	err := goldmark.New(goldmark.WithExtensions(extension.GFM)).Convert(out.Bytes(), &page)
	if err != nil || strings.Count(page.String(), "<code>") != 3 || strings.Count(page.String(), "@all ]]&gt; `</code>") != 3 {
		t.Errorf("%s, %v", &page, err)
	}
	var suites junitSuites
	err = xml.Unmarshal([]byte(render(t, writeJUnit, result)), &suites)
	if err != nil || !strings.HasSuffix(suites.Suites[0].Cases[0].Failure.Message, "]]> `") {
		t.Errorf("%+v, %v", suites, err)
	}
	if text := render(t, writeSphinxText, result); strings.Count(text, "\n") != 1 {
		t.Errorf("%q", text)
	}
	if text := render(t, writeGitHub, result); strings.Count(text, "\n") != 2 || strings.Count(text, "::") != 2 {
		t.Errorf("%q", text)
	}
}

func TestReportsForCodeReview(t *testing.T) {
	workDir, _ := os.Getwd()
	t.Setenv("GITHUB_WORKSPACE", filepath.Dir(workDir))
	results := []linkcheck.Result{
		{Source: "a, b.md", Line: 3, URL: "50%[x]", Verdict: linkcheck.Verdict{Status: linkcheck.Broken, Info: "gone"}},
		{Source: "http://a.test/", URL: "u", Verdict: linkcheck.Verdict{Status: linkcheck.Unknown, Info: "shut"}},
		{Source: "a.md", Verdict: linkcheck.Verdict{Status: linkcheck.Working}},
	}
	if got := render(t, writeGitHub, results...); !strings.HasPrefix(got,
		"::error file=report/a%2C b.md,line=3,title=broken link::a, b.md:3: 50%25[x] is broken: gone\n"+
			"::warning title=unknown link::http://a.test/:0: u is unknown: shut\n3 links") {
		t.Error(got)
	}
	got := gjson.Get(render(t, writeSARIF, results...), `runs.0.results.#.[level,message.text,locations.0.physicalLocation.@values]`).Raw
	if got != `[["error","50%\\[x\\] is broken: gone",[{"uri":"report/a,%20b.md"},{"startLine":3}]],`+
		`["warning","u is unknown: shut",[{"uri":"http://a.test/"},{"startLine":1}]]]` {
		t.Error(got)
	}
}

func TestSphinxNamesEachProblemOnce(t *testing.T) {
	at := func(line int, url string, v linkcheck.Verdict) linkcheck.Result {
		return linkcheck.Result{Source: "a.rst", Line: line, URL: url, Target: url, Verdict: v}
	}
	moved := linkcheck.Verdict{Status: linkcheck.Redirected, Code: 302, Info: "to"}
	results := []linkcheck.Result{
		at(1, "moved", moved), at(2, "moved", moved),
		at(0, "slow", linkcheck.Verdict{Status: linkcheck.Unknown, Code: 429, Info: "why", Cause: linkcheck.Unanswered}),
		at(4, "shut", linkcheck.Verdict{Status: linkcheck.Unknown, Code: 403, Cause: linkcheck.Denied}),
	}
	got := render(t, writeSphinxText, results...)
	if got != "a.rst:1: [redirected with Found] moved to to\na.rst:-1: [timeout] slow: why\n" {
		t.Error(got)
	}
	if got := render(t, writeSphinxJSON, results...); strings.Count(got, "\n") != 3 || strings.Count(got, `"code":0`) != 2 {
		t.Error(got)
	}
}

func TestTheCodeIsShownOnce(t *testing.T) {
	for want, v := range map[string]linkcheck.Verdict{
		"404 Not Found":                   {Code: 404, Info: "404 Not Found", InfoHasCode: true},
		"Anchor '200 OK' not found (200)": {Code: 200, Info: "Anchor '200 OK' not found"},
		"(200)":                           {Code: 200},
		"there is no file a.md":           {Info: "there is no file a.md"},
	} {
		if got := explain(v); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
