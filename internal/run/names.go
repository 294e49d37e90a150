package run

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

var validName = regexp.MustCompile(`^[\pL\pN][\pL\pN\pM._-]*$`)

// CheckName says what keeps a name from being a spider's or a crawl's, which is also a file's.
func CheckName(name string) error {
	if !validName.MatchString(name) || len(name) > 200 {
		return fmt.Errorf("%.60q cannot be a name; use up to 200 letters, digits, dots, dashes and underscores, starting with a letter or digit", name)
	}
	return nil
}

// CheckWindow allows in a window's label what a date or a time needs. It goes into the names of files.
func CheckWindow(window string) error {
	if window != "" && CheckName(strings.NewReplacer(":", "-", "+", "-").Replace(window)) != nil {
		return fmt.Errorf("%.60q cannot be a window's label; use letters, digits and . - _ : +, as in 2030-01-31", window)
	}
	return nil
}

func shortHash(parts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return hex.EncodeToString(sum[:4])
}

// crawlName is the default name of the crawl with these arguments.
func (s *Spider) crawlName(given map[string]string, seeds []*crawl.Request) string {
	if s.bare {
		u := weburl.URL(seeds[0].URL)
		name := strings.Trim(regexp.MustCompile(`[^a-z0-9.]+`).ReplaceAllString(u.Name(), "-"), ".-")
		return fmt.Sprintf("%.100s-%s", cmp.Or(name, "site"), shortHash(string(u)))
	}
	if len(given) == 0 {
		return s.Name
	}
	var parts []string
	for _, name := range slices.Sorted(maps.Keys(given)) {
		parts = append(parts, name, given[name])
	}
	return s.Name + "-" + shortHash(parts...)
}
