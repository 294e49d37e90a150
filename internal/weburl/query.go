package weburl

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/japanese"
)

// japaneseSubstitutions are replacements that the Encoding Standard's Japanese encoders make and Go's do not.
var japaneseSubstitutions = strings.NewReplacer("\u00A5", `\`, "\u203E", "~", "\u2212", "\uFF0D")

// encodeQuery percent-encodes the query of ref in the page's charset, as a browser does on a page that is not in UTF-8,
// because that is what the server expects. A character that the charset lacks is sent as a reference such as &#26085;.
func encodeQuery(ref string, charset encoding.Encoding) string {
	ref, _, _ = strings.Cut(ref, "#")
	before, query, _ := strings.Cut(ref, "?")
	if !strings.ContainsFunc(query, func(r rune) bool { return r >= utf8.RuneSelf }) {
		return ref
	}
	var out strings.Builder
	out.WriteString(before + "?")
	start := 0
	flush := func(end int) {
		encoded, _ := charset.NewEncoder().Bytes([]byte(query[start:end])) // cannot fail: the loop below tried each rune
		for _, b := range encoded {
			if b >= utf8.RuneSelf || b == '#' {
				fmt.Fprintf(&out, "%%%02X", b)
			} else {
				out.WriteByte(b)
			}
		}
	}
	query = strings.ToValidUTF8(query, "\uFFFD")
	if charset == japanese.ShiftJIS || charset == japanese.EUCJP {
		query = japaneseSubstitutions.Replace(query)
	}
	for i, r := range query {
		if _, err := charset.NewEncoder().String(string(r)); err != nil {
			flush(i)
			fmt.Fprintf(&out, "%%26%%23%d%%3B", r)
			start = i + utf8.RuneLen(r)
		}
	}
	flush(len(query))
	return out.String()
}
