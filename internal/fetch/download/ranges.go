package download

import (
	"cmp"
	"fmt"
	"net/http"
	"strconv"
	"strings"

	"github.com/dogged-crawler/dogged/internal/crawl"
)

// bodyRange returns the offset in the file at which a response's body starts, and the file's size, or -1 if that is
// unknown. It returns false for a 206 without a usable Content-Range.
func bodyRange(response *crawl.Response) (start, total int64, ok bool) {
	if response.Status == http.StatusPartialContent {
		// The total size is required. Without it, we could not tell whether the range reaches the end of the file.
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

// validatorOf returns the value for If-Range: a strong ETag, or else Last-Modified, or else "".
func validatorOf(header http.Header) string {
	if tag := header.Get("ETag"); tag != "" && !strings.HasPrefix(tag, "W/") {
		return tag
	}
	return header.Get("Last-Modified")
}
