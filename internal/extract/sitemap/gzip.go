package sitemap

import (
	"bufio"
	"bytes"
	"errors"
	"io"

	"github.com/klauspost/compress/gzip"

	"github.com/dogged-crawler/dogged/internal/crawl"
)

// unpack returns a document's content, and reports whether it was gzipped.
func unpack(body []byte, limit int64) (_ io.Reader, packed bool) {
	const maxLayers = 3 // a server may compress a .gz file again
	r := bufio.NewReader(bytes.NewReader(body))
	for layer := 0; layer < maxLayers && atGzip(r); layer++ {
		r, packed = bufio.NewReader(&gzipReader{packed: r, left: limit, limit: limit}), true
	}
	return r, packed
}

func atGzip(r *bufio.Reader) bool {
	magic, _ := r.Peek(2)
	return string(magic) == "\x1f\x8b"
}

// gzipReader unpacks gzip members up to the end, or up to stray bytes after them. Damage is a [FlawError]. Unlike
// io.LimitReader it fails at the limit, so that a list is never cut short silently.
type gzipReader struct {
	packed      *bufio.Reader
	member      gzip.Reader
	inMember    bool
	left, limit int64
	err         error // returned by every further read
}

func (g *gzipReader) Read(p []byte) (n int, _ error) {
	for n == 0 && g.err == nil && len(p) > 0 {
		n, g.err = g.readMember(p)
	}
	if g.left -= int64(n); g.left < 0 {
		return 0, crawl.Limitf("it unpacks to more than %d bytes; raise --max-body to read it", g.limit)
	}
	return n, g.err
}

func (g *gzipReader) readMember(p []byte) (n int, err error) {
	if !g.inMember {
		if !atGzip(g.packed) {
			if _, err := g.packed.Peek(2); err != nil { // an outer layer may have failed
				return 0, err
			}
			return 0, io.EOF
		}
		if err := g.member.Reset(g.packed); err != nil {
			return 0, asFlaw(err)
		}
		g.member.Multistream(false)
	}
	n, err = g.member.Read(p)
	if g.inMember = !errors.Is(err, io.EOF); err == nil || !g.inMember {
		return n, nil
	}
	return n, asFlaw(err)
}

func asFlaw(err error) error {
	_, isLimit := errors.AsType[crawl.LimitError](err)
	_, isFlaw := errors.AsType[*FlawError](err)
	switch {
	case isLimit || isFlaw:
		return err
	case errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF):
		return errCutShort
	}
	return &FlawError{reason: "its compressed data is damaged: " + err.Error(), IsPartial: true}
}
