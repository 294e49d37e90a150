package server

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"time"

	"github.com/dogged-crawler/dogged/internal/jobs/job"
	"github.com/dogged-crawler/dogged/internal/jobs/queue"
)

// sharedOverview reads the queue's counts for health checks, metrics and the dashboard. While the database is down, a read
// blocks until it is back, so concurrent callers share one read and each soon stops waiting.
func (s *server) sharedOverview(ctx context.Context) (*job.Overview, error) {
	ctx, cancel := context.WithTimeout(ctx, 1500*time.Millisecond)
	defer cancel()
	select {
	case result := <-s.overviewReads.DoChan("", func() (any, error) { return s.queue.Overview(queue.OverviewQuery{Pending: 1}) }):
		return result.Val.(*job.Overview), result.Err
	case <-ctx.Done():
		return nil, fmt.Errorf("the store %s does not answer; nothing is lost, and the jobs go on when it is back", s.Store)
	}
}

func (s *server) health(w http.ResponseWriter, r *http.Request) {
	_, err := s.sharedOverview(r.Context())
	if err = cmp.Or(err, s.Files.CheckRoom()); err != nil {
		http.Error(w, err.Error(), http.StatusServiceUnavailable)
		return
	}
	fmt.Fprintln(w, "ok")
}
