package fetch

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"net/http"
	"testing/iotest"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/extract"
	"github.com/dogged-crawler/dogged/internal/sys/budget"
)

// keepHeadIfBinary reports whether a body begins as an image, an archive or the like does. If so, that beginning becomes the
// page's body, from which a handler can tell the same. If not, the body can still be read from its start.
func keepHeadIfBinary(ctx context.Context, route *route, response *http.Response, page *crawl.Response) bool {
	if extract.ClaimsText(response.Header) {
		return false
	}
	recorder := &recordingReader{from: response.Body}
	head, err := decodeHead(ctx, route, recorder, response.Header.Values("Content-Encoding"))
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

// decodeHead returns a body's first bytes. A decoder may fill its whole window to give them, so it needs a share of the budget.
// Its input is received first, so that a slow host holds no share.
func decodeHead(ctx context.Context, route *route, recorder *recordingReader, codings []string) (head []byte, err error) {
	const enough = 160 << 10 // more than a block of zstd, which gives nothing until it is whole
	var source io.Reader = recorder
	work := func() error {
		body, release, err := decode(source, codings)
		defer release()
		if err == nil {
			head, err = io.ReadAll(io.LimitReader(body, extract.SniffLength))
		}
		return err
	}
	window := windowSize(codings)
	if window == 0 {
		err = work()
		return head, err
	}
	_, _ = io.CopyN(io.Discard, recorder, enough) // the recorder keeps any error
	source = io.MultiReader(bytes.NewReader(recorder.kept.Bytes()), iotest.ErrReader(cmp.Or(recorder.err, io.ErrShortBuffer)))
	route.deadline.Stop()
	defer route.deadline.Reset(route.timeout)
	err = budget.From(ctx).Decode(ctx, window, work)
	return head, err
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
