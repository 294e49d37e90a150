// Package sitemap reads the lists of URLs that sites publish: sitemaps and sitemap indexes, in XML or text and perhaps
// gzipped, and RSS and Atom feeds. It detects the format from the content, because file names and content types are often
// wrong.
package sitemap

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/klauspost/compress/gzip"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/text/charset"
	"github.com/dogged-crawler/dogged/internal/weburl"
)

// Entry is one URL of a list, as it was written there.
type Entry struct {
	URL  string
	Line int
	// Modified is zero if the entry has no date, or its date cannot be parsed.
	Modified time.Time
	// IsSitemap is set for an entry of a sitemap index, whose URL is that of another sitemap.
	IsSitemap bool
}

// ErrNotAList is the error for a document in none of the supported formats.
var ErrNotAList = errors.New("it is not a sitemap, an RSS or Atom feed, or a list of URLs")

// Read calls visit for each entry of a document. It fails if a gzipped document expands to more than limit bytes.
func Read(body []byte, limit int64, visit func(Entry)) error {
	const maxGzipLayers = 3 // a server may compress a .gz file again
	r := bufio.NewReader(bytes.NewReader(body))
	for range maxGzipLayers {
		if magic, _ := r.Peek(2); string(magic) != "\x1f\x8b" {
			break
		}
		unpacked, err := gzip.NewReader(r)
		if err != nil {
			return fmt.Errorf("unpack it: %w", err)
		}
		r = bufio.NewReader(&limitedReader{unpacked, limit, limit})
	}
	head, _ := r.Peek(4096)
	switch start := strings.TrimSpace(charset.DecodeFile(head)); {
	case strings.HasPrefix(start, "<"):
		return readXML(r, visit)
	case weburl.HasScheme(start):
		return readText(r, visit)
	}
	return ErrNotAList
}

// IsXML reports whether a document, gzipped or not, is an XML sitemap or feed.
func IsXML(body []byte) bool {
	const sniffBytes = 16 << 10
	if unpacked, err := gzip.NewReader(bytes.NewReader(body)); err == nil {
		body, _ = io.ReadAll(io.LimitReader(unpacked, sniffBytes))
	}
	return !errors.Is(readXML(bytes.NewReader(body[:min(len(body), sniffBytes)]), func(Entry) {}), ErrNotAList)
}

// limitedReader limits the output of gzip. Unlike io.LimitReader it fails at the limit, so that a list is never cut short
// silently.
type limitedReader struct {
	io.Reader
	left, limit int64
}

func (l *limitedReader) Read(p []byte) (int, error) {
	n, err := l.Reader.Read(p)
	l.left -= int64(n)
	if l.left < 0 {
		return 0, crawl.Limitf("it unpacks to more than %d bytes; raise --max-body to read it", l.limit)
	}
	if errors.Is(err, gzip.ErrHeader) { // ignore stray bytes after the compressed data
		err = io.EOF
	}
	return n, err
}

func readText(r io.Reader, visit func(Entry)) error {
	lines := charset.NewLineScanner(r)
	for line := 1; lines.Scan(); line++ {
		if url := strings.TrimSpace(lines.Text()); url != "" {
			visit(Entry{URL: url, Line: line})
		}
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return crawl.Limitf("it has a line of more than 64 KiB")
	}
	return lines.Err()
}

// InRobots returns the sitemaps that a robots.txt names.
func InRobots(body []byte) (urls []string) {
	for line := range strings.Lines(charset.DecodeFile(body)) {
		line, _, _ = strings.Cut(line, "#")
		name, url, ok := strings.Cut(line, ":")
		if ok && strings.EqualFold(strings.TrimSpace(name), "sitemap") && strings.TrimSpace(url) != "" {
			urls = append(urls, strings.TrimSpace(url))
		}
	}
	return urls
}
