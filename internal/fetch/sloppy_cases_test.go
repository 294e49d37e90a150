package fetch_test

import (
	"bytes"
	"compress/gzip"
	"compress/zlib"
	"fmt"
	"io"
	"strings"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/zstd"
)

// sloppyReply is what a server sends before it hangs up, and what dogged makes of it.
type sloppyReply struct {
	name, raw string
	want      string // the status, the header X-A if there is one, and the body; or "fails"
	// differs, if set, is why Chromium makes something else of it. docs/crawling.md lists the same differences.
	differs string
}

const (
	statusOK    = "HTTP/1.1 200 OK\r\n"
	sizedHello  = "Content-Length: 5\r\n\r\nhello"
	saysChunked = "Transfer-Encoding: chunked\r\n\r\n"
	inChunks    = statusOK + saysChunked
	chunkHello  = "5\r\nhello\r\n0\r\n\r\n"
	readsHello  = "200 hello"
	replyFails  = "fails"

	neverCut     = "a reply that is cut or corrupt is never taken as whole"
	dropsNothing = "dogged reads all of a page of which Chromium reads less or nothing"
	noControls   = "net/http allows no control byte in a header"
)

func packed[W io.WriteCloser](newWriter func(io.Writer) W, text string) string {
	var b bytes.Buffer
	w := newWriter(&b)
	_, _ = io.WriteString(w, text)
	_ = w.Close()
	return b.String()
}

func coded(coding, body string) string {
	return fmt.Sprintf("%sContent-Encoding: %s\r\nContent-Length: %d\r\n\r\n%s", statusOK, coding, len(body), body)
}

func withoutLast(n int, s string) string { return s[:len(s)-n] }

func sloppyReplies() []sloppyReply {
	gz, zl, br := packed(gzip.NewWriter, "hello"), packed(zlib.NewWriter, "hello"), packed(brotli.NewWriter, "hello")
	zs := packed(func(w io.Writer) *zstd.Encoder { e, _ := zstd.NewWriter(w); return e }, "hello")
	named := packed(func(w io.Writer) *gzip.Writer {
		z := gzip.NewWriter(w)
		z.Name, z.Comment, z.Extra = "a.html", "a page", []byte("extra")
		return z
	}, "hello")
	page := strings.Repeat("hello", 40)
	labelled := func(coding string, length int, body string) string {
		return fmt.Sprintf("%sContent-Encoding: %s\r\nContent-Length: %d\r\n\r\n%s", statusOK, coding, length, body)
	}
	long := func(n int) string { return statusOK + "X-B: " + strings.Repeat("b", n) + "\r\n" + sizedHello }
	return []sloppyReply{
		{"tidy", statusOK + sizedHello, readsHello, ""},

		{"a line with no colon", statusOK + "oops\r\nX-A: a\r\n" + sizedHello, "200 [a] hello", ""},
		{"a control byte", statusOK + "X-B: a\x01b\x7f\r\n" + sizedHello, readsHello, ""},
		{"a value with a control byte", statusOK + "X-A: a\x01b\r\n" + sizedHello, "200 [a b] hello", noControls},
		{"a NUL", statusOK + "X-B: a\x00b\r\n" + sizedHello, replyFails, ""},
		{"bare LF", "HTTP/1.1 200 OK\nX-A: a\nContent-Length: 5\n\nhello", "200 [a] hello", ""},
		{"bare CR", statusOK + "X-B: b\rX-A: a\r\n" + sizedHello, "200 [a] hello", ""},
		{"CR CR LF", statusOK + "X-A: a\r\r\n" + sizedHello, "200 [a] hello", ""},
		{"a folded line", statusOK + "X-A: a\r\n \t b\r\n" + sizedHello, "200 [a b] hello", ""},
		{"a folded length", statusOK + "Content-Length:\r\n 5\r\n\r\nhello!", readsHello, ""},
		{"a fold with nothing before it", statusOK + " X-A: a\r\n" + sizedHello, readsHello, ""},
		{"a fold after a line with no colon", statusOK + "X-A: a\r\noops\r\n b\r\n" + sizedHello, "200 [a] hello", ""},
		{"a space before the colon", statusOK + "X-A : a\r\nContent-Length\t: 5\r\n\r\nhello!", "200 [a] hello", ""},
		{"bad names", statusOK + ": a\r\nX A: a\r\nX\xe9: a\r\n" + sizedHello, readsHello, ""},
		{"a header of 200 KiB", long(200 << 10), readsHello, ""},
		{"a header of 600 KiB", long(600 << 10), readsHello, dropsNothing},
		{"a header of over 1 MiB", long(1 << 20), replyFails, ""},
		{"a cut header", statusOK + "X-B: b\r\n", replyFails, neverCut},
		{"two locations", statusOK + "Location: /a\r\nLocation: /b\r\n" + sizedHello, replyFails, ""},
		{"one location twice", statusOK + "Location: /a\r\nLocation: /a\r\n" + sizedHello, readsHello, ""},
		{
			"two dispositions", statusOK + "Content-Disposition: inline\r\nContent-Disposition: x\r\n" + sizedHello,
			readsHello, dropsNothing,
		},

		{"no reason", "HTTP/1.1 404\r\n" + sizedHello, "404 hello", ""},
		{"no status", "HTTP/1.1\r\n" + sizedHello, readsHello, ""},
		{"a word for a status", "HTTP/1.1 OK\r\n" + sizedHello, readsHello, ""},
		{"no space after the status", "HTTP/1.1   404Gone\r\n" + sizedHello, "404 hello", ""},
		{"a status of 999", "HTTP/1.1 999 No\r\n" + sizedHello, "999 hello", ""},
		{"a status of four digits", "HTTP/1.1 2000 OK\r\n" + sizedHello, replyFails, "a status has three digits"},
		{"lower case", "http/1.1 200 ok\r\n" + sizedHello, readsHello, ""},
		{"no version", "HTTP 404 No\r\n" + sizedHello, "404 hello", ""},
		{"version 2", "HTTP/2 200\r\n" + sizedHello, readsHello, ""},
		{"version 1.2", "HTTP/1.2 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n" + chunkHello, readsHello, ""},
		{"a blank line first", "\r\n" + statusOK + sizedHello, readsHello, ""},
		{"a BOM first", "\xef\xbb\xbf" + statusOK + sizedHello, readsHello, ""},
		{"four bytes of junk first", "junk" + statusOK + sizedHello, readsHello, ""},
		{"five bytes of junk first", "junk!" + statusOK + sizedHello, replyFails, ""},
		{"HTTP/0.9 on an odd port", "<p>hello there</p>", replyFails, ""},
		{"nothing", "", replyFails, ""},
		{"1xx", "HTTP/1.1 100 Continue\n\nHTTP/1.1 102\r\nX-A: a\r\noops\r\n\r\n" + statusOK + sizedHello, readsHello, ""},
		{"early hints", "HTTP/1.1 103 Early Hints\r\nContent-Length: 3\r\n\r\n" + statusOK + sizedHello, readsHello, ""},
		{"only 1xx", "HTTP/1.1 100 Continue\r\n\r\n", replyFails, ""},
		{"204 with a body", "HTTP/1.1 204 No Content\r\n" + sizedHello, "204 ", ""},
		{"205 with a body", "HTTP/1.1 205 Reset\r\n" + sizedHello, "205 ", ""},

		{"a list of lengths", statusOK + "Content-Length: 5, 5\r\n\r\nhello!", readsHello, ""},
		{"a length twice", statusOK + "Content-Length: 5\r\n" + sizedHello, readsHello, ""},
		{"lengths that disagree", statusOK + "Content-Length: 4\r\n" + sizedHello, replyFails, ""},
		{"a list that disagrees", statusOK + "Content-Length: 5, 4\r\n\r\nhello", replyFails, ""},
		{"a word for a length", statusOK + "Content-Length: five\r\n\r\nhello", readsHello, ""},
		{"a negative length", statusOK + "Content-Length: -1\r\n\r\nhello", readsHello, ""},
		{"a length with a sign", statusOK + "Content-Length: +4\r\n\r\nhello", readsHello, ""},
		{"an empty length", statusOK + "Content-Length:\r\n\r\nhello", readsHello, ""},
		{"a length that overflows", statusOK + "Content-Length: 99999999999999999999\r\n\r\nhello", readsHello, ""},
		{"no length", statusOK + "\r\nhello", readsHello, ""},
		{"a second response", statusOK + sizedHello + statusOK + "Content-Length: 5\r\n\r\nwrong", readsHello, ""},
		{"a cut body", statusOK + "Content-Length: 6\r\n\r\nhello", replyFails, ""},
		{"a cut body with a list of lengths", statusOK + "Content-Length: 6,6\r\n\r\nhello", replyFails, ""},

		{"chunked twice", statusOK + strings.Repeat("Transfer-Encoding: chunked\r\n", 2) + "\r\n" + chunkHello, readsHello, ""},
		{"chunked in a list", statusOK + "Transfer-Encoding: Chunked, identity\r\n\r\n" + chunkHello, readsHello, ""},
		{"identity", statusOK + "Transfer-Encoding: identity\r\n" + sizedHello, readsHello, ""},
		{"a length beside chunked", statusOK + "Content-Length: 2, 3\r\n" + saysChunked + chunkHello, readsHello, ""},
		{"chunked in HTTP/1.0", "HTTP/1.0 200 OK\r\nTransfer-Encoding: chunked\r\n\r\nhello", readsHello, ""},
		{"chunk lines that end in LF", inChunks + "2\nhe\n3\r\nllo\n0\n\n", readsHello, ""},
		{"chunk extensions", inChunks + "5;a=\"b\";" + strings.Repeat("c", 8000) + "\r\nhello\r\n0;d\r\n\r\n", readsHello, ""},
		{"padded chunk sizes", inChunks + "000000000000000000005   \r\nhello\r\n0 ;a\r\n\r\n", readsHello, ""},
		{
			"bad trailers", statusOK + "Trailer: Content-Length\r\n" + saysChunked + "5\r\nhello\r\n0\r\noops\r\n\r\n",
			readsHello, "",
		},
		{"junk after the last chunk", inChunks + chunkHello + "junk", readsHello, ""},
		{"a space before a chunk size", inChunks + " " + chunkHello, replyFails, ""},
		{"0x before a chunk size", inChunks + "0x" + chunkHello, replyFails, ""},
		{"a chunk that is too long", inChunks + "4\r\nhello\r\n0\r\n\r\n", replyFails, ""},
		{"a blank line for a chunk size", inChunks + "5\r\nhello\r\n\r\n0\r\n\r\n", replyFails, ""},
		{"no last chunk", inChunks + "5\r\nhello\r\n", replyFails, ""},
		{"no line after the last chunk", inChunks + "5\r\nhello\r\n0\r\n", replyFails, ""},
		{"a cut chunk", inChunks + "6\r\nhello", replyFails, ""},

		{"gzip with a name", coded("X-GZIP", named), readsHello, ""},
		{"gzip without its last 8 bytes", coded("gzip", withoutLast(8, gz)), readsHello, ""},
		{"gzip without its last 3 bytes", coded("gzip", withoutLast(3, gz)), readsHello, ""},
		{"gzip cut by its connection", withoutLast(8, coded("gzip", gz)), replyFails, ""},
		{"gzip with its decoded length", labelled("gzip", len(page), packed(gzip.NewWriter, page)), "200 " + page, ""},
		{"brotli with its decoded length", labelled("br", len(page), packed(brotli.NewWriter, page)), "200 " + page, ""},
		{"gzip with nearly its decoded length", labelled("gzip", len(page)+1, packed(gzip.NewWriter, page)), replyFails, ""},
		{"gzip and junk, cut", withoutLast(1, coded("gzip", gz+"some junk")), replyFails, ""},
		{"gzip with a wrong checksum", coded("gzip", withoutLast(8, gz)+"XXXX\x05\x00\x00\x00"), replyFails, neverCut},
		{"gzip with cut data", coded("gzip", withoutLast(12, gz)), replyFails, neverCut},
		{"gzip and junk", coded("gzip", gz+"\n<!-- cached -->"), readsHello, ""},
		{"two gzip members", coded("gzip", gz+gz), "200 hellohello", dropsNothing},
		{"gzip twice", coded("gzip\r\nContent-Encoding: gzip", packed(gzip.NewWriter, gz)), readsHello, ""},
		{"gzip that is not", coded("gzip", "hello, and more"), replyFails, ""},
		{"gzip of nothing", coded("gzip", ""), "200 ", ""},
		{"a charset for a coding", coded("utf-8", "hello"), readsHello, ""},
		{"many odd codings", coded("none, identity, text, 8bit, binary", "hello"), readsHello, ""},
		{"untrue gzip beside junk", coded("gzip, utf-8", "hello"), readsHello, ""},
		{"true gzip beside junk", coded("gzip, utf-8", gz), readsHello, dropsNothing},
		{"zlib without its checksum", coded("deflate", withoutLast(4, zl)), readsHello, ""},
		{"zlib with a wrong checksum", coded("deflate", withoutLast(4, zl)+"XXXX"), replyFails, ""},
		{"zlib and junk", coded("deflate", zl+"junk"), readsHello, ""},
		{"raw deflate", coded("deflate", withoutLast(4, zl[2:])), readsHello, ""},
		{"raw deflate and its checksum", coded("deflate", zl[2:]), readsHello, ""},
		{"brotli and junk", coded("br", br+"\n"), readsHello, ""},
		{"cut brotli", coded("br", withoutLast(2, br)), replyFails, neverCut},
		{"zstd", coded("zstd", zs), readsHello, ""},
		{"zstd and junk", coded("zstd", zs+"some junk"), replyFails, ""},
	}
}

// sloppyType is a page's header lines and body, and what dogged makes of them.
type sloppyType struct {
	header, body string
	want         string // "not HTML", or the letter that the byte E4 is decoded to
	differs      string
}

func sloppyTypes() []sloppyType {
	const (
		page                    = "<html><meta charset=iso-8859-7><p>\xe4"
		byMeta, koi8, cp1251    = "δ", "Д", "д"
		notHTML, is, nextHeader = "not HTML", "Content-Type: ", "\r\nContent-Type: "
	)
	return []sloppyType{
		{is + "text/html, text/html", page, byMeta, ""},
		{is + "text/plain, TEXT/HTML", page, byMeta, ""},
		{is + "text/html, text/plain", page, notHTML, ""},
		{is + "text/plain" + nextHeader + "text/html;charset=koi8-r", page, koi8, ""},
		{is + "text/html;charset=koi8-r" + nextHeader + "text/html", page, koi8, ""},
		{is + "text/html;charset=koi8-r" + nextHeader + "text/html;charset=windows-1251", page, cp1251, ""},
		{is + "text/plain;charset=koi8-r, text/html", page, byMeta, ""},
		{is + "text/html;charset=koi8-r, */*, nonsense,", page, koi8, ""},
		{is + `text/html;a=", text/plain";charset=koi8-r`, page, koi8, ""},
		{is + `text/html;a="charset=windows-1251;";CHARSET="koi\8-r"`, page, koi8, ""},
		{is + `text/html;charset="koi8-r`, page, koi8, ""},
		{is + "text/html;charset=koi8-r;charset=windows-1251", page, koi8, ""},
		{is + "text/html;charset=koi8-r; charset=utf-8", page, koi8, ""},
		{is + "text/html;;charset;charset=koi8-r", page, koi8, ""},
		{is + "text/html;xcharset=koi8-r", page, byMeta, ""},
		{is + "text/html;charset='koi8-r'", page, byMeta, ""},
		{is + "text/html;charset =koi8-r", page, byMeta, ""},
		{is + "text/html;charset=nonsense", page, byMeta, ""},
		{is + "text/html charset=koi8-r", page, byMeta, ""},
		{is + "text/html;charset='koi8-r'", "<p>\xe4", koi8, "a malformed charset is a better guess than the bytes give"},
		{is, page, byMeta, ""},
		{is + "html", page, byMeta, ""},
		{is + "*/*", page, byMeta, ""},
		{is + "unknown/unknown", page, byMeta, ""},
		{is + "application/unknown", page, byMeta, ""},
		{is + "text/plain", page, notHTML, ""},
		{"X-A: a", "\n <!DOCTYPE html\n>" + page, byMeta, ""},
		{"X-A: a", "hello " + page, notHTML, ""},
		{"X-Content-Type-Options: NoSniff", page, notHTML, ""},
		{"X-A: a", "<pre>" + page, notHTML, "the standard matches whole tag names, and Chromium their first letters"},
	}
}

func (s sloppyType) raw() string { return statusOK + s.header + "\r\n\r\n" + s.body }
