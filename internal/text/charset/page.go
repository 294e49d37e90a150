// Package charset turns bytes into text: pages as the HTML standard says, and files as editors save them.
package charset

import (
	"bytes"
	"cmp"
	"regexp"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"

	"github.com/dogged-crawler/dogged/internal/text/mediatype"
	"github.com/dogged-crawler/dogged/internal/text/metatag"
)

var (
	// This is how a browser finds the charset in the content of a <meta>.
	charsetParameter = regexp.MustCompile(`(?i)charset\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s;"'][^\s;]*))`)
	xmlDeclaration   = regexp.MustCompile(`^<\?xml[^>]*encoding\s*=\s*(?:"([^"]*)"|'([^']*)')`)
)

// prescan is how far a browser looks for a charset before it starts to parse.
const prescan = 1024

// DecodePage returns a page's body in valid UTF-8. It also returns the charset in which the page's links
// encode their queries, which is nil for UTF-8. contentType is every Content-Type header, joined by commas.
func DecodePage(contentType string, body []byte) ([]byte, encoding.Encoding) {
	charset, body := sniff(contentType, body)
	if charset == unicode.UTF8 && utf8.Valid(body) {
		return body, nil
	}
	text, _ := charset.NewDecoder().Bytes(body) // decoders replace what they cannot read
	if name, _ := htmlindex.Name(charset); strings.HasPrefix(name, "utf-") || name == "replacement" {
		return text, nil
	}
	return text, charset
}

// sniff returns a body's charset, and the body without its BOM. It goes by the BOM, then the Content-Type,
// then a declaration anywhere in the body, and last by whether the body is valid UTF-8.
func sniff(contentType string, body []byte) (encoding.Encoding, []byte) {
	for _, mark := range [][2]string{{"\xEF\xBB\xBF", "utf-8"}, {"\xFE\xFF", "utf-16be"}, {"\xFF\xFE", "utf-16le"}} {
		if rest, ok := bytes.CutPrefix(body, []byte(mark[0])); ok {
			return lookup(mark[1]), rest
		}
	}
	if contentType == "text/html; charset=utf-8" { // most pages need no parsing
		return unicode.UTF8, body
	}
	mediaType, label := mediatype.Extract(contentType)
	if charset := lookup(label); charset != nil {
		return charset, body
	}
	if strings.HasSuffix(mediaType, "json") {
		return cmp.Or(malformedCharset(contentType), unicode.UTF8), body
	}
	if charset := declaredInBody(body); charset != nil {
		return charset, body
	}
	if charset := malformedCharset(contentType); charset != nil {
		return charset, body
	}
	return undeclared(body), body
}

// malformedCharset finds a charset that browsers miss, as in "text/html; charset='koi8-r'". Where they would guess from the
// bytes, this is the better guess. In a list of types, the charset may belong to one that lost.
func malformedCharset(contentType string) encoding.Encoding {
	if strings.Count(contentType, "/") > 1 {
		return nil
	}
	return lookup(submatch(charsetParameter, contentType))
}

// decodePlain decodes a text that has no way to declare its charset, as it would be if it were a page.
func decodePlain(text []byte) []byte {
	text = bytes.TrimPrefix(text, []byte("\uFEFF"))
	if !utf8.Valid(text) {
		text, _ = undeclared(text).NewDecoder().Bytes(text)
	}
	return text
}

// undeclared is the charset of a text that names none: UTF-8 if it has valid UTF-8 beyond ASCII, and otherwise Windows-1252.
func undeclared(body []byte) encoding.Encoding {
	if utf8.Valid(body) && utf8.RuneCount(body) < len(body) {
		return unicode.UTF8
	}
	return charmap.Windows1252
}

func declaredInBody(body []byte) encoding.Encoding {
	for tag := range metatag.All(body, prescan) {
		charset := lookupDeclared(tag["charset"])
		if charset == nil && strings.EqualFold(tag["http-equiv"], "content-type") {
			charset = lookupDeclared(submatch(charsetParameter, tag["content"]))
		}
		if charset != nil {
			return charset
		}
	}
	return declaredInXML(body)
}

func declaredInXML(body []byte) encoding.Encoding {
	return lookupDeclared(submatch(xmlDeclaration, string(body[:min(len(body), 200)])))
}

// lookup returns nil for an unknown label.
func lookup(label string) encoding.Encoding {
	charset, _ := htmlindex.Get(label)
	return charset
}

// lookupDeclared is lookup for a label that was found inside the document.
func lookupDeclared(label string) encoding.Encoding {
	switch charset := lookup(label); charset {
	case lookup("utf-16be"), lookup("utf-16le"): // the label could not have been read as ASCII if that were true
		return unicode.UTF8
	case lookup("x-user-defined"):
		return charmap.Windows1252
	default:
		return charset
	}
}

func submatch(re *regexp.Regexp, s string) string {
	if match := re.FindStringSubmatch(s); match != nil {
		return strings.Join(match[1:], "")
	}
	return ""
}
