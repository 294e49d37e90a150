package weburl

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	lru "github.com/hashicorp/golang-lru/v2"
	"golang.org/x/net/idna"
)

// Match reports whether all of s matches pattern, in which * stands for any run of characters. Unlike in path.Match and
// other glob libraries, nothing else is special, because ? and [ are ordinary in URLs.
func Match(pattern, s string) bool {
	head, pattern, wild := strings.Cut(pattern, "*")
	if !wild {
		return s == head
	}
	s, ok := strings.CutPrefix(s, head)
	for ok {
		var part string
		if part, pattern, wild = strings.Cut(pattern, "*"); !wild {
			return strings.HasSuffix(s, part)
		}
		_, s, ok = strings.Cut(s, part)
	}
	return false
}

func matchAny(patterns []string, s string) bool {
	return slices.ContainsFunc(patterns, func(p string) bool { return Match(p, s) })
}

// MatchURL reports whether pattern matches the whole of u or, if pattern starts with a slash, its path and query.
// A pattern that starts with "re:" is a regular expression, which may match anywhere in u.
func MatchURL(pattern string, u URL) bool {
	if source, ok := strings.CutPrefix(pattern, regexpPrefix); ok {
		compiled, err := compileURLRegexp(source)
		return err == nil && compiled.MatchString(string(u))
	}
	pattern = EscapeBytes(pattern)
	if strings.HasPrefix(pattern, "/") {
		return Match(pattern, u.PathAndQuery())
	}
	return Match(pattern, string(u))
}

const regexpPrefix = "re:"

var urlRegexps, _ = lru.New[string, *regexp.Regexp](1024)

func compileURLRegexp(source string) (*regexp.Regexp, error) {
	if compiled, ok := urlRegexps.Get(source); ok {
		return compiled, nil
	}
	compiled, err := regexp.Compile(EscapeBytes(source))
	if err == nil {
		urlRegexps.Add(source, compiled)
	}
	return compiled, err
}

// EscapeBytes percent-encodes spaces, control characters and non-ASCII bytes and, unlike net/url, nothing else. That lets
// users type a pattern as the address bar shows it, and preserves the bytes of a Location header whose charset is unknown.
func EscapeBytes(s string) string {
	if !strings.ContainsFunc(s, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return s
	}
	const hex = "0123456789ABCDEF"
	var out []byte
	for _, b := range []byte(s) {
		if b <= ' ' || b > '~' {
			out = append(out, '%', hex[b>>4], hex[b&15])
		} else {
			out = append(out, b)
		}
	}
	return string(out)
}

// HostGlob is a pattern for hosts, such as *.example.com or example.com:8080. Without a port it matches every port.
type HostGlob string

// ParseHostGlob converts a glob that a user typed to lower case and Punycode, the form that hosts have in a [URL].
func ParseHostGlob(s string) (HostGlob, error) {
	if s == "" || strings.ContainsAny(s, "/ @") {
		return "", errors.New("a host is a name such as example.com, *.example.com or example.com:8080, with no scheme or path")
	}
	name, port, hasPort := strings.Cut(strings.ToLower(s), ":")
	if ascii, err := idna.ToASCII(name); err == nil {
		name = ascii
	}
	if hasPort {
		name += ":" + port
	}
	return HostGlob(name), nil
}

// Match reports whether host, a name and port, matches.
func (g HostGlob) Match(host string) bool {
	if strings.LastIndexByte(string(g), ':') > strings.LastIndexByte(string(g), ']') {
		return Match(string(g), host)
	}
	return Match(string(g), host[:strings.LastIndexByte(host, ':')])
}

// CheckURLGlob returns an error for a glob that cannot match any URL, such as example.com/* with no scheme.
func CheckURLGlob(glob string) error {
	if source, ok := strings.CutPrefix(glob, regexpPrefix); ok {
		_, err := compileURLRegexp(source)
		return err
	}
	head, _, wild := strings.Cut(glob, "*")
	couldStart := func(start string) bool {
		return strings.HasPrefix(head, start) || wild && strings.HasPrefix(start, head)
	}
	if !slices.ContainsFunc([]string{"/", "http://", "https://"}, couldStart) {
		return fmt.Errorf("%q matches no URL; a glob covers the whole URL or path, so write %q",
			glob, "*"+strings.Trim(glob, "*")+"*")
	}
	return nil
}

// CheckPrefix returns an error for a path prefix that does not start with a slash, or that has a *.
func CheckPrefix(prefix string) error {
	if !strings.HasPrefix(prefix, "/") || strings.Contains(prefix, "*") {
		return fmt.Errorf("%q is not a path prefix; one starts with a slash and has no *, as in /docs/", prefix)
	}
	return nil
}
