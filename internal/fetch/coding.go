package fetch

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/zstd"
)

const acceptEncoding = "gzip, deflate, br, zstd"

// These are the largest windows that the decoders accept.
const brotliWindow, zstdWindow = 16 << 20, 8 << 20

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

// decode undoes the content codings, starting with the last. The caller must call release, even after an error.
func decode(body io.Reader, headers []string) (_ io.Reader, release func(), err error) {
	const maxCodings = 4
	var zstds []*zstd.Decoder
	release = func() {
		for _, d := range zstds {
			d.Close()
		}
	}
	codings, hasJunk := parseCodings(headers)
	if len(codings) > maxCodings {
		return nil, release, bodyLimitf("the body has %d content codings, and at most %d are read", len(codings), maxCodings)
	}
	var decodedSize int64
	for i, coding := range slices.Backward(codings) {
		source := bufio.NewReader(body)
		head, peekErr := source.Peek(2)
		if len(head) == 0 && errors.Is(peekErr, io.EOF) {
			return source, release, nil
		}
		if peekErr != nil && !errors.Is(peekErr, io.EOF) {
			return nil, release, peekErr
		}
		switch coding {
		case "gzip", "x-gzip":
			if hasJunk && string(head) != gzipMagic { // a browser decodes nothing under such a header, so it may be untrue
				body = source
				continue
			}
			body, err = newGzip(source)
		case "deflate":
			body = newDeflate(source, head)
		case "br":
			body = brotli.NewReader(source)
		case "zstd":
			var d *zstd.Decoder
			d, err = zstd.NewReader(source, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(zstdWindow))
			if err == nil {
				body = d
				zstds = append(zstds, d)
			}
		}
		if err != nil {
			return nil, release, fmt.Errorf("decode the body: %w", err)
		}
		layer := &decodedLayer{decoded: body, source: source, size: &decodedSize}
		if body = layer; i > 0 {
			layer.size = new(int64)
			body = innerLayer{layer, &decodedSize}
		}
	}
	return body, release, nil
}

// innerLayer is what one coding gives to the next. It may not be much longer than the body that has come of it. Otherwise a
// few bytes could unpack to terabytes that the next coding turns into nothing, and no limit on the body would stop them.
type innerLayer struct {
	*decodedLayer
	decodedSize *int64
}

func (l innerLayer) Read(p []byte) (int, error) {
	const slack = 4 << 20
	if *l.size > slack+2*(*l.decodedSize) {
		return 0, bodyLimitf("an inner layer of the body's compression is larger than the limit of twice the body and 4 MiB")
	}
	return l.decodedLayer.Read(p)
}

// parseCodings returns the known codings in Content-Encoding headers. Servers also put charsets and other junk there.
func parseCodings(headers []string) (codings []string, hasJunk bool) {
	for _, header := range headers {
		for coding := range strings.SplitSeq(strings.ToLower(header), ",") {
			switch coding = strings.TrimSpace(coding); coding {
			case "gzip", "x-gzip", "deflate", "br", "zstd":
				codings = append(codings, coding)
			default:
				hasJunk = true
			}
		}
	}
	return codings, hasJunk
}

// decodedLayer is the output of one decoder. It ignores what follows the compressed data, as browsers do: some servers append
// a line feed or a comment. It still reads to the end, so that a response that is cut there fails.
type decodedLayer struct {
	decoded, source io.Reader
	size            *int64 // counts the decoded bytes
	err             error
}

func (w *decodedLayer) Read(p []byte) (n int, _ error) {
	const maxIgnored = 1 << 20
	if w.err != nil {
		return 0, w.err
	}
	n, w.err = w.decoded.Read(p)
	*w.size += int64(n)
	if w.err != nil && (errors.Is(w.err, io.EOF) || errors.Is(w.err, errAfterBrotli())) {
		if _, w.err = io.CopyN(io.Discard, w.source, maxIgnored+1); w.err == nil {
			w.err = bodyLimitf("more than the limit of 1 MiB follows the body's compressed data")
		}
	}
	return n, w.err
}

// errAfterBrotli is the error for bytes after a whole brotli stream. The package does not export it, so this provokes it.
var errAfterBrotli = sync.OnceValue(func() error {
	const emptyStream = "\x06"
	_, err := io.ReadAll(brotli.NewReader(strings.NewReader(emptyStream + "junk")))
	return err
})
