// Package cache encodes responses for the store's cache of pages, and builds the headers that revalidate them.
package cache

import (
	"bufio"
	"bytes"
	"cmp"
	"fmt"
	"hash/crc32"
	"net/http"
	"net/textproto"
	"sync"

	"github.com/klauspost/compress/zstd"

	"github.com/dogged-crawler/dogged/internal/crawl"
)

// omittedHeaders are not cached. Set-Cookie holds credentials, the next two describe the body before it was decoded, and
// the last is ours to write.
var omittedHeaders = map[string]bool{"Set-Cookie": true, "Content-Encoding": true, "Content-Length": true, variantHeader: true}

var encoder = sync.OnceValue(func() *zstd.Encoder {
	e, _ := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest)) // the option is valid
	return e
})

// Pack compresses a response. The header is stored in HTTP's wire format, because it need not be valid UTF-8.
// Sent has the headers of the request, or is nil if they are not known.
func Pack(r *crawl.Response, sent http.Header) *crawl.CachedResponse {
	plain := bytes.NewBuffer(make([]byte, 0, len(r.Body)+1024))
	_ = r.Header.WriteSubset(plain, omittedHeaders) // writing to a buffer cannot fail
	if variant := newVariant(r.Header, sent); variant != "" {
		plain.WriteString(variantHeader + ": " + variant + "\r\n")
	}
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
		return nil, damaged(c, err)
	}
	header.Del(variantHeader)
	body := plain[len(plain)-rest.Len()-buffered.Buffered():]
	return &crawl.Response{URL: c.URL, Status: c.Status, Header: http.Header(header), Body: body}, nil
}

func damaged(c *crawl.CachedResponse, err error) error {
	return fmt.Errorf("the cached page of %s is damaged: %w", c.URL, err)
}

// Summary is what can be known of a cached response without unpacking its body.
type Summary struct {
	// Size is how many bytes it unpacks to.
	Size     int64
	header   http.Header
	checksum uint32
}

// Summarise reads the start of a cached response.
func Summarise(c *crawl.CachedResponse) (*Summary, error) {
	var frame zstd.Header
	if err := frame.Decode(c.Packed); err != nil {
		return nil, damaged(c, err)
	}
	plain, err := zstd.NewReader(bytes.NewReader(c.Packed), zstd.WithDecoderConcurrency(1))
	if err != nil {
		return nil, damaged(c, err)
	}
	defer plain.Close()
	header, err := textproto.NewReader(bufio.NewReader(plain)).ReadMIMEHeader()
	if err != nil {
		return nil, damaged(c, err)
	}
	// The frames that Pack makes state their size, unless it is below 256 bytes.
	return &Summary{int64(frame.FrameContentSize), http.Header(header), crc32.ChecksumIEEE(c.Packed)}, nil
}

// Describes reports whether c is the response that was summarised.
func (s *Summary) Describes(c *crawl.CachedResponse) bool {
	return s.checksum == crc32.ChecksumIEEE(c.Packed)
}

// Conditions returns the headers of a conditional request. The host can then reply 304 if the page has not changed.
func (s *Summary) Conditions() http.Header {
	conditions := http.Header{}
	for validator, condition := range map[string]string{"ETag": "If-None-Match", "Last-Modified": "If-Modified-Since"} {
		if value := s.header.Get(validator); value != "" {
			conditions.Set(condition, value)
		}
	}
	return conditions
}
