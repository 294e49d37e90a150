package feed

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"time"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/fetch"
)

// webhook posts batches. It cannot ask the receiver what has arrived, so it may post a batch twice, with the same
// idempotency key and the same body.
type webhook struct {
	*base
	client http.Client
	bearer string
}

func (w *webhook) open() error {
	w.client = http.Client{
		Transport: &http.Transport{Proxy: http.ProxyFromEnvironment, ForceAttemptHTTP2: true, IdleConnTimeout: time.Minute},
		Timeout:   30 * time.Second,
		// Following a redirect could turn the POST into a GET, whose 200 would be mistaken for a delivery.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	w.bearer = os.Getenv(w.spec.tokenEnv)
	if w.spec.tokenEnv != "" && w.bearer == "" {
		return crawl.Usagef("feed %s: the environment variable that token_env names is not set; set it", w.spec)
	}
	return nil
}

func (w *webhook) release()                                              { w.client.CloseIdleConnections() }
func (*webhook) publish(string) error                                    { return nil }
func (*webhook) inspect(string, int64, ...digest) (documentState, error) { return documentAbsent, nil }

func (w *webhook) stage(_ string, _ int64, write func(io.Writer) error) error {
	return w.spool(write, func(body *io.SectionReader) error {
		err := w.post(body)
		if failed, ok := errors.AsType[*url.Error](err); ok {
			err = failed.Err // a url.Error quotes the URL, which may be a secret
		}
		return transient(err)
	})
}

func (w *webhook) post(body *io.SectionReader) error {
	request, err := http.NewRequest(http.MethodPost, w.spec.target, body)
	if err != nil {
		return err
	}
	request.ContentLength = body.Size()
	request.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(io.NewSectionReader(body, 0, body.Size())), nil }
	request.Header.Set("User-Agent", "dogged")
	request.Header.Set("Content-Type", w.contentType())
	request.Header.Set("Idempotency-Key", fmt.Sprint(w.Token, "-", w.Batch+1))
	if w.bearer != "" {
		request.Header.Set("Authorization", "Bearer "+w.bearer)
	}
	response, err := w.client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	_, _ = io.CopyN(io.Discard, response.Body, 64<<10) // drain the body, so that the connection can be reused
	if response.StatusCode == http.StatusRequestEntityTooLarge {
		return errors.New("it answered 413, too large; add a smaller #batch_items or #batch_size")
	}
	if response.StatusCode/100 != 2 {
		return fmt.Errorf("it answered %s", fetch.StatusText(response.StatusCode))
	}
	return nil
}
