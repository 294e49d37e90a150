package job

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
)

var versionPart = regexp.MustCompile(`\d+|[a-z]+`)

// preReleaseRank orders the words that mark a pre-release. A version with such a word sorts before the same version without it.
var preReleaseRank = map[string]int{
	"dev": -4, "a": -3, "alpha": -3, "b": -2, "beta": -2, "c": -1, "rc": -1, "pre": -1, "preview": -1,
}

// CompareVersions compares the names of versions in natural order: 1_9 comes before 1_10, and 1_0rc1 before 1_0.
func CompareVersions(a, b string) int {
	parts := func(name string) []string {
		all := versionPart.FindAllString(strings.ToLower(name), -1)
		if len(all) > 1 && all[0] == "v" {
			all = all[1:]
		}
		return append(all, "")
	}
	class := func(part string) int {
		switch {
		case part == "":
			return 0
		case part[0] <= '9':
			return 2
		}
		return cmp.Or(preReleaseRank[part], 1)
	}
	return cmp.Or(slices.CompareFunc(parts(a), parts(b), func(x, y string) int {
		if class(x) == 2 && class(y) == 2 {
			x, y = strings.TrimLeft(x, "0"), strings.TrimLeft(y, "0")
			return cmp.Or(len(x)-len(y), strings.Compare(x, y))
		}
		return cmp.Or(class(x)-class(y), strings.Compare(x, y))
	}), strings.Compare(a, b))
}
