package spider

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/weburl"
)

// A command finds its crawl again by the name that is made here, so these rules must not change.

var notInName = regexp.MustCompile(`[^a-z0-9.]+`)

// CrawlName is the default name of a bound spider's crawl: the spider's name, with a hash of any arguments that
// were given. For a bare URL, which is the first seed, it is the host's name with a hash of the URL, followed by
// -rendered and the content format if they apply.
func (s *Spider) CrawlName(seeds []*crawl.Request) string {
	if s.isBareURL {
		u := weburl.URL(seeds[0].URL)
		name := strings.Trim(notInName.ReplaceAllString(u.Name(), "-"), ".-")
		name = fmt.Sprintf("%.100s-%s", cmp.Or(name, "site"), shortHash(string(u)))
		if s.Render != nil {
			name += "-rendered"
		}
		if s.content != "" {
			name += "-" + string(s.content)
		}
		return name
	}
	given := s.Options.Args
	if len(given) == 0 {
		return s.Name
	}
	var parts []string
	for _, name := range slices.Sorted(maps.Keys(given)) {
		parts = append(parts, name, given[name])
	}
	return s.Name + "-" + shortHash(parts...)
}

// Digest is stored with each run, so that the next can tell whether the spider has changed.
func (s *Spider) Digest() string { return shortHash(s.Definition) }

func shortHash(parts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return hex.EncodeToString(sum[:4])
}
