package linkcheck

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/dogged-crawler/dogged/internal/linkcheck/markup"
	"github.com/dogged-crawler/dogged/internal/weburl"
)

// anchors are those of one document. They are nil if its kind has none that can be looked for.
type anchors struct {
	names    map[string]bool
	markdown bool
}

func anchorsOf(d *markup.Document) anchors {
	if d == nil || !d.Format.HasAnchors() {
		return anchors{}
	}
	a := anchors{make(map[string]bool, len(d.Anchors)), d.Format != markup.HTML}
	for _, name := range d.Anchors {
		a.names[name] = true
	}
	return a
}

// lacks reports whether an anchor is known to be missing.
func (a anchors) lacks(anchor string) bool {
	if anchor == "" || a.names == nil || a.names[anchor] {
		return false
	}
	// GitHub puts this before the anchors of what it renders, and a script finds them, in lower case too.
	const prefix = "user-content-"
	plain := weburl.Unescape(anchor)
	lower := strings.ToLower(plain)
	return !a.names[plain] && !a.names[prefix+plain] && !a.names[prefix+lower] &&
		(!a.markdown || !a.names[strings.TrimPrefix(lower, prefix)])
}

// missingAnchor has Sphinx's words, which people search their logs for.
func missingAnchor(anchor string, code int) Verdict {
	return Verdict{Status: Broken, Code: code, Info: fmt.Sprintf("Anchor '%s' not found", weburl.Unescape(anchor))}
}

// A script finds these on the code hosts, whose pages do not hold them.
var (
	codeHost       = regexp.MustCompile(`^https://(?:github|gitlab)\.com/`)
	scriptedAnchor = regexp.MustCompile(`^(?:L\d+(?:C\d+)?(?:-L?\d+(?:C\d+)?)?|readme|[\w-]+-ov-file|diff-\w+|(?:issuecomment-|discussion_r|note_)\d+)$`)
)

// anchorToFind returns the part of a fragment that the target must hold, if any.
func (o *Options) anchorToFind(target, fragment string) string {
	anchor, _, _ := strings.Cut(fragment, ":~:") // the rest is text for the browser to mark
	if anchor == "" || strings.Contains(anchor, "{{") || o.noAnchors ||
		strings.EqualFold(anchor, "top") || o.ignoreAnchorsAt.match(target) ||
		o.ignoreAnchors.match(weburl.Unescape(anchor)) || codeHost.MatchString(target) && scriptedAnchor.MatchString(anchor) {
		return ""
	}
	return anchor
}
