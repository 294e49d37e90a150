package fetch

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/dogged-crawler/dogged/internal/crawl"
)

// discard reads a short body that nobody wants, if it comes at once, so that
// its connection can be used again.
func discard(answer *http.Response, abort func()) {
	const most = 64 << 10
	if answer.ContentLength != 0 && answer.ContentLength <= most {
		defer time.AfterFunc(100*time.Millisecond, abort).Stop()
		_, _ = io.CopyN(io.Discard, answer.Body, most)
	}
}

func (c *Client) readBody(answer *http.Response, method string, prefix int64) ([]byte, error) {
	tooLarge := func() error {
		return &Error{
			Category: crawl.Limit, Stage: Reading,
			Reason: fmt.Sprintf("the body is larger than %d bytes; raise --max-body to read it", c.MaxBody),
		}
	}
	if method == http.MethodHead {
		return nil, nil
	}
	limit := c.MaxBody + 1
	if prefix > 0 {
		limit = prefix
	} else if answer.ContentLength > c.MaxBody {
		return nil, tooLarge()
	}
	body, release, err := decode(answer.Body, answer.Header.Values("Content-Encoding"))
	defer release()
	if err != nil {
		return nil, err
	}
	// A length is only a claim, so it reserves no more than a megabyte.
	buffer := bytes.NewBuffer(make([]byte, 0, min(max(answer.ContentLength, 0), 1<<20)+bytes.MinRead))
	if _, err := buffer.ReadFrom(io.LimitReader(body, limit)); err != nil {
		return nil, err
	}
	if prefix == 0 && int64(buffer.Len()) > c.MaxBody {
		return nil, tooLarge()
	}
	return buffer.Bytes(), nil
}

// stream hands on the decoded body, and calls alive whenever more of it has come.
func stream(answer *http.Response, alive func(), use func(io.Reader) error) error {
	body, release, err := decode(watchedReader{answer.Body, alive}, answer.Header.Values("Content-Encoding"))
	defer release()
	if err != nil {
		return err
	}
	return use(body)
}

type watchedReader struct {
	io.Reader
	alive func()
}

func (r watchedReader) Read(p []byte) (int, error) {
	r.alive()
	return r.Reader.Read(p)
}
