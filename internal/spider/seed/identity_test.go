package seed

import (
	"net/url"
	"testing"
	"time"

	"github.com/dogged-crawler/dogged/internal/spider/template"
)

// The wanted values come from commit f733c9c, and existing stores hold such IDs. If this test fails, restore the fields of
// Source, Filter and template.Request; do not update the values.
func TestStoredIDsNeverChange(t *testing.T) {
	const page = "http://a.test/p/${n}"
	filter := Filter{Match: []string{"/p/*"}, Exclude: []string{"*?sort=*"}}
	for want, s := range map[string]Source{
		"6d2fa0086c14b68704d8f3b6b016574d": {Range: "1..${last}", Request: template.Request{URL: page}},
		"d42b2960b593fe51b5919c5cf0a5481f": {Range: "1..3", Request: template.Request{URL: page, JSON: []byte("1")}},
		"2747097902500ef27bad4634c9856e1f": {
			Range: "1..3", Data: []byte(`{"a":1}`), Filter: filter, Columns: []string{"c"},
			Request: template.Request{
				URL: page, Method: "PUT", Label: "detail", Key: "k ${n}", Priority: 2,
				Headers: map[string]string{"X-A": "b"}, Secrets: map[string]string{"X-B": "TOKEN"},
				NotBefore: time.Date(2030, 1, 2, 0, 0, 0, 0, time.UTC), Download: true, Form: url.Values{"q": {"x"}},
			},
		},
		"341c1ef4b9fd59ca0aa8dbd73b7158f1": {Sitemap: "http://a.test/"},
		"9181332d29d7edc244f6c828fa6e541a": {
			Sitemap: "http://a.test/map.xml", Since: "7d", Filter: filter, Request: template.Request{Label: "detail"},
		},
	} {
		resolved, err := s.Open(map[string]string{"last": "3"}, time.Now())
		if err != nil {
			t.Fatal(err)
		}
		got := resolved.First.Key.String()
		if resolved.List != nil {
			got = resolved.List.ID
		}
		if got != want {
			t.Errorf("%+v: got %s, want %s", s, got, want)
		}
	}
}
