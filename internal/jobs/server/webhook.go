package server

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/dogged-crawler/dogged/internal/jobs/job"
	"github.com/dogged-crawler/dogged/internal/jobs/queue"
	"github.com/dogged-crawler/dogged/internal/text/rawjson"
)

const (
	webhookTimeout = 10 * time.Second
	// webhookRetry is how long after one try the next is made, by any server.
	webhookRetry = 15 * time.Second
	// maxAlertAge is how long after a job's end its alert is still tried.
	maxAlertAge = 24 * time.Hour
)

// webhook posts the queue's alerts.
type webhook struct {
	url    string
	queue  *queue.Queue
	log    *slog.Logger
	client http.Client
	// isFailing is for logging only the first of a series of failures.
	isFailing bool
}

func newWebhook(c *Config, q *queue.Queue) *webhook {
	// Following a redirect could turn the POST into a GET.
	noRedirects := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	client := http.Client{Timeout: webhookTimeout, CheckRedirect: noRedirects}
	return &webhook{url: c.Webhook, queue: q, log: c.Log, client: client}
}

func (w *webhook) run(done <-chan struct{}) {
	ctx, cancel := context.WithCancel(context.Background())
	go func() {
		<-done
		cancel()
	}()
	for ticks := time.Tick(500 * time.Millisecond); ; {
		if ctx.Err() == nil && w.sendNext(ctx) {
			continue
		}
		select {
		case <-done:
			return
		case <-ticks:
		}
	}
}

// sendNext reports whether it has sent an alert.
func (w *webhook) sendNext(ctx context.Context) bool {
	now := time.Now()
	j, err := w.queue.ClaimAlert(now, now.Add(webhookRetry))
	if j == nil || err != nil { // the launcher reports the store's troubles
		return false
	}
	err = w.post(ctx, j)
	switch {
	case ctx.Err() != nil && err != nil:
		return false
	case err != nil && now.Sub(j.Ended) > maxAlertAge:
		w.log.Error("the webhook has not taken an alert for a day, so it is given up", "job", j.ID, "error", err)
	case err != nil:
		if !w.isFailing {
			w.log.Warn("the webhook did not take an alert; it is tried again for a day", "job", j.ID, "error", err)
		}
		w.isFailing = true
		return false
	}
	w.isFailing = err != nil
	return w.queue.DeleteAlert(j) == nil
}

// chatEscaper escapes what chat services read as markup, since a job's reason may quote a page.
var chatEscaper = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")

func (w *webhook) post(ctx context.Context, j *job.Job) error {
	entry, what := j.Entry(), "failed"
	if j.State == job.Short {
		what = "fell short"
	}
	text := chatEscaper.Replace(fmt.Sprintf("Job %s of %s/%s %s: %s", j.ID, j.Project, j.Spider, what, entry.Reason))
	body, err := rawjson.Marshal(struct {
		Alert int64     `json:"alert"`
		Text  string    `json:"text"`
		Job   job.Entry `json:"job"`
	}{j.EndNumber, text, entry})
	if err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, w.url, bytes.NewReader(body))
	if err != nil {
		return errors.New("its URL is not valid")
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := w.client.Do(request)
	if failed, ok := errors.AsType[*url.Error](err); ok {
		return failed.Err // without the URL, which may be a secret
	}
	_ = response.Body.Close()
	if response.StatusCode/100 != 2 {
		return fmt.Errorf("it answered %s", response.Status)
	}
	return nil
}
