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
	origin  string // empty if the base is not on the web
	folder  string // its path, up to the last slash
	charset encoding.Encoding
}

// NewBase returns the base of a document at page whose <base href> is href, or
// "" if it has none. Queries are encoded in charset; nil means UTF-8.
func NewBase(page URL, href string, charset encoding.Encoding) Base {
	base, _ := parser.Parse(string(page)) // a URL always parses again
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

// resolveSimplePath returns the path that a link leads to on the base's own origin, or "" if it takes the parser to tell.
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

// isNormalizedPath reports whether s is a path from the root that the parser would
// leave as it is. Most links are, and the parser is slow to say so.
func isNormalizedPath(s string) bool {
	if !strings.HasPrefix(s, "/") || strings.HasPrefix(s, "//") || strings.Contains(s, "/.") || strings.Contains(s, "/%2") {
		return false
	}
	return !strings.ContainsFunc(s, func(r rune) bool {
		return r <= ' ' || r > '~' || strings.ContainsRune("\"'<>\\^`{|}", r)
	})
}
