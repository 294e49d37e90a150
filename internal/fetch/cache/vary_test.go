package cache

import (
	"net/http"
	"strings"
	"testing"

	"github.com/dogged-crawler/dogged/internal/crawl"
)

func summaryOf(t *testing.T, response, sent http.Header) *Summary {
	t.Helper()
	summary, err := Summarise(Pack(&crawl.Response{Header: response}, sent))
	if err != nil {
		t.Fatal(err)
	}
	return summary
}

func TestWhichRequestsAPageSuits(t *testing.T) {
	english, german := http.Header{"Accept-Language": {"en"}}, http.Header{"Accept-Language": {"de"}}
	for name, c := range map[string]struct {
		vary        []string
		then, now   http.Header
		wantToMatch bool
	}{
		"no Vary":                   {nil, english, german, true},
		"the same language":         {[]string{"accept-language"}, english, english, true},
		"another language":          {[]string{"Cookie", "X ,accept-language"}, english, german, false},
		"a header that is new":      {[]string{"Accept-Language"}, http.Header{}, german, false},
		"another header changed":    {[]string{"Cookie"}, english, german, true},
		"a star":                    {[]string{"*"}, english, english, false},
		"no record of the request":  {[]string{"Accept-Language"}, nil, http.Header{}, false},
		"no record, and no need":    {[]string{"Accept-Encoding"}, nil, german, true},
		"a name in lower case":      {[]string{"X-A"}, http.Header{"x-a": {"1"}}, http.Header{"x-a": {"2"}}, false},
		"a request that is unknown": {[]string{"X-A"}, http.Header{}, nil, false},
	} {
		if got := summaryOf(t, http.Header{"Vary": c.vary}, c.then).Suits(c.now); got != c.wantToMatch {
			t.Errorf("%s: got %v", name, got)
		}
	}
}

func TestTheValuesOfVariedHeadersAreNotStored(t *testing.T) {
	entry := Pack(&crawl.Response{Header: http.Header{"Vary": {"Authorization"}}}, http.Header{"Authorization": {"hunter2"}})
	plain, err := decoder().DecodeAll(entry.Packed, nil)
	if err != nil || strings.Contains(string(plain), "hunter2") {
		t.Errorf("stored %q, %v", plain, err)
	}
	if page, err := Unpack(entry); err != nil || len(page.Header) != 1 {
		t.Errorf("a handler would see %v, %v", page, err)
	}
}

func TestASummaryHasTheSize(t *testing.T) {
	for _, size := range []int{300, 9 << 20} {
		summary, err := Summarise(Pack(&crawl.Response{Body: make([]byte, size)}, nil))
		if err != nil || summary.Size != int64(size+len("\r\n")) {
			t.Errorf("%d bytes: got %+v, %v", size, summary, err)
		}
	}
}
