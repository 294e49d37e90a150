package weburl

import (
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/htmlindex"

	whatwg "github.com/nlnwa/whatwg-url/url"

	"github.com/dogged-crawler/dogged/internal/testkit/conformance"
)

// readCases reads a web-platform-tests file, in which bare strings are comments.
func readCases[T any](t *testing.T, name string) []T {
	t.Helper()
	var entries []json.RawMessage
	if err := json.Unmarshal(conformance.Files(t, "url/"+name)[name], &entries); err != nil {
		t.Fatal(err)
	}
	var all []T
	for _, entry := range entries {
		var c T
		if entry[0] == '"' {
			continue
		}
		if err := json.Unmarshal(entry, &c); err != nil {
			t.Fatal(err)
		}
		all = append(all, c)
	}
	if len(all) == 0 {
		t.Fatalf("%s has no case", name)
	}
	return all
}

// rejectedHosts are hosts that the standard accepts and this package deliberately rejects.
var rejectedHosts = []string{
	// Broken Punycode, which no registry hands out.
	"a.b.c.xn--pokxncvks", "10.0.0.xn--pokxncvks", "xn--", "xn--a", "xn--a.xn--zca", "xn--ls8h=",
	"xn--1ug.example", "xn--a-yoc", "xn--zn7c.com", "xn--0.com",
	// Characters that IDNA allows only in Unicode versions later than Go's tables.
	"=\u0338", "<\u0338", ">\u0338", "=\u00ad\u0338", "<\u00ad\u0338", ">\u00ad\u0338",
	"look\u180eout.net", "look\u206bout.net", "\u04c0.com", "\U0002f868.com", "\u2183.com",
}

// encoderDifferences are the inputs for which Go's encoders differ from a
// browser's: two that shift ISO-2022-JP's state, and a private-use character.
var encoderDifferences = []string{"iso-2022-jp \x0eA", "iso-2022-jp \u203e\\", "gb18030 \ue5e5"}

// Besides rejectedHosts, two differences from the standard are deliberate: fragments and credentials are removed, and only
// http and https URLs are accepted.
func TestWebPlatformURLs(t *testing.T) {
	type urlCase struct {
		Input, Href, Protocol, Host, Pathname string
		Base                                  *string
		Failure                               bool
	}
	for _, c := range readCases[urlCase](t, "urltestdata.json") {
		got, _, err := Parse(c.Input)
		if c.Base != nil {
			base, baseErr := parser.Parse(*c.Base)
			if baseErr != nil {
				t.Fatalf("base %q: %v", *c.Base, baseErr)
			}
			got, err = Base{parsed: func() *whatwg.Url { return base }}.Resolve(c.Input)
		}
		if c.Failure || slices.Contains(rejectedHosts, c.Host) || c.Protocol != "http:" && c.Protocol != "https:" {
			if err == nil {
				t.Errorf("%q: got %q, want a refusal", c.Input, got)
			}
			continue
		}
		want, _, _ := strings.Cut(c.Href, "#")
		_, query, hasQuery := strings.Cut(want, "?")
		want = c.Protocol + "//" + c.Host + c.Pathname
		if hasQuery {
			want += "?" + query
		}
		if err != nil || string(got) != want || got.Authority() != c.Host || got.Path() != c.Pathname {
			t.Errorf("%q: got %q, %v; want %q", c.Input, got, err, want)
		}
	}
}

func TestWebPlatformHostNames(t *testing.T) {
	type hostCase struct {
		Input  string
		Output *string
	}
	for _, c := range readCases[hostCase](t, "toascii.json") {
		got, _, err := Parse("https://" + c.Input + "/x")
		if slices.Contains(rejectedHosts, c.Input) {
			c.Output = nil
		}
		switch {
		case c.Output == nil && (err == nil || errors.Is(err, ErrScheme)):
			t.Errorf("%+q: got %q, want a refusal", c.Input, got)
		case c.Output != nil && (err != nil || got.Authority() != *c.Output):
			t.Errorf("%+q: got %q, %v; want %q", c.Input, got, err, *c.Output)
		}
	}
}

func TestWebPlatformQueryEncodings(t *testing.T) {
	type escapeCase struct {
		Input  string
		Output map[string]string
	}
	for _, c := range readCases[escapeCase](t, "percent-encoding.json") {
		for name, want := range c.Output {
			if slices.Contains(encoderDifferences, name+" "+c.Input) {
				continue
			}
			charset, err := htmlindex.Get(name)
			if err != nil {
				t.Fatal(err)
			}
			got, err := NewBase("http://a.test/", "", charset).Resolve("?" + c.Input)
			if err != nil || got.PathAndQuery() != "/?"+want {
				t.Errorf("%+q in %s: got %q, %v; want %q", c.Input, name, got, err, want)
			}
		}
	}
}
