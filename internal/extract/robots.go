package extract

import (
	"slices"
	"strings"
)

var robotsTags = MustCSS(`meta[name="robots" i], meta[name="dogged" i]`)

// RobotsMeta reports what a page's robots meta tags and X-Robots-Tag headers ask of us.
func (d *Document) RobotsMeta() (noindex, nofollow bool) {
	var rules []string
	for _, line := range d.response.Header.Values("X-Robots-Tag") {
		// A line may start with the name of the crawler that it is for. So do a few rules, such as max-snippet: 20.
		name, rest, hasName := strings.Cut(strings.ToLower(line), ":")
		if name = strings.TrimSpace(name); name == "dogged" {
			rules = append(rules, rest)
		} else if !hasName || strings.ContainsAny(name, ",_") || strings.HasPrefix(name, "max-") {
			rules = append(rules, line)
		}
	}
	if IsHTML(d.response.Header, d.response.Body) {
		for _, tag := range robotsTags.find(d.Root(), -1) {
			content, _ := tag.Attr("content")
			rules = append(rules, content)
		}
	}
	for rule := range strings.SplitSeq(strings.ToLower(strings.Join(rules, ",")), ",") {
		words := strings.Fields(rule)
		none := len(words) == 1 && words[0] == "none"
		noindex = noindex || none || slices.Contains(words, "noindex")
		nofollow = nofollow || none || slices.Contains(words, "nofollow")
	}
	return noindex, nofollow
}

// IsNofollow reports whether n is a link with rel=nofollow.
func (n Node) IsNofollow() bool {
	rel, _ := n.Attr("rel")
	return slices.Contains(strings.Fields(strings.ToLower(rel)), "nofollow")
}
