package weburl

import (
	"net/url"
	"regexp"
	"strings"
)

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
