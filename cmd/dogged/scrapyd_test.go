//go:build unix

package main

import (
	"archive/zip"
	"bytes"
	"cmp"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/dogged-crawler/dogged/internal/testkit/testsite"
)

func TestScrapydsEndpoints(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	s := u.serve("--slots", "0", "--node", "n")
	egg := onePage(u.site(testsite.Config{}))
	for _, version := range []string{"1.10", "1.9"} {
		_, reply := s.upload("p", version, egg)
		s.wantText(reply.Raw, `{"node_name":"n","status":"ok","project":"p","version":"`+version+`","spiders":1,`)
	}
	for _, step := range [][2]string{
		{"GET listprojects.json", `"projects":["p"]`},
		{"GET listversions.json?project=p", `"versions":["1_9","1_10"]`},
		{"GET listversions.json?project=q", `"versions":[]`},
		{"GET listspiders.json?project=p&_version=1.9", `"spiders":["one"]`},
		{"GET listspiders.json?project=p&_version=3", `"status":"error","message":"version '3' not found"`},
		{"GET listspiders.json", `'project' parameter is required`},
		{"GET listjobs.json?project=q", `project 'q' not found`},
		{"GET listjobs.json", `"pending":[],"running":[],"finished":[]`},
		{"GET schedule.json?project=p&spider=one", `"status":"error"`},
		{"POST schedule.json?project=p&spider=two", `spider 'two' not found`},
		{"POST schedule.json?project=p&spider=one&priority=nan", `priority is invalid`},
		{"POST schedule.json?project=p&spider=one&m=1", `no argument 'm'`},
		{"POST schedule.json?project=p&spider=one&n=%00", `not UTF-8 text`},
		{"POST schedule.json?project=p&spider=one&n=" + strings.Repeat("x", 70_000), `more than 65536 bytes`},
		{"POST schedule.json?project=p&spider=one&setting=store%3D/", `no setting 'store'`},
		{"POST schedule.json?project=p&spider=one&setting=delay%3Dsoon", `want a duration`},
		{
			"POST schedule.json?project=p&spider=one&jobid=j&n=a;b&n=c&setting=DOWNLOAD_DELAY=1&setting=DOWNLOAD_DELAY=2&setting=proxy=http://a:s3cret@b",
			`"jobid":"j"`,
		},
		{"GET listjobs.json?project=p", `"id":"j","project":"p","spider":"one","version":null,`},
		{"GET listjobs.json", `"args":{"n":"a;b"},"settings":{"DOWNLOAD_DELAY":"2","proxy":"http://a:***@b"}`},
		{"GET daemonstatus.json", `"pending":1,"running":0,"finished":0`},
		{"GET status.json?job=j", `"currstate":"pending"`},
		{"POST cancel.json?project=p&job=j&signal=LOUD", `signal is invalid`},
		{"POST cancel.json?project=p&job=j", `"prevstate":"pending"`},
		{"POST cancel.json?project=p&job=j", `"prevstate":null`},
		{"GET status.json?job=j", `"currstate":null`},
		{"POST delversion.json?project=p&version=", `version '' not found`},
		{"POST delversion.json?project=p&version=1.10", `"status":"ok"}`},
		{"POST delversion.json?project=p&version=1_9", `"status":"ok"}`},
		{"POST delproject.json?project=p", `project 'p' not found`},
	} {
		method, path, _ := strings.Cut(step[0], " ")
		response, body := s.send(method, "/"+path, nil)
		if response.StatusCode != http.StatusOK || response.Header.Get("Content-Type") != "application/json" ||
			!strings.Contains(body, step[1]) || !gjson.Valid(body) {
			t.Errorf("%.100s: %s %s", step[0], response.Status, body)
		}
	}
	for request, want := range map[string]int{
		"OPTIONS /schedule.json": 204, "HEAD /daemonstatus.json": 200, "GET /": 200, "GET /health": 200,
		"GET /jobs/": 404, "GET //jobs": 404, "GET /logs": 302, "GET /logs/../jobs.db": 404,
		"GET /logs/%2e%2e/jobs.db": 404, "GET /crawl/..%2Fx": 404,
	} {
		method, path, _ := strings.Cut(request, " ")
		if response, _ := s.send(method, path, nil); response.StatusCode != want {
			t.Errorf("%s: %s", request, response.Status)
		}
	}
	s.wantText(s.get("/metrics"), `dogged_jobs{project="p",state="dropped"} 1`)
}

func TestThePagesThatScrapydWebReads(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	s := u.serve()
	s.upload("p", "1", onePage(u.site(testsite.Config{})))
	for _, id := range []string{"a b#1", "../../<up>"} {
		s.post("schedule", "project=p&spider=one&jobid="+url.QueryEscape(id))
		s.wantOutcome(id, "succeeded", "")
	}
	const when = `\d{4}-\d\d-\d\d \d\d:\d\d`
	for path, pattern := range map[string]string{
		"/jobs": `(?s)<h1>Jobs</h1>.*<tr><td>p</td><td>one</td><td>a b#1</td><td></td><td>` + when +
			`:\d\d</td><td>0:00:\d\d</td><td>` + when + `:\d\d</td><td><a href="/logs/p/one/a%20b%231.log">`,
		"/logs/p/":     `(?s)Directory listing for /logs/.*<tr class="odd">\n +<td><a href="one/">one/</a></td>\n +<td></td>\n +<td>` + when + `</td>\n +<td>\[Directory\]</td>\n +<td></td>\n</tr>`,
		"/logs/p/one/": `<a href="_\._\.\.__up_~\w+\.log">.*\n +<td>\d+B</td>`,
		"/listjobs.json": `"start_time":"` + when +
			`:\d\d\.\d{6}","end_time":"[^"]+","log_url":"/logs/p/one/a b#1.log","items_url":"/items/p/one/a b#1.jl"`,
	} {
		page := s.get(path)
		if !regexp.MustCompile(pattern).MatchString(page) || strings.Contains(page, "<up>") && !gjson.Valid(page) {
			t.Errorf("%s:\n%s", path, page)
		}
	}
	response, log := s.send(http.MethodGet, "/logs/p/one/a%20b%231.log", nil, "Range", "bytes=-100000")
	s.wantText(response.Status+response.Header.Get("Content-Type")+log, "206", "text/plain", "Starting crawl")
	_, page := s.send(http.MethodGet, "/jobs", nil, "X-Forwarded-Prefix", "/under")
	s.wantText(page, `href="/under/logs/p/one/`)
}

func TestABrokenUploadChangesNothing(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	s := u.serve("--max-upload", "100kB", "--python", "/absent/python")
	good := onePage(u.site(testsite.Config{}))
	s.upload("p", "1", good)
	var bomb bytes.Buffer
	archive := zip.NewWriter(&bomb)
	_, err := archive.CreateRaw(&zip.FileHeader{Name: "a.yaml", UncompressedSize64: 1 << 40})
	u.must(cmp.Or(err, archive.Close()))
	for want, content := range map[string]string{
		"400 egg is not a ZIP file":          "#!/bin/sh",
		"400 the upload has no spider":       zipOf("README", ""),
		`400 s/a.yaml:2:1: unknown key "str`: zipOf("s/a.yaml", "name: a\nstrat: x"),
		"outside its folder":                 zipOf("../a.yaml", ""),
		"400 the archive unpacks to more":    bomb.String(),
		"--python PATH":                      zipOf("EGG-INFO/entry_points.txt", "[scrapy]\nsettings = a"),
		"413 the upload is larger":           strings.Repeat("x", 200_000),
	} {
		code, reply := s.upload("p", "1", content)
		s.wantText(fmt.Sprint(code, " ", reply.Get("message")), want)
	}
	if code, _ := s.upload("../p", "1", good); code != http.StatusBadRequest {
		t.Errorf("a project's name with a slash: %d", code)
	}
	s.wantText(s.run(2, "dogged", "deploy", bin+"/killer"), "--max-upload")
	s.wantText(s.get("/listprojects.json"), `["p"]`)
	s.wantOutcome(s.schedule("p", "one"), "succeeded", "")
}
