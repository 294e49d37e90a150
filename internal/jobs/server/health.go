package server

import (
	"context"
	"fmt"
	"net/http"
	"time"

	"github.com/dogged-crawler/dogged/internal/jobs/job"
	"github.com/dogged-crawler/dogged/internal/jobs/queue"
)

// sharedOverview reads the queue's counts for health checks and metrics. While the database is down, a read
// blocks until it is back, so concurrent callers share one read and each stops waiting after three seconds.
func (s *server) sharedOverview(ctx context.Context) (*job.Overview, error) {
	ctx, cancel := context.WithTimeout(ctx, 3*time.Second)
	defer cancel()
	select {
	case result := <-s.overviewReads.DoChan("", func() (any, error) { return s.queue.Overview(queue.OverviewQuery{Pending: 1}) }):
		return result.Val.(*job.Overview), result.Err
	case <-ctx.Done():
		return nil, fmt.Errorf("the store does not answer: %w", ctx.Err())
	}
}

func (s *server) health(w http.ResponseWriter, r *http.Request) {
	if _, err := s.sharedOverview(r.Context()); err != nil {
		http.Error(w, err.Error(), http.StatusServiceUnavailable)
		return
	}
	fmt.Fprintln(w, "ok")
}
