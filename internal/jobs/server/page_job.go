package server

import (
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"syscall"

	"github.com/dogged-crawler/dogged/internal/jobs/job"
	"github.com/dogged-crawler/dogged/internal/sys/child"
)

// jobAt returns the job with a number.
func (s *server) jobAt(seq string) (*job.Job, error) {
	n, _ := strconv.ParseInt(seq, 10, 64) // there is no job 0
	j, err := s.queue.Job(n)
	if j == nil && err == nil {
		err = errNotFound
	}
	return j, err
}

type jobPage struct {
	shownJob
	Tail, Log, Items string
}

func (s *server) jobPage(w http.ResponseWriter, r *http.Request) {
	j, err := s.jobAt(r.PathValue("seq"))
	if err != nil {
		s.showError(w, r, err)
		return
	}
	urls := s.urlsOf(j)
	page := jobPage{shownJob: s.shown([]*job.Job{j})[0]}
	if len(j.Starts) > 0 {
		page.Tail = tailOf(s.Files.Log(j))
		page.Log = escapedURL(s.base(r), urls.LogURL)
		page.Items = escapedURL(s.base(r), urls.ItemsURL)
	}
	show(s, w, r, "job", page, nil)
}

// tailOf returns the last lines of a file, or nothing if it cannot be read.
func tailOf(path string) string {
	const mostBytes, mostLines = 16 << 10, 40
	lines := strings.Split(strings.TrimRight(child.LogTail(path, mostBytes), "\n"), "\n")
	return strings.Join(lines[max(0, len(lines)-mostLines):], "\n")
}

func (s *server) cancelJob(c *call) (next, message string, _ error) {
	j, err := s.jobAt(c.PathValue("seq"))
	if err != nil {
		return "", "", err
	}
	were, err := s.queue.Cancel(j.ID, j.Project, j.Seq, syscall.SIGINT, true)
	next = fmt.Sprint("/job/", j.Seq)
	switch {
	case len(were) == 0:
		message = "The job had already ended."
	case were[0].State == job.Running:
		message = "The job was asked to stop. Cancel it again to stop it at once."
	default:
		message = "The job was taken out of the queue."
	}
	if c.params.Has("queue") {
		next = "/"
	}
	return next, message, err
}
