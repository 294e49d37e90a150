// Package cache encodes responses for the store's cache of pages, and builds the headers that revalidate them.
package cache

import (
	"bufio"
	"bytes"
	"cmp"
	"fmt"
	"net/http"
	"net/textproto"
	"sync"

	"github.com/klauspost/compress/zstd"

	"github.com/dogged-crawler/dogged/internal/crawl"
)

// omittedHeaders are not cached. Set-Cookie holds credentials, and the others describe the body before it was decoded.
var omittedHeaders = map[string]bool{"Set-Cookie": true, "Content-Encoding": true, "Content-Length": true}

var encoder = sync.OnceValue(func() *zstd.Encoder {
	e, _ := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest)) // the option is valid
	return e
})

// Pack compresses a response. The header is stored in HTTP's wire format, because it need not be valid UTF-8.
func Pack(r *crawl.Response) *crawl.CachedResponse {
	plain := bytes.NewBuffer(make([]byte, 0, len(r.Body)+1024))
	_ = r.Header.WriteSubset(plain, omittedHeaders) // writing to a buffer cannot fail
	plain.WriteString("\r\n")
	plain.Write(r.Body)
	packed := encoder().EncodeAll(plain.Bytes(), nil)
	return &crawl.CachedResponse{URL: r.URL, Status: r.Status, Private: r.Private, Packed: packed}
}

var decoder = sync.OnceValue(func() *zstd.Decoder {
	d, _ := zstd.NewReader(nil) // only an invalid option is an error
	return d
})

// Unpack returns the response that was packed.
func Unpack(c *crawl.CachedResponse) (*crawl.Response, error) {
	plain, err := decoder().DecodeAll(c.Packed, nil)
	rest := bytes.NewReader(plain)
	buffered := bufio.NewReader(rest)
	header, headerErr := textproto.NewReader(buffered).ReadMIMEHeader()
	if err = cmp.Or(err, headerErr); err != nil {
		return nil, fmt.Errorf("the cached page of %s is damaged: %w", c.URL, err)
	}
	body := plain[len(plain)-rest.Len()-buffered.Buffered():]
	return &crawl.Response{URL: c.URL, Status: c.Status, Header: http.Header(header), Body: body}, nil
}

// ConditionalHeaders returns the headers of a conditional request, given the header of the cached response. The host can
// then reply 304 if the page has not changed.
func ConditionalHeaders(header http.Header) http.Header {
	conditions := http.Header{}
	for validator, condition := range map[string]string{"ETag": "If-None-Match", "Last-Modified": "If-Modified-Since"} {
		if value := header.Get(validator); value != "" {
			conditions.Set(condition, value)
		}
	}
	return conditions
}
