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

// This is how a browser finds the charset in the content of a <meta>.
var charsetParameter = regexp.MustCompile(`(?i)charset\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s;"'][^\s;]*))`)

// prescan is how far a browser looks for a charset before it starts to parse.
const prescan = 1024

// DecodePage returns a page's body in valid UTF-8. It also returns the charset in which the page's links
// encode their queries, which is nil for UTF-8. contentType is every Content-Type header, joined by commas.
//
// A body that is in UTF-8 already is read once, and is not copied.
func DecodePage(contentType string, body []byte) ([]byte, encoding.Encoding) {
	charset, text, form := sniff(contentType, body)
	_, singleByte := charset.(*charmap.Charmap)
	switch {
	case charset == unicode.UTF8 && form != notUTF8:
		return text, nil
	case singleByte && form == onlyASCII:
		return text, charset
	}
	text, _ = charset.NewDecoder().Bytes(text) // decoders replace what they cannot read
	if name, _ := htmlindex.Name(charset); strings.HasPrefix(name, "utf-") || name == "replacement" {
		return text, nil
	}
	return text, charset
}

// sniff returns a body's charset, the body without its BOM, and its form. It goes by the BOM, then the Content-Type,
// then a declaration in the body, and last by whether the body looks like UTF-8.
func sniff(contentType string, body []byte) (encoding.Encoding, []byte, byteForm) {
	charset, body := cutBOM(body)
	form := formOf(body)
	if charset == nil {
		charset = unmarked(contentType, body, form)
	}
	return charset, body, form
}

// cutBOM returns the charset that a body's first bytes give away, or nil, and the body without its BOM.
func cutBOM(body []byte) (encoding.Encoding, []byte) {
	for _, mark := range [][2]string{{"\xEF\xBB\xBF", "utf-8"}, {"\xFE\xFF", "utf-16be"}, {"\xFF\xFE", "utf-16le"}} {
		if rest, ok := bytes.CutPrefix(body, []byte(mark[0])); ok {
			return lookup(mark[1]), rest
		}
	}
	for _, start := range [][2]string{{"\x00<\x00?\x00x", "utf-16be"}, {"<\x00?\x00x\x00", "utf-16le"}} {
		if bytes.HasPrefix(body, []byte(start[0])) {
			return lookup(start[1]), body
		}
	}
	return nil, body
}

// unmarked returns the charset of a body that has no BOM.
func unmarked(contentType string, body []byte, form byteForm) encoding.Encoding {
	if contentType == "text/html; charset=utf-8" { // most pages need no parsing
		return unicode.UTF8
	}
	mediaType, label := mediatype.Extract(contentType)
	isXML := strings.HasSuffix(mediaType, "/xml") || strings.HasSuffix(mediaType, "+xml")
	charset := lookup(label)
	switch {
	case isXML && charset == unicode.UTF8 && form == notUTF8 && !mostlyUTF8(body):
		// Many servers add charset=utf-8 to every reply. Here the bytes show that it is false.
		return cmp.Or(declaredInXML(body), charset)
	case charset != nil:
		return charset
	case strings.HasSuffix(mediaType, "json"):
		return cmp.Or(malformedCharset(contentType), unicode.UTF8)
	case isXML:
		// A <meta> in a feed belongs to the markup of some entry.
		if charset = declaredInXML(body); charset == nil && mediaType == "application/xhtml+xml" {
			charset = declaredInMeta(body, form)
		}
	default:
		if charset = declaredInMeta(body, form); charset == nil {
			charset = declaredInXML(body)
		}
	}
	if charset == nil {
		charset = malformedCharset(contentType)
	}
	switch {
	case charset != nil:
		return charset
	case form == validUTF8, form == onlyASCII && isXML, form == notUTF8 && mostlyUTF8(body):
		return unicode.UTF8
	}
	return charmap.Windows1252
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
	return decodeUTF8Or(charmap.Windows1252, bytes.TrimPrefix(text, []byte("\uFEFF")))
}

// decodeUTF8Or decodes text as UTF-8 if it looks like that, and otherwise in the other charset.
func decodeUTF8Or(other encoding.Encoding, text []byte) []byte {
	if utf8.Valid(text) {
		return text
	}
	if mostlyUTF8(text) {
		other = unicode.UTF8
	}
	text, _ = other.NewDecoder().Bytes(text)
	return text
}

// declaredInMeta searches the whole page only if the bytes leave a doubt. Browsers too stop at the end of the head.
func declaredInMeta(body []byte, form byteForm) encoding.Encoding {
	tags := metatag.All
	if form == validUTF8 {
		tags = metatag.InHead
	}
	for tag := range tags(body, prescan) {
		charset := lookupDeclared(tag["charset"])
		if charset == nil && strings.EqualFold(tag["http-equiv"], "content-type") {
			charset = lookupDeclared(submatch(charsetParameter, tag["content"]))
		}
		if charset != nil {
			return charset
		}
	}
	return nil
}

// lookup returns nil for an unknown label.
func lookup(label string) encoding.Encoding {
	if label == "" {
		return nil
	}
	charset, _ := htmlindex.Get(label)
	return charset
}

// lookupDeclared is lookup for a label that was found inside the document.
func lookupDeclared(label string) encoding.Encoding {
	switch charset := lookup(label); charset {
	case nil, unicode.UTF8:
		return charset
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
