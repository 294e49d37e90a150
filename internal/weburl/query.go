package weburl

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"

	"github.com/dogged-crawler/dogged/internal/text/charset"
)

// encodeQuery percent-encodes the query of ref in the page's charset, as a browser does on a page that is not in UTF-8,
// because that is what the server expects. A character that the charset lacks is sent as a reference such as &#26085;.
func encodeQuery(ref string, target encoding.Encoding) string {
	ref, _, _ = strings.Cut(ref, "#")
	before, query, _ := strings.Cut(ref, "?")
	if !strings.ContainsFunc(query, func(r rune) bool { return r >= utf8.RuneSelf }) {
		return ref
	}
	var out strings.Builder
	out.WriteString(before + "?")
	start := 0
	flush := func(end int) {
		encoded, _ := target.NewEncoder().Bytes([]byte(query[start:end])) // cannot fail: the loop below tried each rune
		for _, b := range encoded {
			if b >= utf8.RuneSelf || b == '#' {
				fmt.Fprintf(&out, "%%%02X", b)
			} else {
				out.WriteByte(b)
			}
		}
	}
	query = charset.Substitute(strings.ToValidUTF8(query, "\uFFFD"), target)
	for i, r := range query {
		if _, err := target.NewEncoder().String(string(r)); err != nil {
			flush(i)
			fmt.Fprintf(&out, "%%26%%23%d%%3B", r)
			start = i + utf8.RuneLen(r)
		}
	}
	flush(len(query))
	return out.String()
}
