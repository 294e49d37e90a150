// Package sitemap reads the lists of URLs that sites publish: sitemaps and sitemap indexes, in XML or text and perhaps
// gzipped, and RSS and Atom feeds. It detects the format from the content, because file names and content types are often
// wrong.
package sitemap

import (
	"bufio"
	"errors"
	"io"
	"strings"
	"time"

	"golang.org/x/net/html"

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

// errNotAList is the error for a document in none of the supported formats.
var errNotAList = errors.New("it is not a sitemap, an RSS or Atom feed, or a list of URLs")

// FlawError is the error for a document that is empty, cut short or damaged. Every entry that could be read has been visited.
type FlawError struct {
	reason string
	// IsPartial is set if the document may have had more entries than those that were seen.
	IsPartial bool
}

func (e *FlawError) Error() string { return e.reason }

var (
	errEmpty    = &FlawError{reason: "it is empty", IsPartial: true}
	errCutShort = &FlawError{reason: "it is cut short", IsPartial: true}
)

// Read calls visit for each entry of a document. It fails if a gzipped document expands to more than limit bytes.
// contentType is the header that the document was served with, or "".
func Read(contentType string, body []byte, limit int64, visit func(Entry)) error {
	raw, packed := unpack(body, limit)
	if packed {
		contentType = "" // its charset says nothing about the file inside
	}
	const sniffBytes = 4096
	r := bufio.NewReaderSize(charset.NewXMLReader(contentType, raw), sniffBytes)
	if head, _ := r.Peek(sniffBytes); isText(string(head)) {
		return readText(r, visit)
	}
	return newXMLReader(r, visit).read()
}

// IsXML reports whether a document, gzipped or not, is an XML sitemap or feed. Its first element decides, so that a page
// which only shows a sitemap is not one.
func IsXML(body []byte) bool {
	const sniffBytes = 16 << 10
	raw, _ := unpack(body, 1<<20)
	x := newXMLReader(charset.NewXMLReader("", io.LimitReader(raw, sniffBytes)), nil)
	for kind := x.tokens.Next(); kind != html.ErrorToken; kind = x.tokens.Next() {
		if kind == html.StartTagToken || kind == html.SelfClosingTagToken {
			return isRoot(x.tagName())
		}
	}
	return false
}

// isText reports whether a document has a line that is a URL before it has any markup.
func isText(head string) bool {
	for line := range strings.FieldsFuncSeq(head, func(r rune) bool { return r == '\n' || r == '\r' }) {
		if line = strings.TrimSpace(line); weburl.HasScheme(line) || strings.Contains(line, "<") {
			return weburl.HasScheme(line)
		}
	}
	return false
}

// readText passes over comments, and over a heading before the first URL.
func readText(r io.Reader, visit func(Entry)) error {
	source := &lastByteReader{Reader: r}
	lines := charset.NewLineScanner(source)
	// Each entry waits for the next line, since the last may have been cut short.
	var waiting Entry
	started := false
	for line := 1; lines.Scan(); line++ {
		if waiting.URL != "" {
			visit(waiting)
		}
		waiting = Entry{URL: strings.TrimSpace(lines.Text()), Line: line}
		if started = started || weburl.HasScheme(waiting.URL); !started || strings.HasPrefix(waiting.URL, "#") {
			waiting.URL = ""
		}
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return crawl.Limitf("it has a line of more than 64 KiB")
	}
	if waiting.URL != "" && (lines.Err() == nil || source.last == '\n' || source.last == '\r') {
		visit(waiting)
	}
	return lines.Err()
}

// lastByteReader remembers the last byte that it has read.
type lastByteReader struct {
	io.Reader
	last byte
}

func (r *lastByteReader) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	if n > 0 {
		r.last = p[n-1]
	}
	return n, err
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
