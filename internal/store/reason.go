package store

import (
	"strings"

	"github.com/dogged-crawler/dogged/internal/crawl"
)

// The reason column has only text, so these two markers stand for a reason's Wait. They are part of
// the store's format and never change, however [crawl.Reason] comes to word what users are shown.
const (
	storedWaitForHost  = "put off after: " // followed by the reason's text
	storedWaitForLogin = "it waits for a new login"
)

func encodeReason(r crawl.Reason) string {
	switch r.Wait {
	case crawl.WaitForHost:
		return storedWaitForHost + r.Text
	case crawl.WaitForLogin:
		return storedWaitForLogin
	}
	return r.Text
}

// decodeReason reads the reason column of a request whose state and category have been read. Only a request that is
// still to be fetched, and has not failed, can be waiting. Any other's reason may be a handler's own words.
func decodeReason(r *crawl.Request, stored string) crawl.Reason {
	if (r.State == crawl.Pending || r.State == crawl.InFlight) && r.Category == "" {
		if text, ok := strings.CutPrefix(stored, storedWaitForHost); ok {
			return crawl.Reason{Wait: crawl.WaitForHost, Text: text}
		}
		if stored == storedWaitForLogin {
			return crawl.Reason{Wait: crawl.WaitForLogin}
		}
	}
	return crawl.Reason{Text: stored}
}
