package weburl

import (
	"fmt"
	"strings"
	"sync"

	whatwg "github.com/nlnwa/whatwg-url/url"
	"golang.org/x/text/encoding"
)

// Base resolves the links of one document. Most links are so plain that it does so without the parser, which is slow.
type Base struct {
	url URL // empty if the base is not an http or https URL
	// origin and folder are parts of url. The folder is its path, up to but not including the last slash.
	origin, folder string
	parsed         func() *whatwg.Url
	charset        encoding.Encoding
	isTooLong      bool
}

// maxBaseHref bounds the text that each relative link of a page repeats.
const maxBaseHref = 8 << 10

// ErrLongBase is the error for every link of a document whose <base href> is too long.
var ErrLongBase = fmt.Errorf("the page's <base href> is longer than %d bytes", maxBaseHref)

// NewBase returns the base of the document at page. Href is the value of its <base href>, or "" if it has none. The queries
// of links are encoded in charset; nil means UTF-8.
func NewBase(page URL, href string, charset encoding.Encoding) Base {
	b := Base{url: page, charset: charset, parsed: sync.OnceValue(func() *whatwg.Url {
		parsed, _ := parser.Parse(string(page)) // cannot fail: a URL is the output of this parser
		return parsed
	})}
	if href != "" {
		if u, err := parser.BasicParser(href, b.parsed(), nil, whatwg.NoState); err == nil &&
			u.Scheme() != "data" && u.Scheme() != "javascript" {
			b.url, _ = fromParsed(u)
			b.isTooLong = len(href) > maxBaseHref
			b.parsed = func() *whatwg.Url { return u }
		}
	}
	if b.url != "" {
		b.origin, b.folder = b.url.Origin(), b.url.Path()[:strings.LastIndexByte(b.url.Path(), '/')]
	}
	return b
}

// Resolve makes ref absolute. The result is never a slice of ref, which may be a slice of a whole page.
func (b Base) Resolve(ref string) (URL, error) {
	if b.isTooLong {
		return "", ErrLongBase
	}
	plain, _, _ := strings.Cut(ref, "#")
	if u := b.resolvePlain(plain); u != "" {
		return u, nil
	}
	if strings.HasPrefix(ref, "mailto:") || strings.HasPrefix(ref, "javascript:") || strings.HasPrefix(ref, "tel:") {
		return "", ErrScheme
	}
	return b.parse(ref)
}

// resolvePlain is the fast path of Resolve. It returns "" if the link needs the parser.
func (b Base) resolvePlain(ref string) URL {
	if b.url == "" || ref == "" {
		return b.url
	}
	if path, ok := strings.CutPrefix(ref, b.origin); ok && isNormalizedPath(path) {
		return URL(b.origin + path)
	}
	switch {
	case strings.HasPrefix(ref, "https://"):
		return resolveOnHost("https", ref[len("https://"):])
	case strings.HasPrefix(ref, "http://"):
		return resolveOnHost("http", ref[len("http://"):])
	case strings.HasPrefix(ref, "//"):
		return resolveOnHost(b.url.Scheme(), ref[len("//"):])
	case isNormalizedPath(ref):
		return URL(b.origin + ref)
	}
	folder := b.folder
	for ref = strings.TrimPrefix(ref, "./"); strings.HasPrefix(ref, "../"); ref = ref[len("../"):] {
		folder = folder[:max(strings.LastIndexByte(folder, '/'), 0)]
	}
	if strings.HasPrefix(ref, "?") || strings.Contains(ref, ":") || !isNormalizedPath("/"+ref) {
		return ""
	}
	return URL(b.origin + folder + "/" + ref)
}

// resolveOnHost is resolvePlain for what follows the // of a link.
func resolveOnHost(scheme, rest string) URL {
	host, path := rest, "/"
	if slash := strings.IndexByte(rest, '/'); slash >= 0 {
		host, path = rest[:slash], rest[slash:]
	}
	// A name whose last label starts with a digit may be an IPv4 address, and one with "--" may be Punycode.
	last := host[strings.LastIndexByte(host, '.')+1:]
	if last == "" || last[0] < 'a' || strings.Contains(host, "--") || !allIn(host, &hostBytes) || !isNormalizedPath(path) {
		return ""
	}
	return URL(scheme + "://" + host + path)
}

func (b Base) parse(ref string) (URL, error) {
	if b.charset != nil {
		ref = encodeQuery(ref, b.charset)
	}
	u, err := parser.BasicParser(ref, b.parsed(), nil, whatwg.NoState)
	if err != nil {
		return "", fmt.Errorf("%.100q is not a valid link", ref)
	}
	return fromParsed(u)
}

// isNormalizedPath reports whether s is an absolute path, with any query, that the parser would leave unchanged.
func isNormalizedPath(s string) bool {
	return strings.HasPrefix(s, "/") && !strings.HasPrefix(s, "//") && allIn(s, &pathBytes) &&
		!strings.Contains(s, "/.") && !strings.Contains(s, "/%2")
}

var (
	hostBytes = byteSet("abcdefghijklmnopqrstuvwxyz0123456789.-")
	pathBytes = byteSet("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789!$%&()*+,-./:;=?@[]_~")
)

func byteSet(members string) (set [256]bool) {
	for _, c := range []byte(members) {
		set[c] = true
	}
	return set
}

func allIn(s string, set *[256]bool) bool {
	for i := range len(s) {
		if !set[s[i]] {
			return false
		}
	}
	return true
}
