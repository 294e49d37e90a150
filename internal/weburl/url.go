// Package weburl resolves links as a browser does, and decides which URLs are
// the same and which are in scope.
package weburl

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"regexp"
	"strings"

	whatwg "github.com/nlnwa/whatwg-url/url"
	"golang.org/x/text/encoding"
)

// ErrScheme is the error for a well-formed URL that is not on the web, such as a mailto.
var ErrScheme = errors.New("only http and https URLs can be fetched")

var parser = whatwg.NewParser(
	// The standard added ^ to this set after the library's release.
	whatwg.WithPathPercentEncodeSet(whatwg.PathPercentEncodeSet.Set('^')),
	// Older Unicode tables turn a capital sharp s into "ss", which is another host.
	whatwg.WithPreParseHostFunc(func(_ *whatwg.Url, host string) string { return strings.ReplaceAll(host, "ẞ", "ß") }),
)

// URL is an http or https URL in the WHATWG serialisation, with no fragment and
// no credentials. That form is regular enough to be taken apart by position.
type URL string

// Parse reads an absolute URL and sets its credentials, if any, apart. Errors
// do not quote the input, which may hold a password.
func Parse(raw string) (URL, *url.Userinfo, error) {
	parsed, err := parser.Parse(raw)
	if err != nil {
		return "", nil, errors.New("not a valid URL; one looks like https://example.com/")
	}
	u, err := fromParsed(parsed)
	if err != nil || parsed.Username()+parsed.Password() == "" {
		return u, nil, err
	}
	return u, url.UserPassword(Unescape(parsed.Username()), Unescape(parsed.Password())), nil
}

var (
	userInfo = regexp.MustCompile(`^([^/?#]*//)(?:([^/?#:]*:))?[^/?#]*@`)
	// Where a URL is malformed, its password may hold anything.
	password = regexp.MustCompile(`^((?:[^/?#]*//)?[^/?#:]*):[^/].*@`)
)

// Redact hides the password or token in what may be a URL, well-formed or not.
func Redact(text string) string {
	if !strings.Contains(text, "@") {
		return text
	}
	if u, err := url.Parse(text); err == nil && (u.Host != "" || u.Scheme == "mailto") {
		return userInfo.ReplaceAllString(text, "${1}${2}xxxxx@")
	}
	return password.ReplaceAllString(text, "$1:xxxxx@")
}

// Unescape decodes the percent signs of s, unless one of them is no escape.
func Unescape(s string) string {
	if plain, err := url.PathUnescape(s); err == nil {
		return plain
	}
	return s
}

func fromParsed(u *whatwg.Url) (URL, error) {
	if u.Scheme() != "http" && u.Scheme() != "https" {
		return "", ErrScheme
	}
	href := u.Href(true)
	if u.Username()+u.Password() != "" {
		_, rest, _ := strings.Cut(href, "@")
		href = u.Scheme() + "://" + rest
	}
	return URL(href), nil
}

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
	if path := b.plainPath(ref); path != "" {
		return URL(b.origin + path), nil
	}
	return b.parse(ref)
}

// plainPath returns the path that a link leads to on the base's own origin, or "" if it takes the parser to tell.
func (b Base) plainPath(ref string) string {
	if b.origin == "" {
		return ""
	}
	ref, _, _ = strings.Cut(ref, "#")
	if path, absolute := strings.CutPrefix(ref, b.origin); absolute || ref == "" || ref[0] == '/' || ref[0] == '?' || strings.Contains(ref, ":") {
		if !isPlainPath(path) {
			return ""
		}
		return path
	}
	folder := b.folder
	for ; strings.HasPrefix(ref, "../"); ref = ref[len("../"):] {
		folder = folder[:max(strings.LastIndexByte(folder, '/'), 0)]
	}
	if !isPlainPath("/" + ref) {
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

// isPlainPath reports whether s is a path from the root that the parser would
// leave as it is. Most links are, and the parser is slow to say so.
func isPlainPath(s string) bool {
	if !strings.HasPrefix(s, "/") || strings.HasPrefix(s, "//") || strings.Contains(s, "/.") || strings.Contains(s, "/%2") {
		return false
	}
	return !strings.ContainsFunc(s, func(r rune) bool {
		return r <= ' ' || r > '~' || strings.ContainsRune("\"'<>\\^`{|}", r)
	})
}

// Origin is the scheme and authority, as in "https://example.com".
func (u URL) Origin() string {
	start := len(u.Scheme()) + len("://")
	return string(u[:start+strings.IndexByte(string(u[start:]), '/')])
}

// Scheme is "http" or "https".
func (u URL) Scheme() string {
	if strings.HasPrefix(string(u), "https") {
		return "https"
	}
	return "http"
}

// Authority is the name, with the port unless it is the scheme's default.
func (u URL) Authority() string { return u.Origin()[len(u.Scheme())+len("://"):] }

// Host is the name and port: the unit of politeness.
func (u URL) Host() string {
	authority := u.Authority()
	switch {
	case strings.LastIndexByte(authority, ':') > strings.LastIndexByte(authority, ']'):
		return authority
	case u.Scheme() == "https":
		return authority + ":443"
	default:
		return authority + ":80"
	}
}

// Name is the host without its port or brackets.
func (u URL) Name() string { return hostName(u.Host()) }

// PathAndQuery is what follows the origin.
func (u URL) PathAndQuery() string { return string(u[len(u.Origin()):]) }

// Path is the path, still escaped.
func (u URL) Path() string {
	path, _, _ := strings.Cut(u.PathAndQuery(), "?")
	return path
}

func hostName(host string) string {
	name, _, _ := net.SplitHostPort(host)
	return name
}

// IsLoopback reports whether host, a name and port, is this machine by its very name.
func IsLoopback(host string) bool {
	name := hostName(host)
	if addr, err := netip.ParseAddr(name); err == nil {
		return addr.Unmap().IsLoopback()
	}
	return name == "localhost" || strings.HasSuffix(name, ".localhost")
}
