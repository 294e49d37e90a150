package fetch

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/dogged-crawler/dogged/internal/crawl"
)

// drainBody reads and discards an unwanted body so that its connection can be reused. It gives up on a body that is long or
// slow.
func drainBody(response *http.Response, abort func()) {
	const maxDrained = 64 << 10
	if response.ContentLength != 0 && response.ContentLength <= maxDrained {
		defer time.AfterFunc(100*time.Millisecond, abort).Stop()
		_, _ = io.CopyN(io.Discard, response.Body, maxDrained)
	}
}

func (c *Client) readBody(response *http.Response, method string, prefix int64) ([]byte, error) {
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
	} else if response.ContentLength > c.MaxBody {
		return nil, tooLarge()
	}
	body, release, err := decode(response.Body, response.Header.Values("Content-Encoding"))
	defer release()
	if err != nil {
		return nil, err
	}
	// Content-Length may be false, so at most a megabyte is allocated in advance.
	buffer := bytes.NewBuffer(make([]byte, 0, min(max(response.ContentLength, 0), 1<<20)+bytes.MinRead))
	if _, err := buffer.ReadFrom(io.LimitReader(body, limit)); err != nil {
		return nil, err
	}
	if prefix == 0 && int64(buffer.Len()) > c.MaxBody {
		return nil, tooLarge()
	}
	return buffer.Bytes(), nil
}

// stream passes the decoded body to use, and calls onRead before each read from the connection.
func stream(response *http.Response, onRead func(), use func(io.Reader) error) error {
	body, release, err := decode(notifyingReader{response.Body, onRead}, response.Header.Values("Content-Encoding"))
	defer release()
	if err != nil {
		return err
	}
	return use(body)
}

type notifyingReader struct {
	io.Reader
	onRead func()
}

func (r notifyingReader) Read(p []byte) (int, error) {
	r.onRead()
	return r.Reader.Read(p)
}
