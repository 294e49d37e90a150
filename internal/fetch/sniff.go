package fetch

import (
	"bytes"
	"io"
	"net/http"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/extract"
)

// keepHeadIfBinary reports whether a body begins as an image, an archive or the like does. If so, that beginning becomes the
// page's body, from which a handler can tell the same. If not, the body can still be read from its start.
func keepHeadIfBinary(response *http.Response, page *crawl.Response) bool {
	if extract.ClaimsText(response.Header) {
		return false
	}
	recorder := &recordingReader{from: response.Body}
	var head []byte
	body, release, err := decode(recorder, response.Header.Values("Content-Encoding"))
	if err == nil {
		head, err = io.ReadAll(io.LimitReader(body, extract.SniffLength))
	}
	release()
	if err == nil && extract.BinaryType(response.Header, head) != "" {
		page.Body = head
		return true
	}
	recorder.replaying = true
	response.Body = struct {
		io.Reader
		io.Closer
	}{recorder, response.Body}
	return false
}

// recordingReader keeps what is read through it, an error included, and gives that again once replaying is set.
type recordingReader struct {
	from      io.Reader
	kept      bytes.Buffer
	err       error
	replaying bool
}

func (r *recordingReader) Read(p []byte) (n int, _ error) {
	// A compressed stream can go on for ever without giving a byte.
	const maxKept = 1 << 20
	switch {
	case r.replaying && r.kept.Len() > 0:
		return r.kept.Read(p)
	case !r.replaying && r.kept.Len() >= maxKept:
		return 0, io.ErrShortBuffer
	case r.err == nil:
		n, r.err = r.from.Read(p)
	}
	if !r.replaying {
		r.kept.Write(p[:n])
	}
	return n, r.err
}
