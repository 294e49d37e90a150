// Package cookie reads Set-Cookie lines as Chromium does, which is RFC 6265bis with a few additions. It has no state: the
// jar is in package fetch.
package cookie

import (
	"cmp"
	"errors"
	"net/netip"
	"strconv"
	"strings"
	"time"
	"unicode"

	"golang.org/x/net/idna"
	"golang.org/x/net/publicsuffix"

	"github.com/dogged-crawler/dogged/internal/weburl"
)

// These are the limits of RFC 6265bis.
const (
	maxPairSize      = 4096 // of a name and a value together
	maxAttributeSize = 1024
	maxLifetime      = 400 * 24 * time.Hour
)

// Cookie is a cookie that a browser would accept. Its name and value have the bytes that the site sent.
type Cookie struct {
	Name, Value string
	// Domain is the name of the one host that gets the cookie. If it starts with a dot, the subdomains get it too.
	Domain, Path     string
	Expires          time.Time // zero for a session cookie
	Secure, HTTPOnly bool
}

// Site returns the registrable domain of a host's name, or the name itself if it has none.
func Site(name string) string {
	name = strings.TrimSuffix(name, ".")
	if _, err := netip.ParseAddr(name); err == nil {
		return name
	}
	if site, err := publicsuffix.EffectiveTLDPlusOne(name); err == nil {
		return site
	}
	return name
}

// IsSecure reports whether u may set and get Secure cookies. Browsers trust this machine as they trust https.
func IsSecure(u weburl.URL) bool { return u.Scheme() == "https" || weburl.IsLoopback(u.Host()) }

// Parse reads a Set-Cookie line that came from u at the time now, and reports whether a browser would accept it. An Expires
// attribute is taken relative to serverNow, so that a server with a wrong clock still gets the lifetime that it means.
func Parse(u weburl.URL, line string, now, serverNow time.Time) (c Cookie, ok bool) {
	line = trim(line)
	pair, rest, _ := strings.Cut(line, ";")
	name, value, named := strings.Cut(pair, "=")
	if !named {
		name, value = "", pair
	}
	c.Name, c.Value = strings.Clone(trim(name)), strings.Clone(trim(value)) // or they would keep a huge line in memory
	attributes, ok := parseAttributes(rest)
	size := len(c.Name) + len(c.Value)
	if !ok || size == 0 || size > maxPairSize || hasControl(c.Name) || hasControl(c.Value) {
		return c, false
	}
	if c.Name == "" && strings.Contains(c.Value, "=") { // a server would take it for a cookie with a name
		return c, false
	}
	_, c.Secure = attributes["secure"]
	_, c.HTTPOnly = attributes["httponly"]
	_, partitioned := attributes["partitioned"]
	if c.Secure && !IsSecure(u) || !c.Secure && (partitioned || strings.EqualFold(attributes["samesite"], "none")) {
		return c, false
	}
	c.Path, c.Expires = pathFor(u, attributes["path"]), expiry(attributes, now, serverNow)
	c.Domain, ok = domainFor(u.Name(), attributes["domain"])
	return c, ok && c.suitsPrefix(attributes)
}

func trim(s string) string { return strings.Trim(s, " \t") }

func hasControl(s string) bool {
	return strings.ContainsFunc(s, func(r rune) bool { return r < ' ' || r == 0x7f })
}

// parseAttributes returns the last value of each attribute, by its name in lower case.
func parseAttributes(text string) (_ map[string]string, ok bool) {
	attributes := map[string]string{}
	for attribute := range strings.SplitSeq(text, ";") {
		name, value, _ := strings.Cut(attribute, "=")
		if name, value = trim(name), trim(value); hasControl(name) || hasControl(value) {
			return nil, false
		}
		if len(value) <= maxAttributeSize {
			attributes[lowerASCII(name)] = value
		}
	}
	return attributes, true
}

// lowerASCII leaves other letters alone, since strings.ToLower would turn the Kelvin sign into a k.
func lowerASCII(s string) string {
	lower := []byte(s)
	for i, b := range lower {
		if 'A' <= b && b <= 'Z' {
			lower[i] += 'a' - 'A'
		}
	}
	return string(lower)
}

// pathFor returns a cookie's path, which by default is the folder of the URL that set it.
func pathFor(u weburl.URL, attribute string) string {
	if !strings.HasPrefix(attribute, "/") {
		path := u.Path()
		return strings.Clone(path[:max(strings.LastIndexByte(path, '/'), 1)])
	}
	return strings.Clone(attribute)
}

// domainFor returns the [Cookie.Domain] for a Domain attribute, and whether the host may set a cookie for that domain.
func domainFor(host, attribute string) (_ string, ok bool) {
	if attribute == "" {
		return strings.Clone(host), true
	}
	domain := lowerASCII(strings.TrimPrefix(attribute, "."))
	if _, err := netip.ParseAddr(host); err == nil {
		return strings.Clone(host), domain == host || domain == "["+host+"]"
	}
	if strings.ContainsFunc(domain, func(r rune) bool { return r > unicode.MaxASCII }) {
		domain, _ = idna.Lookup.ToASCII(domain) // a name that is not valid matches no host
	}
	if _, err := publicsuffix.EffectiveTLDPlusOne(strings.TrimSuffix(domain, ".")); err != nil { // such as co.uk or localhost
		return domain, domain == host
	}
	return "." + domain, strings.HasSuffix("."+host, "."+domain) && Site(domain) == Site(host)
}

func expiry(attributes map[string]string, now, serverNow time.Time) time.Time {
	if seconds, err := strconv.ParseInt(attributes["max-age"], 10, 64); err == nil || errors.Is(err, strconv.ErrRange) {
		return now.Add(time.Duration(min(max(seconds, 0), int64(maxLifetime/time.Second))) * time.Second)
	}
	if date, ok := parseDate(attributes["expires"]); ok {
		return now.Add(min(max(date.Sub(serverNow), 0), maxLifetime))
	}
	return time.Time{}
}

// suitsPrefix reports whether the cookie has the attributes that a prefix of its name, such as __Host-, promises.
func (c Cookie) suitsPrefix(attributes map[string]string) bool {
	name := lowerASCII(cmp.Or(c.Name, c.Value))
	has := func(prefix string) bool { return strings.HasPrefix(name, prefix) }
	host, http := has("__host-"), has("__http-") || has("__host-http-")
	if !host && !http && !has("__secure-") {
		return true
	}
	// A server would take the value of a nameless cookie for a name, so such a value may have no prefix at all.
	return c.Name != "" && c.Secure && (!http || c.HTTPOnly) && (!host || attributes["path"] == "/" && c.Domain[0] != '.')
}

// Key is the same for two cookies if one replaces the other.
func (c Cookie) Key() string { return c.Domain + ";" + c.Name + ";" + c.Path }

// Pair is the cookie as it appears in a Cookie header.
func (c Cookie) Pair() string {
	if c.Name == "" {
		return c.Value
	}
	return c.Name + "=" + c.Value
}

// Expired reports whether the cookie's time is up. A cookie that arrives expired deletes the one with its key.
func (c Cookie) Expired(now time.Time) bool { return !c.Expires.IsZero() && !c.Expires.After(now) }

// MatchesHost reports whether a host's name is within the cookie's domain.
func (c Cookie) MatchesHost(name string) bool {
	return name == c.Domain || c.Domain[0] == '.' && (name == c.Domain[1:] || strings.HasSuffix(name, c.Domain))
}

// MatchesPath reports whether a URL's path, still escaped, is within the cookie's path.
func (c Cookie) MatchesPath(path string) bool {
	rest, ok := strings.CutPrefix(path, c.Path)
	return ok && (rest == "" || rest[0] == '/' || strings.HasSuffix(c.Path, "/"))
}

// Line returns a Set-Cookie line that gives the same cookie when it is parsed at the time now, with the URL that set it.
func (c Cookie) Line(now time.Time) string {
	line := c.Name + "=" + c.Value
	if !strings.Contains(c.Path, ";") { // only a default path can have one, and the URL gives that path again
		line += "; Path=" + c.Path
	}
	if strings.HasPrefix(c.Domain, ".") {
		line += "; Domain=" + c.Domain
	}
	if !c.Expires.IsZero() {
		line += "; Max-Age=" + strconv.FormatInt(int64((c.Expires.Sub(now)+time.Second-1)/time.Second), 10)
	}
	if c.Secure {
		line += "; Secure"
	}
	if c.HTTPOnly {
		line += "; HttpOnly"
	}
	return line
}
