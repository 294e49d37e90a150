package extract

import (
	"bytes"
	"net/http"
	"regexp"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
)

var (
	// A lenient reading, as browsers make: mime.ParseMediaType gives up on any flaw.
	charsetParameter = regexp.MustCompile(`(?i)charset\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s;"'][^\s;]*))`)
	xmlDeclaration   = regexp.MustCompile(`^<\?xml[^>]*encoding\s*=\s*(?:"([^"]*)"|'([^']*)')`)
)

// MediaType returns the content type in lower case, without its parameters.
func MediaType(header http.Header) string {
	mediaType, _, _ := strings.Cut(header.Get("Content-Type"), ";")
	return strings.ToLower(strings.TrimSpace(mediaType))
}

// IsHTML reports whether a body is HTML by its type or, if it has none, by its looks.
func IsHTML(header http.Header, body []byte) bool {
	if mediaType := MediaType(header); mediaType != "" {
		return mediaType == "text/html" || mediaType == "application/xhtml+xml"
	}
	return strings.HasPrefix(http.DetectContentType(bytes.TrimPrefix(body, []byte("\uFEFF"))), "text/html")
}

// sniff returns a body's charset, and the body without its BOM. It goes by the
// BOM, then the header, then a declaration anywhere in the body, and last by
// whether the body is valid UTF-8.
func sniff(header http.Header, body []byte) (encoding.Encoding, []byte) {
	for _, mark := range [][2]string{{"\xEF\xBB\xBF", "utf-8"}, {"\xFE\xFF", "utf-16be"}, {"\xFF\xFE", "utf-16le"}} {
		if rest, ok := bytes.CutPrefix(body, []byte(mark[0])); ok {
			return named(mark[1]), rest
		}
	}
	contentType := header.Get("Content-Type")
	if strings.HasSuffix(contentType, "; charset=utf-8") { // most pages need no regexp
		return unicode.UTF8, body
	}
	if charset := named(submatch(charsetParameter, contentType)); charset != nil {
		return charset, body
	}
	if strings.HasSuffix(MediaType(header), "json") {
		return unicode.UTF8, body
	}
	if charset := declared(body); charset != nil {
		return charset, body
	}
	if utf8.Valid(body) && utf8.RuneCount(body) < len(body) {
		return unicode.UTF8, body
	}
	return charmap.Windows1252, body
}

func named(label string) encoding.Encoding {
	charset, _ := htmlindex.Get(label) // nil stands for an unknown label
	return charset
}

func submatch(re *regexp.Regexp, s string) string {
	if match := re.FindStringSubmatch(s); match != nil {
		return strings.Join(match[1:], "")
	}
	return ""
}

func declared(body []byte) encoding.Encoding {
	var charset encoding.Encoding
	for tag := range metas(body, prescan) {
		charset = named(tag["charset"])
		if charset == nil && strings.EqualFold(tag["http-equiv"], "content-type") {
			charset = named(submatch(charsetParameter, tag["content"]))
		}
		if charset != nil {
			break
		}
	}
	if charset == nil {
		charset = named(submatch(xmlDeclaration, string(body[:min(len(body), 200)])))
	}
	if charset == nil {
		return nil
	}
	switch name, _ := htmlindex.Name(charset); name {
	case "utf-16be", "utf-16le": // it could not have been read this far if it were
		return unicode.UTF8
	case "x-user-defined":
		return charmap.Windows1252
	}
	return charset
}

// prescan is how far a browser looks for a charset before it parses, when it
// does not yet know a script from markup.
const prescan = 1024

// decode returns body in valid UTF-8, and the charset in which its links encode
// their queries, which is nil for UTF-8.
func decode(header http.Header, body []byte) ([]byte, encoding.Encoding) {
	charset, body := sniff(header, body)
	if charset == unicode.UTF8 && utf8.Valid(body) {
		return body, nil
	}
	text, _ := charset.NewDecoder().Bytes(body) // decoders replace what they cannot read
	if name, _ := htmlindex.Name(charset); strings.HasPrefix(name, "utf-") || name == "replacement" {
		return text, nil
	}
	return text, charset
}
