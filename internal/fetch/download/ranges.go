package download

import (
	"cmp"
	"fmt"
	"net/http"
	"strconv"
	"strings"

	"github.com/dogged-crawler/dogged/internal/crawl"
)

// bodyRange returns where an answer's body starts in the file, and the file's size or -1.
func bodyRange(response *crawl.Response) (start, total int64, ok bool) {
	if response.Status == http.StatusPartialContent {
		// With no size given, there would be no telling a piece from the rest.
		var end int64
		_, err := fmt.Sscanf(response.Header.Get("Content-Range"), "bytes %d-%d/%d", &start, &end, &total)
		return start, total, err == nil && 0 <= start && start <= end && end < total
	}
	total, err := strconv.ParseInt(response.Header.Get("Content-Length"), 10, 64)
	if err != nil || isEncoded(response.Header) || response.Request.Target().Method == http.MethodHead {
		total = -1
	}
	return 0, total, true
}

func isEncoded(header http.Header) bool {
	return !strings.EqualFold(cmp.Or(header.Get("Content-Encoding"), "identity"), "identity")
}

// validatorOf returns what identifies this version of a file byte for byte, if anything does.
func validatorOf(header http.Header) string {
	if tag := header.Get("ETag"); tag != "" && !strings.HasPrefix(tag, "W/") {
		return tag
	}
	return header.Get("Last-Modified")
}
