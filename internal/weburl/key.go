package weburl

import (
	"crypto/sha256"
	"slices"
	"strings"

	"github.com/dogged-crawler/dogged/internal/crawl"
)

// KeyRule is the version of the algorithm that makes keys. A crawl stores it, because under another algorithm every page
// would look new.
const KeyRule = 1

// Canonical returns u with its query parameters sorted by name, and without the parameters whose names match a glob in
// ignore. Nothing is unescaped, and the values of a repeated name keep their order, because either change could matter to a
// server.
func (u URL) Canonical(ignore []string) string {
	before, query, _ := strings.Cut(string(u), "?")
	if query == "" {
		return before
	}
	name := func(pair string) string {
		name, _, _ := strings.Cut(pair, "=")
		return name
	}
	pairs := slices.DeleteFunc(strings.Split(query, "&"), func(pair string) bool {
		return pair == "" || len(ignore) > 0 && matchAny(ignore, Unescape(name(pair)))
	})
	if len(pairs) == 0 {
		return before
	}
	slices.SortStableFunc(pairs, func(a, b string) int { return strings.Compare(name(a), name(b)) })
	return before + "?" + strings.Join(pairs, "&")
}

// Key identifies a request by its method, canonical URL and body.
func Key(method string, u URL, body []byte, ignore []string) crawl.Key {
	// Neither a method nor a URL can hold a line feed, so the parts cannot run together.
	return hash(method + "\n" + u.Canonical(ignore) + "\n" + string(body))
}

// CustomKey identifies a request by a name of the user's choice.
func CustomKey(name string) crawl.Key { return hash("\n" + name) }

func hash(s string) crawl.Key {
	sum := sha256.Sum256([]byte(s))
	return crawl.Key(sum[:len(crawl.Key{})])
}
