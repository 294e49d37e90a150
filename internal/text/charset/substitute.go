package charset

import (
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/japanese"
)

var japaneseSubstitutions = strings.NewReplacer("\u00A5", `\`, "\u203E", "~", "\u2212", "\uFF0D")

// Substitute prepares text for an encoder. It makes the replacements that the Encoding Standard's Japanese encoders make and
// Go's do not.
func Substitute(text string, target encoding.Encoding) string {
	if target == japanese.ShiftJIS || target == japanese.EUCJP {
		return japaneseSubstitutions.Replace(text)
	}
	return text
}
