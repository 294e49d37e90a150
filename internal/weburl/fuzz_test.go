package weburl

import "testing"

// The fast path of Resolve must give the same result as the full parser.
func FuzzResolve(f *testing.F) {
	for _, ref := range []string{
		"a.html#b", "../../../a/b?c=/d", "/a/b", "http://a.test/x",
		"http://a.test.b/", "..", "../", "a:b", "?q", "%2e/a", "../%2E", "", "#a", "./a", ".//a", "./../a",
		"https://b.test", "//b.test/c?d", "http://0x7f.1/", "http://xn--a.test/", "http://b.test?q", "http://a..b/", "mailto:a@b.test",
	} {
		f.Add("http://a.test/b/c/d?e/f", ref)
	}
	f.Fuzz(func(t *testing.T, page, ref string) {
		u, _, err := Parse(page)
		if again, _, _ := Parse(string(u)); err != nil || again != u {
			return
		}
		base := NewBase(u, "", nil)
		got, _ := base.Resolve(ref)
		if want, _ := base.parse(ref); got != want {
			t.Errorf("%q at %s gives %q, and the parser %q", ref, u, got, want)
		}
	})
}
