package download

import (
	"cmp"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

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

// validatorOf returns the value for If-Range, or "" if the response has no strong validator (RFC 9110, 13.1.5). A date may
// be used only if there is no ETag at all, not even a weak one.
func validatorOf(header http.Header) string {
	if tag := header.Get("ETag"); tag != "" {
		if strings.HasPrefix(strings.ToUpper(tag), "W/") {
			return ""
		}
		return tag
	}
	// A file can change twice within the second that its date names. So the date is strong only if that second was over when
	// the response was sent (8.8.2.2). The two dates may come from different clocks, which a minute allows for.
	modified, modifiedErr := http.ParseTime(header.Get("Last-Modified"))
	sent, sentErr := http.ParseTime(header.Get("Date"))
	if modifiedErr != nil || sentErr != nil || sent.Sub(modified) < time.Minute {
		return ""
	}
	return header.Get("Last-Modified")
}

// isOtherVersion reports whether a partial response names another version of the file than validator does. A server that
// ignores If-Range sends such a response.
func isOtherVersion(header http.Header, validator string) bool {
	return cmp.Or(header.Get("ETag"), header.Get("Last-Modified"), validator) != validator
}
