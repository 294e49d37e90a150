package launcher

import (
	"regexp"
	"strings"
	"testing"

	"github.com/dogged-crawler/dogged/internal/jobs/job"
)

func TestFileNamesAreSafeAndDistinct(t *testing.T) {
	const hash = `~[0-9a-f]{16}`
	givenFor := map[string]string{}
	for given, want := range map[string]string{
		"shop-1_a.b":                   `shop-1_a\.b`,
		"café au lait":                 `café au lait`,
		strings.Repeat("x", 200):       `x{200}`,
		strings.Repeat("x", 201):       `x{100}` + hash,
		strings.Repeat("x", 202):       `x{100}` + hash,
		"x" + strings.Repeat("é", 100): `xé{49}` + hash, // not cut in the middle of a letter
		"":                             hash,
		"..":                           `__` + hash,
		".hidden":                      `_hidden` + hash,
		"trailing ":                    `trailing_` + hash,
		"a_b":                          `a_b`,
		"a/b":                          `a_b` + hash,
		`a\b`:                          `a_b` + hash,
		"a:b":                          `a_b` + hash,
		"a\nb":                         `a_b` + hash,
		"{time}":                       `_time_` + hash,
	} {
		got := fileName(given)
		if !regexp.MustCompile("^" + want + "$").MatchString(got) {
			t.Errorf("%q became %q; want %s", given, got, want)
		}
		if other, taken := givenFor[got]; taken {
			t.Errorf("%q and %q both became %q", given, other, got)
		}
		givenFor[got] = given
	}
}

func TestJobsWithOneIDShareALogButNotTheirItems(t *testing.T) {
	for duplicate, wantItems := range map[bool]string{false: "shop/books/id.jl", true: "shop/books/id~7.jl"} {
		j := &job.Job{Seq: 7, ID: "id", Spec: job.Spec{Project: "shop", Spider: "books"}, DuplicateID: duplicate}
		if logName(j) != "shop/books/id.log" || itemsName(j) != wantItems {
			t.Errorf("the names are %q and %q; want items in %q", logName(j), itemsName(j), wantItems)
		}
		if path := (Files{Logs: "logs"}).ItemsFile(j); path != "" {
			t.Errorf("without a folder for items, they go to %q", path)
		}
	}
}
