package extract

import (
	"net/http"
	"regexp"
	"strings"
	"unicode/utf8"
)

// SniffLength is how much of a body [BinaryType] and [IsHTML] look at.
const SniffLength = 512

// pageStart matches a page that has control bytes before its markup, as a careless template leaves them.
var pageStart = regexp.MustCompile(`(?i)^[\x00-\x20]*<(?:!doctype html|html)`)

// ClaimsText reports whether the content type is one of text, XML, JSON or scripts.
func ClaimsText(header http.Header) bool {
	mediaType := MediaType(header)
	return strings.HasPrefix(mediaType, "text/") || strings.HasSuffix(mediaType, "xml") ||
		strings.HasSuffix(mediaType, "json") || strings.HasSuffix(mediaType, "script") ||
		strings.Contains(strings.ToLower(header.Get("Content-Type")), "utf-16") // in which every other byte may be zero
}

// BinaryType returns the media type of a body that no selector can read, such as an image or an archive, and "" for text of
// any kind. The body's first bytes decide, because servers label pages as files, and files as pages.
func BinaryType(header http.Header, body []byte) string {
	const unknown = "application/octet-stream"
	head := body[:min(len(body), SniffLength)]
	sniffed := http.DetectContentType(head)
	if strings.HasPrefix(sniffed, "text/") || pageStart.Match(head) {
		return ""
	}
	controls := 0
	for _, c := range head {
		if c < ' ' && !strings.ContainsRune("\t\n\f\r\x1b", rune(c)) {
			controls++
		}
	}
	declared := MediaType(header)
	switch {
	case sniffed != unknown:
		// Some signatures are plain letters: a text about BMW starts as a bitmap does.
		if controls > 0 || head[0] >= utf8.RuneSelf || sniffed == declared || sniffed == "application/pdf" {
			return sniffed
		}
		return ""
	case ClaimsText(header) || controls*50 < len(head): // a page may have a stray control byte; compressed data has one in ten
		return ""
	case declared == "":
		return unknown
	}
	return declared
}
