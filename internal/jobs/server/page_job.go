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

// jobBySeq returns the job whose Seq is given as text, or errNotFound.
func (s *server) jobBySeq(seq string) (*job.Job, error) {
	n, _ := strconv.ParseInt(seq, 10, 64) // invalid text gives a number that no job has
	j, err := s.queue.Job(n)
	if j == nil && err == nil {
		err = errNotFound
	}
	return j, err
}

type jobPage struct {
	jobView
	Tail, Log, Items string
}

func (s *server) jobPage(w http.ResponseWriter, r *http.Request) {
	j, err := s.jobBySeq(r.PathValue("seq"))
	if err != nil {
		s.showError(w, r, err)
		return
	}
	urls := s.urlsOf(j)
	page := jobPage{jobView: s.jobViews([]*job.Job{j})[0]}
	if len(j.Starts) > 0 {
		page.Tail = tailOf(s.Files.Log(j))
		page.Log = escapedURL(s.base(r), urls.LogURL)
		page.Items = escapedURL(s.base(r), urls.ItemsURL)
	}
	show(s, w, r, "job", page, nil)
}

// tailOf returns the last lines of a file, or nothing if it cannot be read.
func tailOf(path string) string {
	const maxBytes, maxLines = 16 << 10, 40
	lines := strings.Split(strings.TrimRight(child.LogTail(path, maxBytes), "\n"), "\n")
	return strings.Join(lines[max(0, len(lines)-maxLines):], "\n")
}

func (s *server) cancelJob(c *call) (next, message string, _ error) {
	j, err := s.jobBySeq(c.PathValue("seq"))
	if err != nil {
		return "", "", err
	}
	before, err := s.queue.Cancel(j.ID, j.Project, j.Seq, syscall.SIGINT, true)
	next = fmt.Sprint("/job/", j.Seq)
	switch {
	case len(before) == 0:
		message = "The job had already ended."
	case before[0].State == job.Running:
		message = "The job was asked to stop. Cancel it again to stop it at once."
	default:
		message = "The job was taken out of the queue."
	}
	if c.params.Has("queue") {
		next = "/"
	}
	return next, message, err
}
