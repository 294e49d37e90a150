package fetch

import (
	"net/http"
	"strconv"
	"strings"
	"time"
)

// RetryAfter returns how long a host asked to be left alone, or zero if it gave
// no time that is still to come.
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
	// The date is by the host's clock, which may not agree with ours.
	if hostNow, err := http.ParseTime(header.Get("Date")); err == nil && hostNow.Sub(now).Abs() > 2*time.Second {
		now = hostNow
	}
	return min(max(until.Sub(now), 0), maxWait)
}
