package robots

import (
	"maps"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/dogged-crawler/dogged/internal/testkit/conformance"
)

func TestRules(t *testing.T) {
	for _, c := range []struct {
		name, body, path string
		want             bool
	}{
		{"BOM", "\uFEFFUser-agent: *\nDisallow: /a", "/a", false},
		{"Latin-1 comment", "# caf\xE9\nUser-agent: *\nDisallow: /a # \xE9", "/a", false},
		{"own group wins", "User-agent: *\nDisallow: /\nUser-agent: Dogged/1.0\nDisallow: /b", "/a", true},
		{"a longer name is not ours", "User-agent: doggedbot\nDisallow: /", "/a", true},
		{"a delay ends a group", "User-agent: *\nCrawl-delay: 1\n\nUser-agent: bad\nDisallow: /", "/a", true},
		{"longest match", "User-agent: *\nDisallow: /a\nAllow: /a/b", "/a/b/c", true},
		{"tie allows", "User-agent: *\nDisallow: /a\nAllow: /a", "/a", true},
		{"anchor", "User-agent: *\nDisallow: /*.pdf$", "/a.pdf?x", true},
		{"query", "User-agent: *\nDisallow: /*?sort=", "/a?sort=1", false},
		{"escaped star", "User-agent: *\nDisallow: /a-%2A", "/a-*", false},
		{"escape case", "User-agent: *\nDisallow: /caf%c3%a9", "/caf%C3%A9", false},
		{"escaped slash is no slash", "User-agent: *\nDisallow: /a%2Fb", "/a/b", true},
		{"itself", "User-agent: *\nDisallow: /", "/robots.txt", true},
		{"cut rule", "User-agent: *\nDisallow: /\n#" + strings.Repeat("x", MaxSize-36) + "\nAllow: /public", "/a", false},
	} {
		if got := Parse([]byte(c.body), "dogged").Allows(c.path); got != c.want {
			t.Errorf("%s: Allows(%q) = %v", c.name, c.path, got)
		}
	}
}

func TestCrawlDelay(t *testing.T) {
	for body, want := range map[string]time.Duration{
		"User-agent: *\nCrawl-delay: 1.5":                              1500 * time.Millisecond,
		"User-agent: other\nCrawl-delay: 9\nDisallow:\nUser-agent: *":  0,
		"User-agent: *\nCrawl-delay: soon\nCrawl-delay: NaN\nDisallow": 0,
		"User-agent: *\nCrawl-delay: 1e99":                             365 * 24 * time.Hour,
	} {
		if got := Parse([]byte(body), "dogged").Delay; got != want {
			t.Errorf("%q: delay %v, want %v", body, got, want)
		}
	}
}

// knownDifferences lists the cases of Google's suite in which we differ on purpose, with the reason.
var knownDifferences = map[string]string{
	"non-ascii-paths /foo/bar/ツ DISALLOWED":   "RFC 9309 escapes both sides before it compares them",
	"non-ascii-paths /foo/bar/baz DISALLOWED": "RFC 9309 unescapes unreserved characters before it compares them",
	"index-page /allowed-slash/ ALLOWED":      "only Google takes index.html to stand for its folder",
}

func TestGoogleSuite(t *testing.T) {
	// The files are protobuf text, of which only `name: value` matters here.
	quoted := regexp.MustCompile(`"(?:[^"\\]|\\.)*"`)
	field := regexp.MustCompile(`(\w+):\s*((?:` + quoted.String() + `\s*)+|[A-Z_]+)`)
	count, stale := 0, maps.Clone(knownDifferences)
	for name, data := range conformance.Files(t, "robots/correctness/*.textproto") {
		values := map[string]string{}
		for _, m := range field.FindAllStringSubmatch(string(data), -1) {
			values[m[1]] = ""
			for _, part := range quoted.FindAllString(m[2], -1) {
				text, err := strconv.Unquote(strings.ReplaceAll(part, `\'`, `'`))
				if err != nil {
					t.Fatalf("%s: %s: %v", name, part, err)
				}
				values[m[1]] += text
			}
			if m[1] != "expected_outcome" {
				continue
			}
			count++
			path := "/"
			if parts := strings.SplitN(values["testurl"], "/", 4); len(parts) == 4 {
				path += parts[3]
			}
			matches := Parse([]byte(values["robotstxt"]), values["useragent"]).Allows(path) == (m[2] == "ALLOWED")
			id := strings.TrimSuffix(name, ".textproto") + " " + path + " " + m[2]
			if matches {
				continue
			}
			delete(stale, id)
			if knownDifferences[id] == "" {
				t.Errorf("%s, for %q, in %q", id, values["useragent"], values["robotstxt"])
			}
		}
	}
	if len(stale) > 0 {
		t.Errorf("these are listed as deliberate, and are met: %q", stale)
	}
	if count != 146 {
		t.Errorf("read %d expectations, want 146", count)
	}
}
