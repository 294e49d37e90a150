package job

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

var versionPart = regexp.MustCompile(`\d+|[a-z]+`)

// preReleaseRank orders the words that mark a pre-release. A version with such a word sorts before the same version without it.
var preReleaseRank = map[string]int{
	"dev": -4, "a": -3, "alpha": -3, "b": -2, "beta": -2, "c": -1, "rc": -1, "pre": -1, "preview": -1,
}

var (
	release = regexp.MustCompile(`(?i)^v?\d+([_-]?(a|b|c|rc|alpha|beta|pre|preview|post|dev)\d*)*$`)
	// versionStyle matches, in this order, a date, a time in seconds, a number, and the word before a number.
	versionStyle = regexp.MustCompile(`^(?:(\d{4}-\d\d)|(\d{9,}$)|([vV]?\d)|(\D*))`)
)

// SortVersions sorts the names of versions so that the latest is last. Names of one style, such as r9 and r10, are in natural
// order. Names of different styles, such as 1766732400 and 2026-12-27, are sorted as text, as in Scrapyd.
func SortVersions(names []string) {
	if !slices.ContainsFunc(names, func(name string) bool { return !release.MatchString(name) }) {
		slices.SortFunc(names, compareVersions)
		return
	}
	slices.Sort(names)
	byStyle := map[string][]string{}
	for _, name := range names {
		byStyle[styleOf(name)] = append(byStyle[styleOf(name)], name)
	}
	for _, group := range byStyle {
		slices.SortFunc(group, compareVersions)
	}
	for i, name := range names {
		style := styleOf(name)
		names[i], byStyle[style] = byStyle[style][0], byStyle[style][1:]
	}
}

func styleOf(name string) string {
	groups := versionStyle.FindStringSubmatch(name)[1:]
	return fmt.Sprint(groups[0] != "", groups[1] != "", groups[2] != "", groups[3])
}

// compareVersions compares the names of versions in natural order: 1_9 comes before 1_10, and 1_0rc1 before 1_0.
func compareVersions(a, b string) int {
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
