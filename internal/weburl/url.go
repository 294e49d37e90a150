// Package weburl resolves links as a browser does, and decides which URLs are
// the same and which are in scope.
package weburl

import (
	"errors"
	"net"
	"net/netip"
	"net/url"
	"strings"

	whatwg "github.com/nlnwa/whatwg-url/url"
)

// ErrScheme is the error for a well-formed URL with another scheme than http or https, such as mailto.
var ErrScheme = errors.New("only http and https URLs can be fetched")

var parser = whatwg.NewParser(
	// The standard added ^ to this set after the library's release.
	whatwg.WithPathPercentEncodeSet(whatwg.PathPercentEncodeSet.Set('^')),
	// Older Unicode tables turn a capital sharp s into "ss", which is another host.
	whatwg.WithPreParseHostFunc(func(_ *whatwg.Url, host string) string { return strings.ReplaceAll(host, "ẞ", "ß") }),
)

// URL is an http or https URL in the WHATWG serialisation, with no credentials, and no fragment but a [Route]. That form is
// so regular that the methods can slice the string instead of parsing it.
type URL string

// HasScheme reports whether text starts with http:// or https://, in any case.
func HasScheme(text string) bool {
	scheme, _, found := strings.Cut(text[:min(len(text), len("https://"))], "://")
	return found && (strings.EqualFold(scheme, "http") || strings.EqualFold(scheme, "https"))
}

// Parse parses an absolute URL, and returns its credentials, if any, separately. Errors do not quote the input, which may
// hold a password.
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

// Unescape decodes the percent-escapes in s. If any of them is malformed, it returns s unchanged.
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

// Authority is the host name, followed by the port unless that is the scheme's default.
func (u URL) Authority() string { return u.Origin()[len(u.Scheme())+len("://"):] }

// Host is the name and port, as in "example.com:443". Delays and concurrency limits apply per host.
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

// IsLoopback reports whether host, a name and port, is a loopback address or a localhost name. It does no DNS lookup.
func IsLoopback(host string) bool {
	name := hostName(host)
	if addr, err := netip.ParseAddr(name); err == nil {
		return addr.Unmap().IsLoopback()
	}
	return name == "localhost" || strings.HasSuffix(name, ".localhost")
}
