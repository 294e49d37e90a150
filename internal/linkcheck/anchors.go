package linkcheck

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/dogged-crawler/dogged/internal/linkcheck/markup"
	"github.com/dogged-crawler/dogged/internal/weburl"
)

// anchors is the set of anchors in one document. The names map is nil if the document's format has no anchors to check.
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
	// GitHub adds this prefix to the anchors in documents that it renders. Its script then finds an anchor without the prefix,
	// and tries the lower-case spelling too.
	const prefix = "user-content-"
	plain := weburl.Unescape(anchor)
	lower := strings.ToLower(plain)
	return !a.names[plain] && !a.names[prefix+plain] && !a.names[prefix+lower] &&
		(!a.markdown || !a.names[strings.TrimPrefix(lower, prefix)])
}

// missingAnchor uses the same wording as Sphinx, because people search their logs for that text.
func missingAnchor(anchor string, code int) Verdict {
	return Verdict{Status: Broken, Code: code, Info: fmt.Sprintf("Anchor '%s' not found", weburl.Unescape(anchor))}
}

// On GitHub and GitLab, anchors such as #L10 or #issuecomment-1 are handled by a script and do not appear in the HTML.
var (
	codeHost       = regexp.MustCompile(`^https://(?:github|gitlab)\.com/`)
	scriptedAnchor = regexp.MustCompile(`^(?:L\d+(?:C\d+)?(?:-L?\d+(?:C\d+)?)?|readme|[\w-]+-ov-file|diff-\w+|(?:issuecomment-|discussion_r|note_)\d+)$`)
)

// anchorToFind returns the anchor that the target must contain for a link with this fragment, or "" if none is checked.
func (o *Options) anchorToFind(target, fragment string) string {
	anchor, _, _ := strings.Cut(fragment, ":~:") // a text fragment follows, which the browser highlights
	if anchor == "" || isTemplated(anchor) || o.noAnchors ||
		strings.EqualFold(anchor, "top") || o.ignoreAnchorsAt.match(target) ||
		o.ignoreAnchors.match(weburl.Unescape(anchor)) || codeHost.MatchString(target) && scriptedAnchor.MatchString(anchor) {
		return ""
	}
	return anchor
}
