package linkcheck

import (
	"os"
	"regexp"
	"strings"
	"testing"
)

func (f *fixture) wantFile(name, want string) {
	f.Helper()
	if got, err := os.ReadFile(name); string(got) != want {
		f.Errorf("%s has\n%q, want\n%q (%v)", name, got, want, err)
	}
}

func TestFixChangesOnlyTheLinksThatHaveMoved(t *testing.T) {
	scenario(t, func(f *fixture) {
		f.host("a.test", routes{
			"/old": status(301, "Location", "/new"), "/older": status(302, "Location", "/new"), "/gone": status(301, "Location", "/"),
			"/query": status(308, "Location", "/new?a=1&b=2"), "/odd": status(301, "Location", "/x)[y](z'"), "*": html(`<p id=p>`),
			"/entity": status(301, "Location", "/new?a&copy;c"),
		})
		// In these, «A|B» is A before the fix and B after it.
		files := map[string]string{
			"a.md": "\xEF\xBB\xBF[http://a.test/old](http://a.test/«old|new»#p) http://a.test/«old|new».\r\n" +
				"`http://a.test/old` [](http://a.test/older) [](http://a.test/gone) [](http://a.test/old#none) [a][b]\r\n\r\n" +
				"[](http://a.test/old) <!-- dogged-ignore -->\r\n\r\n    http://a.test/old\r\n\r\n[b]: <http://a.test/«odd|x%29%5By%5D%28z%27»>",
			"d.md":     "# See http://a.test/old\n\n[](http://a.test/«entity|new?a&amp;copy;c»)\n",
			"b.html":   "<p>caf\xE9 http://a.test/old <a href='http://a.test/«query?x=1&amp;y=2|new?a=1&amp;b=2»'>",
			"c.rst":    ".. include:: part.inc\n\n" + strings.ReplaceAll("= =\na URL\n= =\n\n+-+\n| URL |\n+-+\n\nURL\n----\n", "URL", "http://a.test/query"),
			"part.inc": "`A <http://a.test/«old|new»>`_\n",
		}
		for name, text := range files {
			f.write(name, choice.ReplaceAllString(text, "$1"))
		}
		f.check("inputs: .", "fix: true", "dry_run: true")
		f.wantFile("a.md", choice.ReplaceAllString(files["a.md"], "$1"))
		if !strings.Contains(f.report.Diff, "--- a/part.inc\n+++ b/part.inc\n@@ -1 +1 @@\n-`A <http://a.test/old>`_\n+`A <http://a.test/new>`_\n") {
			f.Error(f.report.Diff)
		}
		f.check("inputs: .", "fix: true")
		for name, text := range files {
			f.wantFile(name, choice.ReplaceAllString(text, "$2"))
		}
		if len(f.notices) != 6 || !strings.Contains(f.notices[0], "home page") || f.notices[5] != "Fixed 6 links in 4 files." {
			f.Errorf("%q", f.notices)
		}
	})
}

var choice = regexp.MustCompile(`«([^|]*)\|([^»]*)»`)

func TestFixLeavesAnIncludedFileOutsideTheFolders(t *testing.T) {
	scenario(t, func(f *fixture) {
		const link = "`A <http://a.test/old>`_\n"
		f.host("a.test", routes{"/old": status(301, "Location", "/new"), "*": html("")})
		f.write("docs/a.rst", ".. include:: ../docs-vendor/b.inc", "docs-vendor/b.inc", link)
		f.Chdir("docs")
		f.check("inputs: .", "fix: true")
		f.wantFile("../docs-vendor/b.inc", link)
	})
}

func TestFixNamesWhatItLeaves(t *testing.T) {
	scenario(t, func(f *fixture) {
		moved := status(301, "Location", "/new")
		f.host("a.test", routes{"/old": moved, "/httpd": moved, "/gone": status(301, "Location", "http://www.a.test/"), "*": html("")})
		f.host("www.a.test", routes{"*": html("")})
		const left = "[](httpd) [](http://a.test/gone) [](http://me:pw@a.test/old) <a href='http://a.test/\told'>\n"
		f.write("a.md", left+"[](http://a.test/old)")
		f.check("inputs: a.md", "base_url: http://a.test/", "fix: true")
		f.wantFile("a.md", left+"[](http://a.test/new)")
		if len(f.notices) != 5 || f.notices[4] != "Fixed 1 link in 1 file." {
			f.Errorf("%q", f.notices)
		}
	})
}
