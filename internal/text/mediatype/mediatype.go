// Package mediatype reads Content-Type headers as browsers do, where mime.ParseMediaType gives up on any flaw.
package mediatype

import (
	"strings"

	"golang.org/x/net/http/httpguts"
)

const space = " \t\r\n"

// Extract is the Fetch standard's "extract a MIME type". Its argument is every Content-Type header, joined by commas. The
// last valid type wins, and if it has no charset it keeps the one that was given for the same type just before.
//
// It returns the type in lower case without its parameters, or "" if there is no valid type.
func Extract(header string) (mediaType, charset string) {
	var inherited string
	for header != "" {
		var value string
		value, header = cutAtComma(header)
		next, parameters := parseType(value)
		if next == "" || next == "*/*" {
			continue
		}
		label, hasCharset := findCharset(parameters)
		if next != mediaType {
			inherited = label
		}
		if mediaType, charset = next, label; !hasCharset {
			charset = inherited
		}
	}
	return mediaType, charset
}

// cutAtComma cuts text at the first comma that is not in quotes.
func cutAtComma(text string) (before, after string) {
	for rest := text; ; {
		i := strings.IndexAny(rest, `,"`)
		if i < 0 {
			return text, ""
		}
		if rest[i] == ',' {
			return text[:len(text)-len(rest)+i], rest[i+1:]
		}
		_, rest = unquote(rest[i:])
	}
}

// parseType returns "" for a type that is not valid. Like Chromium, and unlike the standard, it ignores what follows the type
// after a space or a bracket, as in "text/html charset=utf-8".
func parseType(value string) (mediaType, parameters string) {
	mediaType, parameters, _ = strings.Cut(strings.TrimLeft(value, space), ";")
	if end := strings.IndexAny(mediaType, space+"("); end >= 0 {
		mediaType = mediaType[:end]
	}
	kind, subtype, _ := strings.Cut(mediaType, "/")
	if !httpguts.ValidHeaderFieldName(kind) || !httpguts.ValidHeaderFieldName(subtype) { // both are tokens, as names are
		return "", ""
	}
	return strings.ToLower(mediaType), parameters
}

// findCharset returns the value of the first charset parameter.
func findCharset(parameters string) (label string, found bool) {
	for rest := parameters; ; {
		end := strings.IndexAny(rest, ";=")
		if end < 0 {
			return "", false
		}
		name, hasValue := strings.TrimLeft(rest[:end], space), rest[end] == '='
		if rest = rest[end+1:]; !hasValue {
			continue
		}
		quoted := strings.HasPrefix(rest, `"`)
		if quoted {
			label, rest = unquote(rest)
			_, rest, _ = strings.Cut(rest, ";")
		} else {
			label, rest, _ = strings.Cut(rest, ";")
			label = strings.TrimRight(label, space)
		}
		if (quoted || label != "") && strings.EqualFold(name, "charset") {
			return label, true
		}
	}
}

// unquote reads the quoted string at the start of text. Its closing quote may be missing.
func unquote(text string) (value, rest string) {
	var unquoted []byte
	for i := 1; i < len(text); i++ {
		if text[i] == '"' {
			return string(unquoted), text[i+1:]
		}
		if text[i] == '\\' && i+1 < len(text) {
			i++
		}
		unquoted = append(unquoted, text[i])
	}
	return string(unquoted), ""
}
