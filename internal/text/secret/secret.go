// Package secret holds the one rule for what counts as a secret, and hides secrets in what is shown.
//
// A value is a secret if its name suggests one (see [IsName]), or if it is the password or token in a URL.
// (Package pgurl takes the password out of a PostgreSQL URL by itself, because the result is stored as a feed's name.)
package secret

import "regexp"

var (
	// Most words count anywhere in a name. The short ones count only as whole words, or "passenger" would be a secret.
	secretWord = regexp.MustCompile(`(?i:auth|cookie|token|key|secret|passw|session|signature|credential|jwt|bypass)|` +
		`(?i:(^|[^a-z]|api)(pass|pwd|dsn)($|[^a-z]))|[a-z]Pass`)
	// harmlessWord matches the common words that merely contain one of those.
	harmlessWord  = regexp.MustCompile(`(?i)keyword|author`)
	authorization = regexp.MustCompile(`(?i)authori[sz]`)
)

// IsName reports whether the name of a header, an argument, a setting or a query parameter suggests that its
// value is a secret. It errs on the side of yes.
func IsName(name string) bool {
	return secretWord.MatchString(name) &&
		(authorization.MatchString(name) || secretWord.MatchString(harmlessWord.ReplaceAllString(name, " ")))
}
