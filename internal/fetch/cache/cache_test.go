package cache

import (
	"net/http"
	"reflect"
	"strings"
	"testing"

	"github.com/dogged-crawler/dogged/internal/crawl"
)

func TestAResponseSurvivesPacking(t *testing.T) {
	for name, c := range map[string]struct {
		header http.Header
		body   string
	}{
		"empty":                           {http.Header{}, ""},
		"a repeated header":               {http.Header{"Link": {"<b>", "<a>"}, "Etag": {`"1"`}}, "text"},
		"not UTF-8":                       {http.Header{"X-Name": {"caf\xe9"}}, "\x00\xff"},
		"a body that looks like a header": {http.Header{"A": {"b"}}, " c\r\nD: e\r\n\r\nf"},
		"longer than the read buffer":     {http.Header{"A": {strings.Repeat("b", 5000)}}, strings.Repeat("page ", 5000)},
	} {
		want := &crawl.Response{URL: "http://a.test/", Status: http.StatusOK, Header: c.header, Body: []byte(c.body)}
		if got, err := Unpack(Pack(want, nil)); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v, %v", name, got, err)
		}
	}
}

func TestCookiesAndWireHeadersAreNotCached(t *testing.T) {
	got, err := Unpack(Pack(&crawl.Response{Header: http.Header{
		"Set-Cookie": {"session=1"}, "Content-Encoding": {"gzip"}, "Content-Length": {"9"}, "Content-Type": {"text/html"},
	}}, nil))
	if err != nil || !reflect.DeepEqual(got.Header, http.Header{"Content-Type": {"text/html"}}) {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestDamageIsReported(t *testing.T) {
	packed := Pack(&crawl.Response{Body: []byte("a page")}, nil).Packed
	for name, damaged := range map[string][]byte{"empty": nil, "cut": packed[:len(packed)-1], "not zstd": []byte("\r\na page")} {
		_, err := Unpack(&crawl.CachedResponse{URL: "http://a.test/", Packed: damaged})
		if err == nil || !strings.Contains(err.Error(), "http://a.test/") {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestConditions(t *testing.T) {
	const date = "Mon, 02 Jan 2006 15:04:05 GMT"
	for _, c := range []struct{ cached, want http.Header }{
		{http.Header{"Date": {date}}, http.Header{}},
		{http.Header{"Etag": {`W/"1"`}}, http.Header{"If-None-Match": {`W/"1"`}}},
		{http.Header{"Etag": {`"1"`}, "Last-Modified": {date}}, http.Header{"If-None-Match": {`"1"`}, "If-Modified-Since": {date}}},
	} {
		if got := summaryOf(t, c.cached, nil).Conditions(); !reflect.DeepEqual(got, c.want) {
			t.Errorf("%v: got %v, want %v", c.cached, got, c.want)
		}
	}
}
