package login

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/dogged-crawler/dogged/internal/weburl"
)

// loginWord matches the part of a URL that says that it is for logging in.
var loginWord = regexp.MustCompile(`(?i)(log|sign)[-_]?(in|on)|auth|anmeld|connexion`)

// IsLoginURL reports whether u is the login page, whatever page either of them would return to afterwards.
func (f *Form) IsLoginURL(u weburl.URL) bool {
	if f.Route != "" { // the whole application is at that URL
		return false
	}
	_, query, _ := strings.Cut(string(u), "?")
	param := f.identifyingParam()
	isParam := func(p string) bool { return weburl.Unescape(p) == param }
	return u.Authority() == f.URL.Authority() && strings.TrimSuffix(u.Path(), "/") == strings.TrimSuffix(f.URL.Path(), "/") &&
		(param == "" || slices.ContainsFunc(strings.Split(query, "&"), isParam))
}

// identifyingParam returns the parameter that makes the login's URL the login page, or "" if its path does.
// That is do=login in /doku.php?id=start&do=login, p=7 in /index.php?p=7, and none in /login/?next=/admin/.
func (f *Form) identifyingParam() (first string) {
	_, query, _ := strings.Cut(string(f.URL), "?")
	for param := range strings.SplitSeq(query, "&") {
		param = weburl.Unescape(param)
		switch _, value, _ := strings.Cut(param, "="); {
		case strings.HasPrefix(value, "/") && !loginWord.MatchString(value) || weburl.HasScheme(value):
			// It is a page to return to.
		case loginWord.MatchString(param) && !loginWord.MatchString(f.URL.Path()):
			return param
		default:
			first = cmp.Or(first, param)
		}
	}
	if loginWord.MatchString(f.URL.Path()) {
		return ""
	}
	return first
}
