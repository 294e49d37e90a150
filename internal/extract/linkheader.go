package extract

import (
	"net/http"
	"regexp"
	"slices"
	"strings"
)

var (
	linkValue     = regexp.MustCompile(`<([^>]*)>((?:"(?:[^"\\]|\\.)*"|[^,"<])*)`)
	linkParameter = regexp.MustCompile(`;\s*([^\s=;]+)\s*(?:=\s*("(?:[^"\\]|\\.)*"|[^;]*))?`)
)

// HeaderLink returns the URL that the Link header (RFC 8288) gives for a relation such as "next", or "" if there is none.
func HeaderLink(header http.Header, relation string) string {
	for _, link := range linkValue.FindAllStringSubmatch(strings.Join(header.Values("Link"), ","), -1) {
		for _, p := range linkParameter.FindAllStringSubmatch(link[2], -1) {
			if strings.EqualFold(p[1], "rel") &&
				slices.Contains(strings.Fields(strings.ToLower(strings.Trim(p[2], `"' `))), strings.ToLower(relation)) {
				return link[1]
			}
		}
	}
	return ""
}
