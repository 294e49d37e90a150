package charset

import (
	"bytes"
	"strings"
	"testing"

	"github.com/dogged-crawler/dogged/internal/testkit/conformance"
)

func TestHTML5libEncodings(t *testing.T) {
	count := 0
	for name, data := range conformance.Files(t, "encoding/*.dat") {
		for _, c := range bytes.Split(data, []byte("#data\n"))[1:] {
			body, rest, _ := bytes.Cut(c, []byte("\n#encoding\n"))
			label, _, _ := strings.Cut(string(rest), "\n")
			count++
			if got, _, _ := sniff("", body); got != lookup(label) {
				t.Errorf("%s: got %v, want %s, for %.200q", name, got, label, body)
			}
		}
	}
	if count != 82 {
		t.Errorf("read %d cases, want 82", count)
	}
}

func TestDecodePage(t *testing.T) {
	const (
		feed1251 = "<?xml version='1.0' encoding='windows-1251'?><rss>"
		russian  = "\xE4\xEE\xEC"
	)
	late := strings.Repeat(" ", 2000) + "<body><meta charset=koi8-r>"
	for name, c := range map[string]struct{ contentType, body, wantEnd string }{
		"a stray byte":                  {"text/html", "<p>café \xFF für", "café \uFFFD für"},
		"a stray byte and one accent":   {"text/html", "<p>café\x92s", "café\uFFFDs"},
		"a character cut in half":       {"text/html", "<p>日本 \xE8\xAA", "日本 \uFFFD"},
		"Windows-1252":                  {"text/html", "<p>caf\xE9 f\xFCr \x80", "café für €"},
		"German that is UTF-8 by luck":  {"text/html", "<p>\x84gro\xDF\x93", "„groß“"},
		"French that is UTF-8 by luck":  {"text/html", "<p>\xAB caf\xE9\xA0\xBB", "« café\u00A0»"},
		"Windows-1252, a little UTF-8":  {"text/html", "<p>\xE9 \xE8 \xE0 é", "é è à Ã©"},
		"a late meta":                   {"text/html", late + "\xC4", "д"},
		"a late meta in UTF-8":          {"text/html", late + "д", "д"},
		"a declaration":                 {"application/rss+xml", feed1251 + russian, "дом"},
		"a declaration after junk":      {"text/xml", "\n<b>Notice</b>\n" + feed1251 + russian, "дом"},
		"a declaration served as HTML":  {"text/html", "\n" + feed1251 + russian, "дом"},
		"a meta in a feed":              {"text/xml", feed1251 + "<![CDATA[<p><meta charset=utf-8>" + russian, "дом"},
		"a meta in an undeclared feed":  {"text/xml", "<rss><![CDATA[<p><meta charset=koi8-r>дом", "дом"},
		"a declaration inside a feed":   {"text/xml", "<rss><![CDATA[" + feed1251 + "дом", "дом"},
		"a meta in XHTML":               {"application/xhtml+xml", "<meta charset='koi8-r'/>\xC4", "д"},
		"the header before declaration": {"text/xml; charset=koi8-r", feed1251 + "\xC4", "д"},
		"a true header":                 {"text/xml; charset=utf-8", feed1251 + "дом", "дом"},
		"a false header":                {"text/xml; charset=utf-8", feed1251 + russian, "дом"},
		"the BOM before both":           {"text/xml; charset=koi8-r", "\uFEFF" + feed1251 + "дом", "дом"},
		"UTF-16 with no BOM":            {"text/xml", "<\x00?\x00x\x00\x34\x04", "<?xд"},
		"ASCII bytes that are not text": {"text/html; charset=iso-2022-jp", "\x1B$BF|\x1B(B", "日"},
	} {
		if got, _ := DecodePage(c.contentType, []byte(c.body)); !strings.HasSuffix(string(got), c.wantEnd) {
			t.Errorf("%s: got %q, want it to end in %q", name, bytes.TrimSpace(got), c.wantEnd)
		}
	}
}

func TestUTF8IsNotCopied(t *testing.T) {
	for _, contentType := range []string{"text/html; charset=utf-8", "text/html;charset=UTF-8", "text/html", "text/xml", ""} {
		for _, text := range []string{"<p>plain", "<p>café", "<meta charset=utf-8>café"} {
			body := []byte(text)
			if got, _ := DecodePage(contentType, body); &got[0] != &body[0] {
				t.Errorf("%q as %q was copied", text, contentType)
			}
		}
	}
}
