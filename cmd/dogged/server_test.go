//go:build unix

package main

import (
	"archive/zip"
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/tidwall/gjson"

	"github.com/dogged-crawler/dogged/internal/jobs/job"
	"github.com/dogged-crawler/dogged/internal/testkit/testsite"
)

// server is a running `dogged serve`, and a user whose commands go to it.
type server struct {
	user
	*process
	url string
}

func (u user) serve(flags ...string) *server {
	u.Helper()
	u.write("empty.conf", "[scrapyd]\n") // so that the machine's own scrapyd.conf is not read
	p := &process{
		Cmd:    u.command(append([]string{"dogged", "serve", "--listen", "127.0.0.1:0", "--config", "empty.conf"}, flags...)...),
		exited: make(chan struct{}),
	}
	p.Stderr = &p.stderr
	out, err := p.StdoutPipe()
	u.must(cmp.Or(err, p.Start()))
	line, err := bufio.NewReader(out).ReadString('\n')
	go func() {
		_ = p.Wait()
		close(p.exited)
	}()
	u.Cleanup(func() { p.kill() })
	if err != nil {
		u.Fatalf("exit %d\n%s", p.wait(), &p.stderr)
	}
	s := &server{u, p, strings.TrimRight(line, "/\n")}
	s.env = append(slices.Clone(u.env), "DOGGED_SERVER="+s.url)
	return s
}

// send makes a request to the server. The header arguments are pairs of a name and a value.
func (s *server) send(method, path string, form url.Values, header ...string) (*http.Response, string) {
	s.Helper()
	request, err := http.NewRequestWithContext(s.Context(), method, s.url+path, strings.NewReader(form.Encode()))
	s.must(err)
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	for pair := range slices.Chunk(header, 2) {
		request.Header.Set(pair[0], pair[1])
		if pair[0] == "Host" {
			request.Host = pair[1]
		}
	}
	if slices.Contains(s.env, "DOGGED_PASSWORD=s3cret") && request.Header["Authorization"] == nil {
		request.SetBasicAuth("me", "s3cret")
	}
	response, err := http.DefaultTransport.RoundTrip(request)
	s.must(err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	s.must(err)
	return response, string(body)
}

func (s *server) get(path string) string {
	s.Helper()
	_, body := s.send(http.MethodGet, path, nil)
	return body
}

func (s *server) post(endpoint, query string) gjson.Result {
	s.Helper()
	form, err := url.ParseQuery(query)
	s.must(err)
	_, body := s.send(http.MethodPost, "/"+endpoint+".json", form)
	return gjson.Parse(body)
}

func (s *server) jobs(query string) []job.Entry {
	s.Helper()
	var response struct{ Jobs []job.Entry }
	s.must(json.Unmarshal([]byte(s.get("/jobs.json?limit=1000&"+query)), &response))
	return response.Jobs
}

// await polls until a condition holds, because the server publishes no events. The test fails after a minute, or if the
// server exits.
func (s *server) await(what string, condition func() bool) {
	s.Helper()
	for deadline := time.After(time.Minute); !condition(); {
		select {
		case <-time.After(20 * time.Millisecond):
		case <-s.exited:
			s.Fatalf("the server ended before %s:\n%s", what, &s.stderr)
		case <-deadline:
			s.Fatalf("never %s: %+v", what, s.jobs(""))
		}
	}
}

func (s *server) awaitJob(id string, condition func(job.Entry) bool) (j job.Entry) {
	s.Helper()
	s.await("job "+id, func() bool {
		j = s.jobs("job=" + url.QueryEscape(id))[0]
		if hasEnded(j) && !condition(j) {
			s.Fatalf("it has ended: %+v\n%s", j, s.run(0, "dogged", "logs", id))
		}
		return condition(j)
	})
	return j
}

func hasEnded(j job.Entry) bool { return j.Outcome != nil }
func hasPages(j job.Entry) bool { return j.PID != 0 && j.Counts.Items > 0 }

func (s *server) wantOutcome(id, outcome, reason string) job.Entry {
	s.Helper()
	j := s.awaitJob(id, hasEnded)
	if j.State != outcome || !strings.Contains(j.Reason, reason) {
		s.Errorf("job %s is %s (%s), want %s (%s)\n%s", id, j.State, j.Reason, outcome, reason, s.run(0, "dogged", "logs", id))
	}
	return j
}

func (s *server) schedule(args ...string) string {
	s.Helper()
	return strings.TrimSpace(s.run(0, append([]string{"dogged", "schedule"}, args...)...))
}

func (s *server) wantItems(j job.Entry, n int) {
	s.Helper()
	s.write("items.jl", s.get(fmt.Sprintf("/items/%s/%s/%s.jl", j.Project, j.Spider, j.ID)))
	s.wantDistinct("items.jl", "id", n)
	if j.Counts.Items != int64(n) {
		s.Errorf("%+v", j.Counts)
	}
}

func (u user) awaitGone(pid int) {
	u.Helper()
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(5 * time.Millisecond) {
		stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
		if syscall.Kill(pid, 0) != nil || err == nil && bytes.Contains(stat, []byte(") Z ")) {
			return
		}
	}
	u.Fatalf("process %d never ended", pid)
}

// zipOf returns a ZIP archive. Its arguments are pairs of a file's name and its content.
func zipOf(files ...string) string {
	var data strings.Builder
	archive := zip.NewWriter(&data)
	for pair := range slices.Chunk(files, 2) {
		file, _ := archive.Create(pair[0])
		_, _ = io.WriteString(file, pair[1])
	}
	_ = archive.Close()
	return data.String()
}

func (s *server) upload(project, version, content string) (int, gjson.Result) {
	s.Helper()
	response, body := s.send(http.MethodPost, "/addversion.json", url.Values{
		"project": {project}, "version": {version}, "egg": {content},
	})
	return response.StatusCode, gjson.Parse(body)
}

func onePage(site *testsite.Site) string {
	return zipOf("one.yaml",
		"name: one\nargs: {n: ''}\nstart: "+site.URL()+"\noptions: {ignore_robots: true}\npages: {start: }\n")
}
