package weburl

import (
	"fmt"
	"strings"

	whatwg "github.com/nlnwa/whatwg-url/url"
	"golang.org/x/text/encoding"
)

// Base resolves the links of one document.
type Base struct {
	url     *whatwg.Url
	origin  string // empty unless the base is an http or https URL
	folder  string // the base's path, up to but not including the last slash
	charset encoding.Encoding
}

// NewBase returns the base of the document at page. Href is the value of its <base href>, or "" if it has none. The queries
// of links are encoded in charset; nil means UTF-8.
func NewBase(page URL, href string, charset encoding.Encoding) Base {
	base, _ := parser.Parse(string(page)) // cannot fail: a URL is the output of this parser
	if href != "" {
		if u, err := parser.BasicParser(href, base, nil, whatwg.NoState); err == nil &&
			u.Scheme() != "data" && u.Scheme() != "javascript" {
			base = u
		}
	}
	b := Base{url: base, charset: charset}
	if u, err := fromParsed(base); err == nil {
		b.origin, b.folder = u.Origin(), u.Path()[:strings.LastIndexByte(u.Path(), '/')]
	}
	return b
}

// Resolve makes ref absolute.
func (b Base) Resolve(ref string) (URL, error) {
	if path := b.resolveSimplePath(ref); path != "" {
		return URL(b.origin + path), nil
	}
	return b.parse(ref)
}

// resolveSimplePath is the fast path of Resolve. It returns the path and query of a simple link to the base's own origin,
// or "" if the link needs the full parser.
func (b Base) resolveSimplePath(ref string) string {
	if b.origin == "" {
		return ""
	}
	ref, _, _ = strings.Cut(ref, "#")
	path, absolute := strings.CutPrefix(ref, b.origin)
	if absolute || ref == "" || ref[0] == '/' || ref[0] == '?' || strings.Contains(ref, ":") {
		if !isNormalizedPath(path) {
			return ""
		}
		return path
	}
	folder := b.folder
	for ; strings.HasPrefix(ref, "../"); ref = ref[len("../"):] {
		folder = folder[:max(strings.LastIndexByte(folder, '/'), 0)]
	}
	if !isNormalizedPath("/" + ref) {
		return ""
	}
	return folder + "/" + ref
}

func (b Base) parse(ref string) (URL, error) {
	if b.charset != nil {
		ref = encodeQuery(ref, b.charset)
	}
	u, err := parser.BasicParser(ref, b.url, nil, whatwg.NoState)
	if err != nil {
		return "", fmt.Errorf("%.100q is not a valid link", ref)
	}
	return fromParsed(u)
}

// isNormalizedPath reports whether s is an absolute path that the parser would leave unchanged. That is true of most links,
// and this test is much faster than the parser.
func isNormalizedPath(s string) bool {
	if !strings.HasPrefix(s, "/") || strings.HasPrefix(s, "//") || strings.Contains(s, "/.") || strings.Contains(s, "/%2") {
		return false
	}
	return !strings.ContainsFunc(s, func(r rune) bool {
		return r <= ' ' || r > '~' || strings.ContainsRune("\"'<>\\^`{|}", r)
	})
}
