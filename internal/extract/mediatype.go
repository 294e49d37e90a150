package extract

import (
	"bytes"
	"net/http"
	"strings"
)

// MediaType returns the content type in lower case, without its parameters. Unlike mime.ParseMediaType, it accepts a
// malformed header.
func MediaType(header http.Header) string {
	mediaType, _, _ := strings.Cut(header.Get("Content-Type"), ";")
	return strings.ToLower(strings.TrimSpace(mediaType))
}

// IsHTML reports whether a response is HTML. It goes by the content type or, if there is none, sniffs the body.
func IsHTML(header http.Header, body []byte) bool {
	if mediaType := MediaType(header); mediaType != "" {
		return mediaType == "text/html" || mediaType == "application/xhtml+xml"
	}
	return strings.HasPrefix(http.DetectContentType(bytes.TrimPrefix(body, []byte("\uFEFF"))), "text/html")
}
