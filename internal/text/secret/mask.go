package secret

import (
	"net/url"
	"regexp"
	"strings"
)

var (
	userInfo = regexp.MustCompile(`^([^/?#]*//)(?:([^/?#:]*:))?[^/?#]*@`)
	// Where a URL is malformed, its password may hold anything.
	malformedUserInfo = regexp.MustCompile(`^((?:[^/?#]*//)?[^/?#:]*):[^/].*@`)
)

// MaskURL hides the password or token before the @ of a text that was meant as one URL, well-formed or not.
// The rest stays, so that the user can find the link.
func MaskURL(text string) string {
	if !strings.Contains(text, "@") {
		return text
	}
	if u, err := url.Parse(text); err == nil && (u.Host != "" || u.Scheme == "mailto") {
		return userInfo.ReplaceAllString(text, "${1}${2}xxxxx@")
	}
	return malformedUserInfo.ReplaceAllString(text, "$1:xxxxx@")
}

var (
	userInfoInText = regexp.MustCompile(`(^[^/:@\s]*:|://[^/:@\s]*:|://)[^/\s]*@`)
	queryParam     = regexp.MustCompile(`[?&][^=&?\s]+=[^&#\s]*`)
	// slashedPassword matches a password with a slash that is not escaped, as in an AWS key. A port, followed by a path that
	// has an @, looks the same, so the password must not start as a port does, except in an S3 URL, which has none.
	slashedPassword = regexp.MustCompile(`(?i)(s3://[^/:@\s]*:)[^@\s]*@|(://[^/:@\s\[?#]*:)\d*[^\d/?#@,\s][^@,\s]*@`)
)

// Mask returns a named value as it may be shown. It hides the whole of a secret, and of a value that holds
// headers, since any of those may be one. In any other value, it hides the secrets of each URL.
func Mask(name, value string) string {
	if hidesAll(name) {
		return "***"
	}
	value = slashedPassword.ReplaceAllString(value, "$1$2***@")
	return queryParam.ReplaceAllStringFunc(userInfoInText.ReplaceAllString(value, "$1***@"), func(param string) string {
		if name, _, _ := strings.Cut(param, "="); hidesAll(name) {
			return name + "=***"
		}
		return param
	})
}

func hidesAll(name string) bool {
	return IsName(name) || strings.Contains(strings.ToLower(name), "header")
}

// MaskAll returns a copy of values with [Mask] applied to each.
func MaskAll(values map[string]string) map[string]string {
	shown := make(map[string]string, len(values))
	for name, value := range values {
		shown[name] = Mask(name, value)
	}
	return shown
}
