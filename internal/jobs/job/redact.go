package job

import (
	"regexp"
	"strings"
)

var (
	secretName = regexp.MustCompile(`(?i:passw|secret|token|credential|cookie|header|signature|(^|[^a-z]|api)(key|auth|authorization|pass|pwd|dsn)($|[^a-z]))|[a-z](Key|Auth|Pass)`)
	userInfo   = regexp.MustCompile(`(^[^/:@\s]*:|://[^/:@\s]*:|://)[^/\s]*@`)
	queryPair  = regexp.MustCompile(`[?&][^=&?\s]+=[^&#\s]*`)
)

// Redact hides the values whose names suggest a secret, and the same in URLs.
func Redact(values map[string]string) map[string]string {
	shown := make(map[string]string, len(values))
	for name, value := range values {
		shown[name] = redact(name, value)
	}
	return shown
}

func redact(name, value string) string {
	if secretName.MatchString(name) {
		return "***"
	}
	return queryPair.ReplaceAllStringFunc(userInfo.ReplaceAllString(value, "$1***@"), func(pair string) string {
		if name, _, _ := strings.Cut(pair, "="); secretName.MatchString(name) {
			return name + "=***"
		}
		return pair
	})
}
