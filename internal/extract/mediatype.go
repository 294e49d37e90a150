package extract

import (
	"bytes"
	"net/http"
	"strings"

	"github.com/dogged-crawler/dogged/internal/text/mediatype"
)

// contentType returns all the Content-Type headers as one list.
func contentType(header http.Header) string { return strings.Join(header["Content-Type"], ", ") }

// MediaType returns the content type that a browser would take from the header, in lower case and without its parameters.
// It is "" if the type is missing, is not valid, or only says that it is unknown.
func MediaType(header http.Header) string {
	switch mediaType, _ := mediatype.Extract(contentType(header)); mediaType {
	case "unknown/unknown", "application/unknown":
		return ""
	default:
		return mediaType
	}
}

// IsHTML reports whether a response is HTML. It goes by the content type. If there is none, it sniffs the body as the MIME
// Sniffing standard says, unless the header forbids that.
func IsHTML(header http.Header, body []byte) bool {
	if mediaType := MediaType(header); mediaType != "" {
		return mediaType == "text/html" || mediaType == "application/xhtml+xml"
	}
	option, _, _ := strings.Cut(header.Get("X-Content-Type-Options"), ",")
	if strings.EqualFold(strings.TrimSpace(option), "nosniff") {
		return false
	}
	// The standard wants a space or > after a tag's name. Chromium takes a line break too, as in "<html\n lang=en>".
	body = bytes.TrimPrefix(body, []byte("\uFEFF"))
	start := bytes.Join(bytes.Fields(body[:min(len(body), SniffLength)]), []byte(" "))
	return strings.HasPrefix(http.DetectContentType(start), "text/html")
}
