// Package cache packs a response for the store, and unpacks it.
package cache

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/textproto"
	"sync"

	"github.com/klauspost/compress/zstd"

	"github.com/dogged-crawler/dogged/internal/crawl"
)

// leftOut are the headers that hold credentials, or describe a body as it travelled and not as it is kept.
var leftOut = map[string]bool{"Set-Cookie": true, "Content-Encoding": true, "Content-Length": true}

var encoder = sync.OnceValue(func() *zstd.Encoder {
	e, _ := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest)) // the option is valid
	return e
})

// Pack compresses a response. The header is kept as on the wire, since it need not be UTF-8.
func Pack(r *crawl.Response) *crawl.Cached {
	plain := bytes.NewBuffer(make([]byte, 0, len(r.Body)+1024))
	_ = r.Header.WriteSubset(plain, leftOut) // a buffer takes every write
	plain.WriteString("\r\n")
	plain.Write(r.Body)
	return &crawl.Cached{URL: r.URL, Status: r.Status, Packed: encoder().EncodeAll(plain.Bytes(), nil)}
}

// Unpack returns the response that was packed.
func Unpack(c *crawl.Cached) (*crawl.Response, error) {
	decoder, err := zstd.NewReader(bytes.NewReader(c.Packed), zstd.WithDecoderConcurrency(1))
	if err != nil {
		return nil, err
	}
	defer decoder.Close()
	plain := bufio.NewReader(decoder)
	header, err := textproto.NewReader(plain).ReadMIMEHeader()
	response := &crawl.Response{URL: c.URL, Status: c.Status, Header: http.Header(header)}
	if err == nil {
		response.Body, err = io.ReadAll(plain)
	}
	if err != nil {
		return nil, fmt.Errorf("the cached page of %s is damaged: %w", c.URL, err)
	}
	return response, nil
}
