package download

import (
	"net/http"
	"strings"
	"testing"

	"github.com/dogged-crawler/dogged/internal/crawl"
)

func TestFilePath(t *testing.T) {
	for _, c := range []struct{ url, contentType, want string }{
		{"http://a.test:8080/img/Logo.PNG?v=2", "image/jpeg", "a.test/Logo-KEY.png"},
		{"http://a.test/src.tar.gz", "", "a.test/src-KEY.tar.gz"},
		{"http://a.test/caf%C3%A9%20menu.pdf", "", "a.test/café-menu-KEY.pdf"},
		{"http://a.test/", "text/html", "a.test/file-KEY.html"},
		{"http://a.test/get.php?id=1", "application/pdf", "a.test/get-KEY.pdf"},
		{"http://a.test/get.php", "application/x-unknown", "a.test/get-KEY.php"},
		{"http://a.test/..%2F..%5Cup%00.txt", "", "a.test/up-KEY.txt"},
		{"http://a.test/" + strings.Repeat("x", 300), "", "a.test/" + strings.Repeat("x", 50) + "-KEY"},
		{"http://con.test/a.txt", "", "_con.test/a-KEY.txt"},
		{"http://[2001:db8::1]/a.txt", "", "2001-db8-1/a-KEY.txt"},
		{"http://../a.txt", "", "host/a-KEY.txt"},
	} {
		r := &crawl.Request{URL: c.url, Key: crawl.Key{1, 2, 3, 4, 5, 6, 7, 8, 9}}
		if got, want := filePath(r, c.contentType), strings.Replace(c.want, "KEY", "0102030405060708", 1); got != want {
			t.Errorf("%s: got %s, want %s", c.url, got, want)
		}
	}
}

func TestBodyRangeOfAPartialResponse(t *testing.T) {
	for _, c := range []struct {
		contentRange string
		start, total int64
		ok           bool
	}{
		{"bytes 0-9/10", 0, 10, true},
		{"bytes 4-6/10", 4, 10, true},
		{"bytes 5000000000-5999999999/6000000000", 5e9, 6e9, true},
		{contentRange: ""},
		{contentRange: "bytes 4-9/*"},
		{contentRange: "bytes */10"},
		{contentRange: "bytes 4-10/10"},
		{contentRange: "bytes 6-4/10"},
		{contentRange: "bytes -1-4/10"},
	} {
		header := http.Header{"Content-Range": {c.contentRange}}
		start, total, ok := bodyRange(&crawl.Response{Status: http.StatusPartialContent, Header: header})
		if ok != c.ok || ok && (start != c.start || total != c.total) {
			t.Errorf("%q: got %d, %d, %v", c.contentRange, start, total, ok)
		}
	}
}

func TestBodyRangeOfAWholeResponse(t *testing.T) {
	for _, c := range []struct {
		method, length, coding string
		total                  int64
	}{
		{http.MethodGet, "10", "", 10},
		{http.MethodGet, "10", "Identity", 10},
		{http.MethodGet, "10", "gzip", -1},
		{http.MethodGet, "", "", -1},
		{http.MethodHead, "10", "", -1},
	} {
		start, total, ok := bodyRange(&crawl.Response{
			Request: &crawl.Request{Method: c.method}, Status: http.StatusOK,
			Header: http.Header{"Content-Length": {c.length}, "Content-Encoding": {c.coding}},
		})
		if start != 0 || total != c.total || !ok {
			t.Errorf("%+v: got %d, %d, %v", c, start, total, ok)
		}
	}
}

func TestOnlyAStrongValidatorIsUsed(t *testing.T) {
	const date, soon, later = "Mon, 02 Jan 2006 15:04:05 GMT", "Mon, 02 Jan 2006 15:04:35 GMT", "Mon, 02 Jan 2006 15:05:05 GMT"
	for _, c := range []struct{ etag, modified, sent, want string }{
		{`"1"`, date, date, `"1"`},
		{"", date, later, date},
		{`W/"1"`, date, later, ""},
		{`w/"1"`, "", later, ""},
		{"", date, date, ""},
		{"", date, soon, ""},
		{"", later, date, ""},
		{"", date, "", ""},
		{"", "yesterday", later, ""},
		{"", "", later, ""},
	} {
		if got := validatorOf(http.Header{"Etag": {c.etag}, "Last-Modified": {c.modified}, "Date": {c.sent}}); got != c.want {
			t.Errorf("%+v: got %q", c, got)
		}
	}
	if (checkpoint{Validator: date}).canResume() || !(checkpoint{Validator: `"1"`}).canResume() {
		t.Error("of the checkpoints of release 0.1.0, just those with an ETag can be resumed")
	}
}
