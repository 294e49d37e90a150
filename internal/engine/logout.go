package engine

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/fetch/cookie"
	"github.com/dogged-crawler/dogged/internal/text/secret"
	"github.com/dogged-crawler/dogged/internal/weburl"
)

// logoutWord matches a segment of a path, or a name or value in a query, that suggests a logout link.
var logoutWord = regexp.MustCompile(`(?i)^(?:\w+[:._-]?)??(?:(?:log|sign)[-_]?(?:out|off)|abmelden|deconnexion)(?:\.\w{1,6})?$`)

// looksLikeLogout goes by the URL's words alone. Such a URL is sent with care, but is not dropped for that.
func looksLikeLogout(u weburl.URL) bool {
	_, ok := namedLogoutPattern(u)
	return ok
}

// logoutCommand matches a path that ends in the command to log out, or a query that has it as the action.
var logoutCommand = regexp.MustCompile(
	`(?i)(?:^[^?]*/|[?&](?:do|act|action|mode|cmd|op|task)=|[?&])(?:log[-_]?(?:out|off)|sign[-_]?out)(?:\.\w{1,6}|/)?(?:$|[?&=])`)

// isSignedLogout reports whether a URL is the command to log out together with a token, as in /logout?sesskey=4f2a.
// Sending it could not show what it does: once its session is over, its token is too, and it gets some harmless page.
func isSignedLogout(u weburl.URL) bool {
	return looksLikeLogout(u) && hasTokenParam(u) && logoutCommand.MatchString(u.PathAndQuery())
}

// logoutPattern stands for the URLs that log the crawl out. They often differ only in a token, or in the page to return to.
type logoutPattern struct {
	// path is a URL up to its query. A final * stands for any rest.
	path string
	// params must all be in the query, each as NAME=VALUE. The value * stands for any.
	params []string
}

// splitQuery turns a URL into a pattern with the same path and parameters. It also parses what String returns.
func splitQuery(u string) logoutPattern {
	path, query, _ := strings.Cut(u, "?")
	return logoutPattern{path, strings.FieldsFunc(query, func(r rune) bool { return r == '&' })}
}

func (p logoutPattern) String() string {
	return strings.TrimSuffix(p.path+"?"+strings.Join(p.params, "&"), "?")
}

func (p logoutPattern) matches(u logoutPattern) bool {
	lacks := func(param string) bool {
		return !slices.ContainsFunc(u.params, func(has string) bool { return matchesStart(param, has) })
	}
	return matchesStart(p.path, u.path) && !slices.ContainsFunc(p.params, lacks) && (len(u.params) == 0 || !p.isBare())
}

// isBare reports whether p is a URL with no query and no telling word. It then stands for that URL alone, since
// /index.php may log out while /index.php?page=1 does not.
func (p logoutPattern) isBare() bool {
	return len(p.params) == 0 && !looksLikeLogout(weburl.URL(p.path))
}

// matchesStart reports whether text equals a pattern, in which a final * stands for any rest.
func matchesStart(pattern, text string) bool {
	prefix, isPrefix := strings.CutSuffix(pattern, "*")
	return text == pattern || isPrefix && strings.HasPrefix(text, prefix)
}

// widen returns a pattern for both p and other, if they differ only in a token or have some parameter in common.
// So /item?id=5 and /item?id=8 have none, since they may be just two pages out of many.
func (p logoutPattern) widen(other logoutPattern) (wide logoutPattern, ok bool) {
	const minTokenLength = 8
	wide.path = p.path
	var hasCommon, hasPlain bool
	for _, param := range p.params {
		name, value, _ := strings.Cut(param, "=")
		if slices.Contains(other.params, param) {
			hasCommon = true
		} else {
			hasPlain = hasPlain || len(value) < minTokenLength && !secret.IsName(name)
			param = name + "=*"
		}
		wide.params = append(wide.params, param)
	}
	return wide, wide.matches(other) && (hasCommon || !hasPlain)
}

// namedLogoutPattern returns the part of a URL that looks like a logout. For /wiki/start?do=logout&token=1,
// that is do=logout on any page. For /account/logout/4f2a?next=/, it is anything below /account/logout/.
func namedLogoutPattern(u weburl.URL) (logoutPattern, bool) {
	split := splitQuery(string(u))
	for _, param := range split.params {
		name, value, _ := strings.Cut(param, "=")
		if logoutWord.MatchString(weburl.Unescape(name)) || logoutWord.MatchString(weburl.Unescape(value)) {
			return logoutPattern{u.Origin() + "/*", []string{param}}, true
		}
	}
	path := u.Origin()
	for segment := range strings.SplitSeq(strings.TrimPrefix(u.Path(), "/"), "/") {
		path += "/" + segment
		if logoutWord.MatchString(segment) {
			if path != split.path {
				path += "/*"
			}
			return logoutPattern{path: path}, true
		}
	}
	return logoutPattern{}, false
}

// maxLogoutPatterns is far more than the ways in which any site logs out. Further logout links are still dropped, one by one.
const maxLogoutPatterns = 100

// logouts is what a run knows about the links that end its session. It belongs to the loop.
type logouts struct {
	patterns []logoutPattern
	// harmlessPages are the latest pages with a query that were fetched in a session. No pattern is widened to match one.
	harmlessPages []weburl.URL
	// sessionCookies name the cookies that the last login set, and harmlessCookies those whose deletion ended no session.
	sessionCookies, harmlessCookies []string
}

func (l *logouts) add(p logoutPattern) (isNew bool) {
	if isNew = len(l.patterns) < maxLogoutPatterns && !l.covers(p); isNew {
		l.patterns = append(l.patterns, p)
	}
	return isNew
}

func (l *logouts) covers(u logoutPattern) bool {
	return slices.ContainsFunc(l.patterns, func(p logoutPattern) bool { return p.matches(u) })
}

func (l *logouts) isKnown(u weburl.URL) bool {
	return len(l.patterns) > 0 && l.covers(splitQuery(string(u)))
}

// learn adds a pattern for a URL that has proved to log the crawl out. If its words say nothing, the pattern is the URL itself,
// until a second URL with the same path shows which parts of the query matter.
func (l *logouts) learn(u weburl.URL) (p logoutPattern, isNew bool) {
	if p, named := namedLogoutPattern(u); named {
		return p, l.add(p)
	}
	p = splitQuery(string(u))
	for _, other := range l.patterns {
		wide, ok := p.widen(other)
		matchesPage := func(page weburl.URL) bool { return wide.matches(splitQuery(string(page))) }
		if ok && !slices.ContainsFunc(l.harmlessPages, matchesPage) {
			return wide, l.add(wide)
		}
	}
	return p, l.add(p)
}

func (l *logouts) noteHarmless(u weburl.URL) {
	const maxHarmlessPages = 1000
	if strings.Contains(string(u), "?") {
		l.harmlessPages = append(l.harmlessPages[max(0, len(l.harmlessPages)+1-maxHarmlessPages):], u)
	}
}

// endsSession reports whether deleting these cookies looks like the end of the session.
func (l *logouts) endsSession(deleted []string) bool {
	return slices.ContainsFunc(deleted, func(name string) bool {
		return slices.Contains(l.sessionCookies, name) && !slices.Contains(l.harmlessCookies, name)
	})
}

func (l *logouts) ignoreCookies(deleted []string) {
	for _, name := range deleted {
		if l.endsSession([]string{name}) {
			l.harmlessCookies = append(l.harmlessCookies, name)
		}
	}
}

// cookieChanges returns the names of the cookies that a response sets, and of those that it deletes.
func cookieChanges(response *crawl.Response) (set, deleted []string) {
	now, isDeleted := time.Now(), map[string]bool{}
	for _, line := range response.Header.Values("Set-Cookie") {
		if c, ok := cookie.Parse(weburl.URL(response.URL), line, now, now); ok {
			isDeleted[c.Name] = c.Expired(now) || strings.Trim(c.Value, `"`) == "" // the last line for a name counts
		}
	}
	for _, name := range slices.Sorted(maps.Keys(isDeleted)) {
		if isDeleted[name] {
			deleted = append(deleted, name)
		} else {
			set = append(set, name)
		}
	}
	return set, deleted
}
