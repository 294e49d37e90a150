package weburl

import (
	"crypto/sha256"
	"regexp"
	"slices"
	"strings"

	"github.com/dogged-crawler/dogged/internal/crawl"
)

// The versions of the algorithm that makes keys. A crawl keeps to the version that it began with, because under another
// its pages could look new.
const (
	// FirstKeyRule ignores parameters only in the query.
	FirstKeyRule = 1
	// KeyRule is for new crawls. It also ignores parameters in the path, as in /a;jsessionid=1.
	KeyRule = 2
)

// IgnoredParams are the parameters that do not make a different page. Nil ignores none.
type IgnoredParams struct {
	Globs   []string // for their names
	KeyRule int
}

func (ignore *IgnoredParams) has(name string) bool {
	return ignore != nil && len(ignore.Globs) > 0 && matchAny(ignore.Globs, Unescape(name))
}

var pathParam = regexp.MustCompile(`;[^/;=]+=[^/;]*`)

// Canonical returns u with its query parameters sorted by name, and without the ignored parameters. Nothing is unescaped,
// and the values of a repeated name keep their order, because either change could matter to a server.
func (u URL) Canonical(ignore *IgnoredParams) string {
	if page, route, ok := strings.Cut(string(u), "#"); ok { // a route has a query of its own
		origin := URL(page).Origin() + "/"
		asURL := URL(origin + strings.ReplaceAll(route, "#", "%23"))
		return URL(page).Canonical(ignore) + "#" + asURL.Canonical(ignore)[len(origin):]
	}
	before, query, _ := strings.Cut(string(u), "?")
	if ignore != nil && ignore.KeyRule > FirstKeyRule && strings.Contains(before, ";") {
		before = u.Origin() + pathParam.ReplaceAllStringFunc(u.Path(), func(param string) string {
			if name, _, _ := strings.Cut(param[1:], "="); ignore.has(name) {
				return ""
			}
			return param
		})
	}
	if query == "" {
		return before
	}
	name := func(pair string) string {
		name, _, _ := strings.Cut(pair, "=")
		return name
	}
	pairs := slices.DeleteFunc(strings.Split(query, "&"), func(pair string) bool {
		return pair == "" || ignore.has(name(pair))
	})
	if len(pairs) == 0 {
		return before
	}
	slices.SortStableFunc(pairs, func(a, b string) int { return strings.Compare(name(a), name(b)) })
	return before + "?" + strings.Join(pairs, "&")
}

// Key identifies a request by its method, canonical URL and body.
func Key(method string, u URL, body []byte, ignore *IgnoredParams) crawl.Key {
	// Neither a method nor a URL can hold a line feed, so the parts cannot run together.
	return hash(method + "\n" + u.Canonical(ignore) + "\n" + string(body))
}

// CustomKey identifies a request by a name of the user's choice.
func CustomKey(name string) crawl.Key { return hash("\n" + name) }

func hash(s string) crawl.Key {
	sum := sha256.Sum256([]byte(s))
	return crawl.Key(sum[:len(crawl.Key{})])
}
