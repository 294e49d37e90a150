// Package rawjson reads and writes JSON as bytes, so that numbers are not rounded and fields keep their order.
package rawjson

import (
	"bytes"
	"encoding/json"
	"io"
	"slices"
	"unicode/utf8"

	"github.com/tidwall/gjson"
)

// AppendString appends s as a JSON string. Unlike encoding/json and gjson it leaves <, > and & unescaped, and it allocates
// only to grow out. Invalid UTF-8 becomes U+FFFD.
func AppendString(out []byte, s string) []byte {
	const hex = "0123456789abcdef"
	out = append(slices.Grow(out, len(s)+len(`""`)), '"')
	for {
		plain := 0
		for plain < len(s) && isPlain[s[plain]] {
			plain++
		}
		if out, s = append(out, s[:plain]...), s[plain:]; s == "" {
			return append(out, '"')
		}
		r, size := utf8.DecodeRuneInString(s)
		switch s = s[size:]; {
		case r == '"' || r == '\\':
			out = append(out, '\\', byte(r))
		case r == '\n':
			out = append(out, `\n`...)
		case r < ' ' || r == 0x85 || r == 0x2028 || r == 0x2029: // some readers take the last three for line breaks
			out = append(out, '\\', 'u', hex[r>>12], hex[r>>8&15], hex[r>>4&15], hex[r&15])
		default:
			out = utf8.AppendRune(out, r)
		}
	}
}

// isPlain is true of the ASCII characters that a JSON string holds as they are.
var isPlain = func() (table [256]bool) {
	for c := ' '; c < utf8.RuneSelf; c++ {
		table[c] = c != '"' && c != '\\'
	}
	return table
}()

// Marshal encodes v as one line of valid UTF-8, and leaves <, > and & unescaped.
func Marshal(v any) ([]byte, error) {
	var out bytes.Buffer
	err := NewEncoder(&out).Encode(v)
	line := bytes.TrimSuffix(out.Bytes(), []byte("\n"))
	if !utf8.Valid(line) { // which is far quicker than the copy
		line = bytes.ToValidUTF8(line, []byte("\uFFFD"))
	}
	return line, err
}

// NewEncoder returns an encoder that leaves <, > and & unescaped.
func NewEncoder(w io.Writer) *json.Encoder {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	return encoder
}

// EachField visits the members of an object in order.
func EachField(object []byte, visit func(name string, value gjson.Result)) {
	gjson.ParseBytes(object).ForEach(func(name, value gjson.Result) bool {
		visit(name.Str, value)
		return true
	})
}

// Text returns the content of a string, "" for null, and the JSON of any other value.
func Text(v gjson.Result) string {
	if v.Type == gjson.String || v.Type == gjson.Null {
		return v.Str
	}
	return v.Raw
}
