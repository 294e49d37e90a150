package weburl

import (
	"regexp"
	"strings"
	"testing"

	"golang.org/x/text/encoding/charmap"
	"pgregory.net/rapid"
)

func TestResolve(t *testing.T) {
	for ref, want := range map[string]URL{
		"\t \n/x \n":                 "http://a.test/x",
		"/gui\nde/":                  "http://a.test/guide/",
		"/n/item%2312":               "http://a.test/n/item%2312",
		"/b/A%252FB#top":             "http://a.test/b/A%252FB",
		"../Up?b=2&a=1":              "http://a.test/Up?b=2&a=1",
		"HTTP://A.test:80":           "http://a.test/",
		"http://bücher.test:8080/":   "http://xn--bcher-kva.test:8080/",
		"http://[2001:db8::1]:8080/": "http://[2001:db8::1]:8080/",
		"//user:p@ss@b.test/@x":      "http://b.test/@x",
		"http://[oops/":              "",
		"mailto:a@a.test":            "",
	} {
		if got, _ := NewBase("http://a.test/docs/a", "", nil).Resolve(ref); got != want {
			t.Errorf("%q: got %q, want %q", ref, got, want)
		}
	}
	got, _ := NewBase("http://a.test/", "/v2/", charmap.Windows1252).Resolve("é?q=é†日")
	if want := URL("http://a.test/v2/%C3%A9?q=%E9%86%26%2326085%3B"); got != want {
		t.Errorf("on a windows-1252 page: got %q, want %q", got, want)
	}
}

func TestHost(t *testing.T) {
	for u, want := range map[URL]string{
		"http://a.test/x:1": "a.test:80", "https://a.test/": "a.test:443", "http://a.test:81/": "a.test:81",
		"http://[::1]/": "[::1]:80", "https://[::1]:8443/": "[::1]:8443",
	} {
		if got := u.Host(); got != want {
			t.Errorf("%q: got %q, want %q", u, got, want)
		}
	}
}

func TestKeys(t *testing.T) {
	for _, c := range []struct {
		a, b URL
		same bool
	}{
		{"http://a.test/?b=2&a=1", "http://a.test/?a=1&b=2", true},
		{"http://a.test/?utm_source=x&sid=1", "http://a.test/", true},
		{"http://a.test/?a=1&a=2", "http://a.test/?a=2&a=1", false},
		{"http://a.test/A", "http://a.test/a", false},
		{"http://a.test/A%252FB", "http://a.test/A%2FB", false},
		{"http://a.test/a;sid=1", "http://a.test/a;sid=2", true},
		{"http://a.test/a;sid=1;v=2/b;sid=?x=1", "http://a.test/a;v=2/b?x=1&sid=3", true},
		{"http://a.test/a;v=1", "http://a.test/a;v=2", false},
		{"http://a.test/a;sid=1/b", "http://a.test/a;sid=1/c", false},
		{"http://a.test/a;sid", "http://a.test/a", false},
		{"http://a.test/?q=a;sid=1", "http://a.test/?q=a;sid=2", false},
		{"http://a.test/?wsdl", "http://a.test/?wsdl=", false},
	} {
		ignore := &IgnoredParams{Globs: []string{"utm_*", "sid"}, KeyRule: KeyRule}
		if same := Key("GET", c.a, nil, ignore) == Key("GET", c.b, nil, ignore); same != c.same {
			t.Errorf("%q and %q: same = %v", c.a, c.b, same)
		}
	}
	const u = "http://a.test/"
	if Key("GET", u, nil, nil) == Key("POST", u, nil, nil) ||
		Key("POST", u, []byte("a"), nil) == Key("POST", u, []byte("b"), nil) {
		t.Error("the method and the body must be part of the key")
	}
	// Stored crawls depend on this value. A new rule needs a new KeyRule.
	if got := Key("GET", u, nil, nil).String(); got != "164f7fd25059da9268dd75bfb3bcc568" {
		t.Errorf("the key rule changed: %s", got)
	}
}

func TestScope(t *testing.T) {
	for _, seed := range []URL{"http://a.test/docs", "http://a.test/docs/", "http://a.test/docs/index.html"} {
		scope := Scope{Folders: true}.With(seed)
		for u, want := range map[URL]bool{
			"http://a.test/docs": true, "https://a.test/docs/x/y": true, "http://a.test/docs2": false,
			"http://a.test/": false, "http://a.test:81/docs/": false, "http://www.a.test/docs/": false,
		} {
			if scope.Allows(u) != want {
				t.Errorf("from %q, %q: want %v", seed, u, want)
			}
		}
	}
	glob, _ := ParseHostGlob("*.Bücher.test")
	scope := Scope{
		Hosts: []HostGlob{glob, "b.test:81"}, Paths: []string{"/é/"}, Exclude: []string{"*?print=*", "/é/old/*"},
	}.With()
	for u, want := range map[URL]bool{
		"http://www.xn--bcher-kva.test:9/%C3%A9/": true, "http://b.test:81/%C3%A9/a": true, "http://b.test/%C3%A9/": false,
		"http://b.test:81/": false, "http://b.test:81/%C3%A9/?print=1": false, "http://b.test:81/%C3%A9/old/1": false,
	} {
		if scope.Allows(u) != want {
			t.Errorf("%q: want %v", u, want)
		}
	}
}

func TestMatchAgreesWithRegexp(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		pattern := rapid.StringMatching(`[ab*]{0,6}`).Draw(t, "pattern")
		s := rapid.StringMatching(`[ab]{0,8}`).Draw(t, "s")
		want := regexp.MustCompile("^" + strings.ReplaceAll(pattern, "*", ".*") + "$").MatchString(s)
		if Match(pattern, s) != want {
			t.Fatalf("want %v", want)
		}
	})
}

func TestTheFastPathAgreesWithTheParser(t *testing.T) {
	pieces := []string{
		"http://a.test", "https://", "//", "b.test", "-", "0x", "A", "|", "/", "/", "/", "a", ".", "%2e", "%2E", "%", "?", "#",
		"\\", " ", "'", ":", "@", "8", "é", "^", "[", "*", "`", "{", "<", "\n",
	}
	rapid.Check(t, func(t *rapid.T) {
		base := rapid.SampledFrom([]string{"", "//u:p@b.test/", "ftp://a.test/"}).Draw(t, "base")
		fast := NewBase("http://a.test/x/y?z", base, nil)
		for _, parts := range rapid.SliceOfN(rapid.SliceOfN(rapid.SampledFrom(pieces), 0, 6), 50, 50).Draw(t, "links") {
			ref := strings.Join(parts, "")
			got, _ := fast.Resolve(ref)
			if want, _ := fast.parse(ref); got != want {
				t.Fatalf("%q: got %q, want %q", ref, got, want)
			}
		}
	})
}

func TestCheckURLGlob(t *testing.T) {
	for glob, valid := range map[string]bool{
		"*/a": true, "/a": true, "http://a.test/": true, "https://*": true, "http*": true, "h*://a.test/*": true,
		"a.test/*": false, "httpbin.test/*": false, "http": false, "https:/a.test/*": false, "": false,
	} {
		if err := CheckURLGlob(glob); (err == nil) != valid {
			t.Errorf("%q: %v", glob, err)
		}
	}
}
