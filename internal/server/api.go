package server

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"syscall"

	"github.com/dogged-crawler/dogged/internal/child"
	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/job"
	"github.com/dogged-crawler/dogged/internal/store"
)

// endpoint is one of the API's, each of which answers in Scrapyd's envelope.
type endpoint struct {
	method string
	answer func(*call) (reply, error)
}

// reply writes the keys of an answer, each after a comma.
type reply func(io.Writer) error

// with returns a reply that has a key more.
func with[T any](before reply, key string, value T) reply {
	return func(w io.Writer) error {
		data, err := crawl.Marshal(value)
		if before != nil {
			err = cmp.Or(err, before(w))
		}
		fmt.Fprintf(w, `,"%s":%s`, key, data)
		return err
	}
}

func (s *server) api(e endpoint) http.HandlerFunc {
	allowed := map[string]string{http.MethodGet: "OPTIONS, HEAD, GET", http.MethodPost: "OPTIONS, HEAD, POST"}[e.method]
	return func(w http.ResponseWriter, r *http.Request) {
		if s.Password != "" { // without credentials, this would let any site's pages read the answers
			w.Header().Set("Access-Control-Allow-Origin", "*")
		}
		if r.Method == http.MethodOptions {
			w.Header().Set("Allow", allowed)
			w.WriteHeader(http.StatusNoContent)
			return
		}
		c, isUpload := &call{Request: r}, r.URL.Path == "/addversion.json" && r.Method == http.MethodPost
		defer c.close()
		var keys reply
		var err error
		switch {
		case r.Method != e.method && (r.Method != http.MethodHead || e.method != http.MethodGet):
			err = job.Refusef("Expected one of %s", allowed)
		case isUpload:
			err = c.read(w, s.shelf.Spool, s.MaxUpload)
		default:
			err = c.read(w, nil, 0)
		}
		if err == nil {
			keys, err = e.answer(c)
		}
		s.send(w, keys, err, isUpload)
	}
}

// send answers a refusal with 200, as Scrapyd's clients expect, unless it is of an upload: deploy scripts look only at the status.
func (s *server) send(w http.ResponseWriter, keys reply, err error, isUpload bool) {
	status, code := "ok", http.StatusOK
	if err != nil {
		tooLarge, _ := errors.AsType[*http.MaxBytesError](err)
		switch status = "error"; {
		case tooLarge != nil && isUpload:
			code, err = http.StatusRequestEntityTooLarge, fmt.Errorf("the upload is larger than %d bytes; start the server with a higher --max-upload", s.MaxUpload)
		case tooLarge != nil:
			err = fmt.Errorf("the parameters take more than %d bytes", mostParams)
		case !errors.As(err, new(job.Refusal)):
			code = http.StatusInternalServerError
			s.Log.Error("a call failed", "error", err)
		case isUpload:
			code = http.StatusBadRequest
		}
		keys = with(nil, "message", err.Error())
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(code)
	out := bufio.NewWriter(w)
	fmt.Fprintf(out, `{"node_name":%s,"status":"%s"`, crawl.AppendString(nil, s.Node), status)
	if keys != nil && keys(out) != nil {
		panic(http.ErrAbortHandler) // so that no client takes part of a list for the whole
	}
	fmt.Fprint(out, "}\n")
	_ = out.Flush() // the client has gone
}

func (s *server) daemonStatus(*call) (reply, error) {
	v, err := s.queue.Overview(store.Outlook{})
	return with(with(with(nil, "pending", v.Total[job.Pending]), "running", v.Total[job.Running]), "finished", v.Total.Finished()), err
}

func (s *server) addVersion(c *call) (reply, error) {
	project, version := c.need("project"), c.need("version")
	if c.upload == nil {
		c.fail("'egg' parameter is required")
	}
	if c.err != nil {
		return nil, c.err
	}
	v, err := s.shelf.Add(c.Context(), project, version, c.upload)
	if err != nil {
		return nil, err
	}
	s.Log.Info("a version was deployed", "project", project, "version", v.Name, "kind", v.Kind)
	return with(with(with(with(nil, "project", project), "version", version), "spiders", len(v.Spiders)), "spider_names", v.SpiderNames()), nil
}

// scrapydState is the state that Scrapyd would give, or empty for a job that it would have forgotten.
// A job is not called running until it has a pid, which a client may pass to kill.
func scrapydState(j *job.Job) string {
	switch {
	case j.State == job.Dropped:
		return ""
	case j.State.Over():
		return "finished"
	case j.State == job.Running && j.PID != 0:
		return "running"
	}
	return "pending"
}

func orNull(text string) *string {
	if text == "" {
		return nil
	}
	return &text
}

// project reads the optional parameter, and fails if there is no such project.
func (s *server) project(c *call) string {
	name := c.params.Get("project")
	if c.params.Has("project") && c.err == nil {
		_, c.err = s.queue.Version(name, "")
	}
	return name
}

func (s *server) status(c *call) (reply, error) {
	id, project := c.need("job"), s.project(c)
	jobs, err := s.queue.Named(id, project)
	rank := map[string]int{"pending": 1, "running": 2, "finished": 3}
	state, outcome := "", ""
	for _, j := range jobs {
		if rank[scrapydState(j)] >= rank[state] {
			state, outcome = scrapydState(j), *cmp.Or(j.Entry().Outcome, new(""))
		}
	}
	return with(with(nil, "currstate", orNull(state)), "outcome", orNull(outcome)), cmp.Or(c.err, err)
}

func parseSignal(text string) (syscall.Signal, error) {
	if n, err := strconv.ParseUint(text, 10, 6); err == nil && n > 0 {
		return syscall.Signal(n), nil
	}
	if signal := child.SignalNamed(text); signal != 0 {
		return signal, nil
	}
	return 0, errors.New("want INT, TERM, KILL, another signal's name, or its number")
}

func (s *server) cancel(c *call) (reply, error) {
	project, id, signal := c.need("project"), c.need("job"), cmp.Or(optional(c, "signal", parseSignal), syscall.SIGINT)
	if c.err != nil {
		return nil, c.err
	}
	var were []job.Job
	var err error
	if project != "" {
		were, err = s.queue.Cancel(id, project, 0, signal, child.Ends(signal))
	}
	if s.launcher.Wake(); len(were) == 0 && err == nil { // a job that runs can be cancelled even when its project is gone
		_, err = s.queue.Version(project, "")
	}
	state := ""
	for _, j := range were {
		state = max(state, j.State.String()) // running goes before pending
	}
	return with(nil, "prevstate", orNull(state)), err
}

func (s *server) listProjects(*call) (reply, error) {
	latest, err := s.queue.Projects()
	names := []string{}
	for _, v := range latest {
		names = append(names, v.Project)
	}
	return with(nil, "projects", names), err
}

func (s *server) listVersions(c *call) (reply, error) {
	names, err := s.queue.Versions(c.need("project"))
	return with(nil, "versions", names), cmp.Or(c.err, err)
}

func (s *server) listSpiders(c *call) (reply, error) {
	v, err := s.queue.Version(c.need("project"), c.params.Get("_version"))
	if err = cmp.Or(c.err, err); err != nil {
		return nil, err
	}
	return with(nil, "spiders", v.SpiderNames()), nil
}

func (s *server) delVersion(c *call) (reply, error) {
	project, version := c.need("project"), c.need("version")
	if version == "" { // which to the store would mean all
		c.fail("version '' not found")
	}
	return nil, s.remove(c, project, version)
}

func (s *server) delProject(c *call) (reply, error) { return nil, s.remove(c, c.need("project"), "") }

func (s *server) remove(c *call, project, version string) error {
	if c.err != nil {
		return c.err
	}
	defer s.shelf.Tidy()
	return s.queue.DeleteVersion(project, version)
}
