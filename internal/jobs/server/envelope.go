package server

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"net/http"

	"github.com/dogged-crawler/dogged/internal/jobs/job"
	"github.com/dogged-crawler/dogged/internal/jobs/params"
	"github.com/dogged-crawler/dogged/internal/text/rawjson"
)

// api is Scrapyd's JSON API, with dogged's additions.
type api struct{ *server }

// endpoint is one route of the JSON API. Its response is sent in Scrapyd's envelope, with "node_name" and "status".
type endpoint struct {
	method string
	handle func(*params.Call) (response, error)
}

// response is the members that follow the envelope's own, in order. Each function writes a comma and then its member.
type response []func(io.Writer) error

func member[T any](key string, value T) func(io.Writer) error {
	return func(w io.Writer) error {
		data, err := rawjson.Marshal(value)
		fmt.Fprintf(w, `,"%s":%s`, key, data)
		return err
	}
}

func (s *api) serve(e endpoint) http.HandlerFunc {
	allowed := map[string]string{http.MethodGet: "OPTIONS, HEAD, GET", http.MethodPost: "OPTIONS, HEAD, POST"}[e.method]
	return func(w http.ResponseWriter, r *http.Request) {
		if s.Password != "" { // without credentials, this would let any site's pages read the responses
			w.Header().Set("Access-Control-Allow-Origin", "*")
		}
		if r.Method == http.MethodOptions {
			w.Header().Set("Allow", allowed)
			w.WriteHeader(http.StatusNoContent)
			return
		}
		c, isUpload := &params.Call{Request: r}, r.URL.Path == "/addversion.json" && r.Method == http.MethodPost
		defer c.Close()
		var members response
		var err error
		switch {
		case r.Method != e.method && (r.Method != http.MethodHead || e.method != http.MethodGet):
			err = job.InputErrorf("Expected one of %s", allowed)
		case isUpload:
			err = c.Read(w, s.projects.NewUploadFile, s.MaxUpload)
		default:
			err = c.Read(w, nil, 0)
		}
		if err == nil {
			members, err = e.handle(c)
		}
		s.send(w, members, err, isUpload)
	}
}

// send writes a response or an error in the envelope. An input error gets status 200, as Scrapyd's clients
// expect. A rejected upload is the exception, because deploy scripts look only at the HTTP status.
func (s *api) send(w http.ResponseWriter, members response, err error, isUpload bool) {
	status, code := "ok", http.StatusOK
	if err != nil {
		tooLarge, _ := errors.AsType[*http.MaxBytesError](err)
		status = "error"
		switch {
		case tooLarge != nil && isUpload:
			code = http.StatusRequestEntityTooLarge
			err = fmt.Errorf("the upload is larger than %d bytes; start the server with a higher --max-upload", s.MaxUpload)
		case tooLarge != nil:
			err = fmt.Errorf("the parameters take more than %d bytes", params.MaxBytes)
		case !errors.As(err, new(job.InputError)):
			code = http.StatusInternalServerError
			s.Log.Error("a call failed", "error", err)
		case isUpload:
			code = http.StatusBadRequest
		}
		members = response{member("message", err.Error())}
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(code)
	out := bufio.NewWriter(w)
	fmt.Fprintf(out, `{"node_name":%s,"status":"%s"`, rawjson.AppendString(nil, s.Node), status)
	for _, write := range members {
		if write(out) != nil {
			panic(http.ErrAbortHandler) // so that no client mistakes a truncated list for a complete one
		}
	}
	fmt.Fprint(out, "}\n")
	_ = out.Flush() // an error means that the client has gone
}
