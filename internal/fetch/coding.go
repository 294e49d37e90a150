package fetch

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zlib"
	"github.com/klauspost/compress/zstd"

	"github.com/dogged-crawler/dogged/internal/crawl"
)

const acceptEncoding = "gzip, deflate, br, zstd"

// keepArchiveCompressed removes "Content-Encoding: gzip" from the response for a gzip archive. Some servers label a .gz
// file that way, and decoding it would save the uncompressed data under the archive's name.
func keepArchiveCompressed(response *http.Response, path string) {
	path = strings.ToLower(path)
	isArchive := strings.HasSuffix(path, ".gz") || strings.HasSuffix(path, ".tgz") ||
		strings.Contains(response.Header.Get("Content-Type"), "gzip")
	if coding := strings.ToLower(response.Header.Get("Content-Encoding")); isArchive && (coding == "gzip" || coding == "x-gzip") {
		response.Header.Del("Content-Encoding")
	}
}

// decode undoes the content codings, starting with the last. Like a browser, it ignores unknown codings, since servers put
// charsets and other junk in that header. The caller must call release, even after an error.
func decode(body io.Reader, headers []string) (_ io.Reader, release func(), err error) {
	const maxCodings = 4
	var zstds []*zstd.Decoder
	release = func() {
		for _, d := range zstds {
			d.Close()
		}
	}
	if len(headers) == 0 {
		return body, release, nil
	}
	codings := strings.Split(strings.ToLower(strings.Join(headers, ",")), ",")
	if len(codings) > maxCodings {
		return nil, release, &Error{
			Category: crawl.Limit, Stage: Reading,
			Reason: fmt.Sprintf("the body has %d content codings, and at most %d are read", len(codings), maxCodings),
		}
	}
	for _, coding := range slices.Backward(codings) {
		buffered := bufio.NewReader(body)
		head, peekErr := buffered.Peek(2)
		if len(head) == 0 && errors.Is(peekErr, io.EOF) {
			return buffered, release, nil
		}
		if peekErr != nil && !errors.Is(peekErr, io.EOF) {
			return nil, release, peekErr
		}
		body = buffered
		switch strings.TrimSpace(coding) {
		case "gzip", "x-gzip":
			body, err = newGzip(buffered)
		case "deflate":
			// "deflate" is defined as zlib, but many servers send raw deflate data. Look for a zlib header.
			if len(head) == 2 && head[0]&0x0f == 8 && (int(head[0])<<8|int(head[1]))%31 == 0 {
				body, err = zlib.NewReader(buffered)
			} else {
				body = flate.NewReader(buffered)
			}
		case "br":
			body = brotli.NewReader(buffered)
		case "zstd":
			var d *zstd.Decoder
			if d, err = zstd.NewReader(buffered, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(8<<20)); err == nil {
				body = d
				zstds = append(zstds, d)
			}
		}
		if err != nil {
			return nil, release, fmt.Errorf("decode the body: %w", err)
		}
	}
	return body, release, nil
}

// gzipMembers reads one gzip member after another and, as browsers do, ignores
// what follows the last: some servers append a line feed or a comment.
type gzipMembers struct {
	*gzip.Reader
	source *bufio.Reader
}

func newGzip(source *bufio.Reader) (io.Reader, error) {
	r, err := gzip.NewReader(source)
	if err != nil {
		return nil, err
	}
	r.Multistream(false)
	return gzipMembers{r, source}, nil
}

func (g gzipMembers) Read(p []byte) (int, error) {
	n, err := g.Reader.Read(p)
	if !errors.Is(err, io.EOF) {
		return n, err
	}
	next, err := g.source.Peek(2)
	if string(next) != "\x1f\x8b" {
		if err == nil {
			err = io.EOF
		}
		return n, err
	}
	err = g.Reset(g.source)
	g.Multistream(false)
	return n, err
}
