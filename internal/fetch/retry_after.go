package fetch

import (
	"net/http"
	"strconv"
	"strings"
	"time"
)

// RetryAfter returns the wait that a Retry-After header asks for, or zero if the header is missing, invalid or in the past.
func RetryAfter(header http.Header, now time.Time) time.Duration {
	const maxWait = 365 * 24 * time.Hour
	value := strings.TrimSpace(header.Get("Retry-After"))
	if seconds, err := strconv.ParseFloat(value, 64); err == nil && strings.Trim(value, "0123456789.") == "" {
		return time.Duration(min(seconds, maxWait.Seconds()) * float64(time.Second))
	}
	until, err := http.ParseTime(value)
	if err != nil {
		return 0
	}
	// The date is by the host's clock. If that differs from ours, measure from the response's Date header.
	if hostNow, err := http.ParseTime(header.Get("Date")); err == nil && hostNow.Sub(now).Abs() > 2*time.Second {
		now = hostNow
	}
	return min(max(until.Sub(now), 0), maxWait)
}
