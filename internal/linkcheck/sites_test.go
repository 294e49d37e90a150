package linkcheck

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
)

var statusWord = regexp.MustCompile(`working|broken|unknown|ignored`)

// In the archives, each line that has a link also has the link's status as a word. The comment is what the user is told.
func TestEachGeneratorsRules(t *testing.T) {
	names, _ := filepath.Glob("testdata/sites/*.txtar")
	for _, name := range names {
		t.Run(filepath.Base(name), func(t *testing.T) {
			archive, err := txtar.ParseFile(name)
			if err != nil {
				t.Fatal(err)
			}
			scenario(t, func(f *fixture) { checkSite(f, archive) })
		})
	}
}

func checkSite(f *fixture, archive *txtar.Archive) {
	for host, path := range map[string]string{
		"tea.test": "/issues/1", "peps.python.org": "/pep-0008/", "datatracker.ietf.org": "/doc/html/rfc2324.html",
	} {
		f.host(host, routes{path: html("")})
	}
	var want, got []string
	for _, file := range archive.Files {
		f.write(file.Name, string(file.Data))
		for i, line := range strings.Split(string(file.Data), "\n") {
			if status := statusWord.FindString(line); status != "" {
				want = append(want, fmt.Sprintf("%s:%d %s", filepath.FromSlash(file.Name), i+1, status))
			}
		}
	}
	f.check("inputs: .", "remap: '^https: http:'")
	for _, r := range f.report.Results {
		found := fmt.Sprintf("%s:%d %s", r.Source, r.Line, r.Status)
		if got = append(got, found); !slices.Contains(want, found) {
			f.Errorf("%s: %s: %s", found, r.URL, r.Info)
		}
		if r.Status == Unknown && !strings.HasSuffix(r.Info, "check the built site") {
			f.Errorf("%s has no advice: %s", found, r.Info)
		}
	}
	if slices.Sort(got); !slices.Equal(got, slices.Sorted(slices.Values(want))) {
		f.Errorf("missing or repeated: %q", slices.DeleteFunc(want, func(s string) bool { return slices.Contains(got, s) }))
	}
	if told := strings.Join(f.notices, "\n"); filepath.ToSlash(told) != strings.TrimSpace(string(archive.Comment)) {
		f.Errorf("the user was told %q", told)
	}
}

func TestTheGeneratorCanBeNamed(t *testing.T) {
	scenario(t, func(f *fixture) {
		f.write("docs/a.md", "## A & B\n[](#a-b)")
		f.check("inputs: docs", "generator: mkdocs")
		f.want("#a-b working")
		f.write("mkdocs.yml", "site_name: a")
		f.check("inputs: docs", "generator: none")
		f.want("#a-b broken")
		f.write("mkdocs.yml", "site_name: [")
		f.check("inputs: docs")
		if !strings.HasPrefix(f.notices[0], "mkdocs.yml cannot be read") {
			f.Errorf("%q", f.notices)
		}
	})
}

func TestOneSitesSettingsDoNotReachAnother(t *testing.T) {
	scenario(t, func(f *fixture) {
		f.write("a/conf.py", `linkcheck_ignore = [".*"]`, "a/index.rst", "`x <a.html>`_", "b/conf.py", "", "b/index.rst", "`x <b.html>`_")
		f.check("inputs: .")
		f.want("a.html ignored\nb.html broken")
	})
}

func TestAPartialIsReportedOnceAndALoopEnds(t *testing.T) {
	scenario(t, func(f *fixture) {
		f.write("a.rst", ".. include:: part.rst", "b.rst", ".. include:: part.rst", "part.rst", "`x <gone.html>`_\n\n.. include:: part.rst")
		f.check("inputs: .")
		f.want("part.rst working\ngone.html broken\npart.rst broken 0 it includes itself\npart.rst working")
	})
}

func TestAFallbackExtensionAlsoReplacesOne(t *testing.T) {
	scenario(t, func(f *fixture) {
		f.write("a.md", "[](b.html#b) [](b.html#c)", "b.md", "# B")
		f.check("inputs: a.md", "fallback_extensions: md")
		f.want("b.html#b working\nb.html#c broken")
	})
}

func TestRemap(t *testing.T) {
	scenario(t, func(f *fixture) {
		folder, _ := os.Getwd()
		f.host("new.test", routes{"/v2/a": html(`<p id=x>`)})
		f.write("a.md", "[](http://old.test/a#x) [](http://old.test/a#y) [](http://self.test/b#b) [](/api/a)", "b.md", "# B")
		f.check("inputs: a.md", "remap:", `  - '^http://old\.test/ http://new.test/v2/'`, `  - '^/api/ http://new.test/v2/'`,
			`  - '^http://self\.test/(\w+) file:///`+strings.TrimPrefix(filepath.ToSlash(folder), "/")+`/$1.md'`)
		f.want("old.test/a#x working\nold.test/a#y broken\nself.test/b#b working\n/api/a working")
		f.wantRequests("GET new.test/v2/a")
	})
}

func TestPartsOfAFileAreIncluded(t *testing.T) {
	scenario(t, func(f *fixture) {
		f.write("a.rst", ".. include:: b.inc\n   :start-after: FROM\n   :end-before: TO\n\n.. include:: b.inc\n   :start-line: -1\n\n"+
			".. include:: b.inc\n   :start-after: NONE\n\n.. dogged-ignore\n.. include:: gone.inc",
			"b.inc", "`a <1>`_ FROM `b <2>`_ TO `c <3>`_\n\n`d <4>`_")
		f.check("inputs: a.rst")
		f.want("b.inc working\nb.inc working\nb.inc broken 0 b.inc lacks the text\ngone.inc ignored\n2 broken\n4 broken")

		f.write("book.toml", "", "v.txt", "v1", "src/a.md", "## Version {{#include ../v.txt}} notes\n[](#version-v1-notes)\n{{#include b.md:1}}",
			"src/b.md", "text\n\n[](gone.md)")
		f.check("inputs: src")
		f.want("../v.txt working\n#version-v1-notes working\nb.md:1 working\ngone.md broken")
	})
}

func TestConfigsAreReadAsTheirGeneratorsDo(t *testing.T) {
	scenario(t, func(f *fixture) {
		f.write("base.yml", "markdown_extensions: {toc: {separator: _}}", "m/a.md", "# A B\n[](#a_b)\n\n--8<-- 'example'",
			"mkdocs.yml", "INHERIT: base.yml\nextra: {a: &folder m}\ndocs_dir: *folder\nmarkdown_extensions: {admonition: {}}")
		f.check("inputs: m")
		f.want("#a_b working")
		for _, config := range []string{"a: " + strings.Repeat("[", 40_000), "a: &a [1]" + strings.Repeat("\na: &a [*a, *a]", 40)} {
			f.write("mkdocs.yml", config)
			if f.check("inputs: m"); !strings.Contains(f.notices[0], "cannot be read") {
				f.Errorf("%q", f.notices)
			}
		}
		f.write("s/index.rst", "", "s/conf.py", "a = ['x']\n"+strings.Repeat("a = [a, a]\n", 40)+"source_suffix = a\nif a: linkcheck_ignore = ['x']")
		if f.check("inputs: s"); !strings.HasSuffix(f.notices[1], "in part: linkcheck_ignore") {
			f.Errorf("%q", f.notices)
		}
	})
}

func TestANameIsNotTakenForALongerOne(t *testing.T) {
	scenario(t, func(f *fixture) {
		f.write("book/book.toml", "", "book/src/a.md", "{{#include ../b.txt:all}}",
			"book/b.txt", "ANCHOR: all_old\n[](old.md)\nANCHOR_END: all_old\nANCHOR: all\n[](new.md)\nANCHOR_END: all\n")
		f.check("inputs: book/src")
		f.want("../b.txt:all working\nnew.md broken")

		f.write("hugo/hugo.toml", "", "hugo/content/reindex.md", "![](a.png)", "hugo/content/a.png", "")
		f.check("inputs: hugo/content")
		f.want("a.png broken")
	})
}

func TestAnIgnoredRangeMayEndOnItsFirstLine(t *testing.T) {
	scenario(t, func(f *fixture) {
		f.write("a.md", "See <!-- dogged-ignore-start -->[](old.md)<!-- dogged-ignore-end -->\n\n[](gone.md)")
		f.check("inputs: a.md")
		f.want("old.md ignored\ngone.md broken")
	})
}
