package crawl

import (
	"cmp"
	"strings"
)

// Reason says why a request is in its state. Code goes by its Wait, and never by its words.
type Reason struct {
	Wait Wait
	// Text is for people. It is empty if there is nothing to say.
	Text string
}

// Wait is what a pending request was put back in the queue to wait for.
type Wait int

// The things that a request can wait for.
const (
	NoWait Wait = iota
	// WaitForHost means that its host, or the bucket of its download, has to recover. The Text says from what.
	WaitForHost
	// WaitForLogin means that the site asked it to log in.
	WaitForLogin
)

// Because returns a reason whose text is fit to store, even if it quotes a page: short, valid UTF-8, and without NULs.
func Because(text string) Reason {
	const maxLength = 2000
	if len(text) > maxLength {
		text = text[:maxLength] + "…"
	}
	return Reason{Text: cmp.Or(strings.ToValidUTF8(strings.ReplaceAll(text, "\x00", "\uFFFD"), "\uFFFD"), "no reason given")}
}

// String is the reason as users are shown it.
func (r Reason) String() string {
	switch r.Wait {
	case WaitForHost:
		return "put off after: " + r.Text
	case WaitForLogin:
		return "it waits for a new login"
	}
	return r.Text
}
