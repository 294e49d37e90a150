package form

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"net/url"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"

	"github.com/dogged-crawler/dogged/internal/fetch"
	"github.com/dogged-crawler/dogged/internal/text/charset"
)

// pickCharset returns the first known charset in a form's accept-charset, or else the page's, for which nil means UTF-8.
func pickCharset(accepted string, page encoding.Encoding) encoding.Encoding {
	for label := range strings.FieldsSeq(strings.ReplaceAll(accepted, ",", " ")) {
		if known, err := htmlindex.Get(label); err == nil {
			if name, _ := htmlindex.Name(known); strings.HasPrefix(name, "utf-16") || name == "replacement" {
				return unicode.UTF8 // these cannot be sent
			}
			return known
		}
	}
	return cmp.Or(page, unicode.UTF8)
}

// charsetName returns a charset's name in the Encoding Standard's spelling.
func charsetName(e encoding.Encoding) string {
	switch name, _ := htmlindex.Name(e); {
	case name == "shift_jis":
		return "Shift_JIS"
	case name == "big5":
		return "Big5"
	case name == "gb18030" || name == "macintosh" || strings.HasPrefix(name, "windows-") || strings.HasPrefix(name, "x-"):
		return name
	default:
		return strings.ToUpper(name)
	}
}

var (
	newlineNormalizer = strings.NewReplacer("\r\n", "\r\n", "\r", "\r\n", "\n", "\r\n")
	// A browser escapes the tilde and not the asterisk, and url.QueryEscape does the opposite.
	escapeCorrector = strings.NewReplacer("~", "%7E", "%2A", "*")
	partNameEscaper = strings.NewReplacer("\r", "%0D", "\n", "%0A", `"`, "%22")
)

// encodeEntries converts names and values to a charset, in place, with CRLF for each newline. A character that the charset
// lacks becomes a reference such as &#26085;.
func encodeEntries(entries []entry, target encoding.Encoding) []entry {
	encoder := encoding.HTMLEscapeUnsupported(target.NewEncoder())
	encode := func(text string) string {
		text = newlineNormalizer.Replace(text)
		if target == unicode.UTF8 {
			return text
		}
		text = charset.Substitute(text, target)
		text, _ = encoder.String(strings.ToValidUTF8(text, "\uFFFD")) // cannot fail, since any character can be escaped
		return text
	}
	for i, e := range entries {
		entries[i].name, entries[i].value = encode(e.name), encode(e.value)
	}
	return entries
}

// serialize returns the body of a POST.
func serialize(entries []entry, enctype string) (contentType string, body []byte) {
	switch enctype {
	case "multipart/form-data":
		return multipart(entries)
	case "text/plain":
		for _, e := range entries {
			body = fmt.Appendf(body, "%s=%s\r\n", e.name, e.value)
		}
		return enctype, body
	}
	return fetch.FormType, urlencoded(entries)
}

func urlencoded(entries []entry) (body []byte) {
	escape := func(text string) string { return escapeCorrector.Replace(url.QueryEscape(text)) }
	for i, e := range entries {
		if i > 0 {
			body = append(body, '&')
		}
		body = fmt.Appendf(body, "%s=%s", escape(e.name), escape(e.value))
	}
	return body
}

// multipart takes its boundary from a hash of the entries. A request's key covers its body, so with a random boundary two
// equal submissions would not be seen as duplicates. No value can contain the boundary, as it would have to contain its own hash.
func multipart(entries []entry) (contentType string, body []byte) {
	hash := sha256.Sum256(urlencoded(entries))
	boundary := fmt.Sprintf("----FormBoundary%x", hash[:16])
	for _, e := range entries {
		body = fmt.Appendf(body, "--%s\r\nContent-Disposition: form-data; name=\"%s\"", boundary, partNameEscaper.Replace(e.name))
		if e.isFile {
			body = append(body, "; filename=\"\"\r\nContent-Type: application/octet-stream"...)
		}
		body = fmt.Appendf(body, "\r\n\r\n%s\r\n", e.value)
	}
	return "multipart/form-data; boundary=" + boundary, fmt.Appendf(body, "--%s--\r\n", boundary)
}
