package charset

import (
	"strings"
	"testing"
	"testing/iotest"
)

func TestFilesAsEditorsSaveThem(t *testing.T) {
	long := strings.Repeat("plain\n", 2000) // longer than any library's look at the start
	for name, c := range map[string]struct{ saved, want string }{
		"UTF-8":                 {long + "Köln €", long + "Köln €\n"},
		"UTF-8 with a BOM":      {"\uFEFFKöln\n", "Köln\n"},
		"Windows-1252":          {long + "K\xF6ln \x80\n", long + "Köln €\n"},
		"UTF-16, little-endian": {"\xFF\xFEK\x00\xF6\x00\r\x00\n\x00\xAC\x20", "Kö\n€\n"},
		"UTF-16, big-endian":    {"\xFE\xFF\x00K\x00\xF6", "Kö\n"},
		"any line ends":         {"a\r\n\r\nb\r\rc\n\nd\r", "a\n\nb\n\nc\n\nd\n"},
		"files joined together": {"Köln\n\uFEFFBonn\nK\xF6ln\n", "Köln\nBonn\nKöln\n"},
		"a quoted declaration":  {"<meta charset=koi8-r> Köln\n", "<meta charset=koi8-r> Köln\n"},
		"empty":                 {"", ""},
	} {
		if got := DecodeFile([]byte(c.saved)); got != c.want {
			t.Errorf("%s: got %q", name, strings.TrimPrefix(got, long))
		}
		got := ""
		for lines := NewLineScanner(iotest.OneByteReader(strings.NewReader(c.saved))); lines.Scan(); {
			got += lines.Text() + "\n"
		}
		if got != c.want {
			t.Errorf("%s, a byte at a time: got %q", name, strings.TrimPrefix(got, long))
		}
	}
}
