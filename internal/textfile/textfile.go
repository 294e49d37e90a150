// Package textfile reads text as editors save it, on any system.
package textfile

import (
	"bytes"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// Decode returns data in UTF-8 with no BOM, and with every line ending in a line
// feed. What has no BOM and is not UTF-8 is taken for Windows-1252.
func Decode(data []byte) string {
	guess := unicode.UTF8
	switch {
	case len(data) >= 2 && data[0] != 0 && data[1] == 0:
		guess = unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)
	case len(data) >= 2 && data[0] == 0 && data[1] != 0:
		guess = unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)
	case !utf8.Valid(data):
		guess = charmap.Windows1252
	}
	text, _, _ := transform.Bytes(unicode.BOMOverride(guess.NewDecoder()), data) // decoders replace what they cannot read
	return lineEnds.Replace(string(bytes.TrimSuffix(text, []byte("\x1A"))))
}
