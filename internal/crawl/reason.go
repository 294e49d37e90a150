package crawl

import (
	"cmp"
	"strings"
)

// Reason says why a request is in its state. Code must decide by Wait, and never by the wording of Text.
type Reason struct {
	Wait WaitingFor
	// Text is for people. It is empty if there is nothing to say.
	Text string
}

// WaitingFor is what a pending request was put back in the queue to wait for.
type WaitingFor int

// The events that a pending request can be waiting for.
const (
	// NoWait means that the request is not waiting for a host or a login.
	NoWait WaitingFor = iota
	// WaitForHost means that the request's host, or the S3 bucket for its download, has to recover. Text says from what.
	WaitForHost
	// WaitForLogin means that the site asked for a login, and the request is waiting for the new session.
	WaitForLogin
)

// NewReason returns a reason with the given text, which may quote a page. It makes the text safe to store: not empty, cut
// after 2,000 bytes, valid UTF-8, and free of NUL bytes.
func NewReason(text string) Reason {
	const maxLength = 2000
	if len(text) > maxLength {
		text = text[:maxLength] + "…"
	}
	return Reason{Text: cmp.Or(strings.ToValidUTF8(strings.ReplaceAll(text, "\x00", "\uFFFD"), "\uFFFD"), "no reason given")}
}

// String returns the reason as it is shown to users.
func (r Reason) String() string {
	switch r.Wait {
	case WaitForHost:
		return "put off after: " + r.Text
	case WaitForLogin:
		return "it waits for a new login"
	}
	return r.Text
}
