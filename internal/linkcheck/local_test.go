package linkcheck

import (
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

func TestLocalLinks(t *testing.T) {
	scenario(t, func(f *fixture) {
		f.write("docs/a b.md", "\uFEFF## The `run_all` step\r\n## Übersicht\r\n",
			"docs/p.html", "<meta charset=latin1><a name=caf\xE9>", "docs/m.pdf", "", "src/x.go", "",
			"README.md", `# Top
[a](docs/a%20b.md#the-run_all-step) [a](<docs/a b.md#übersicht>) [a](docs/a%20b.md#nope) [a](docs/p.html?x=1#café) [a](docs/m.pdf#page=3)
[a](src) [a](src/x.go/) [a](#top) [a](#no) [a](/docs) [a](mailto:a@a.test) [a](http://me:pw@a.test/) [a]({{base}}/x) [a](htps://a.test) [a](http://token@a.test/@x) [r]

[r]: absent.md`)
		f.check("inputs: README.md", "offline: true")
		f.want(`
			docs/a%20b.md#the-run_all-step working
			docs/a b.md#übersicht working
			docs/a%20b.md#nope broken 0 Anchor 'nope' not found
			docs/p.html?x=1#café working
			docs/m.pdf#page=3 working
			src working
			src/x.go/ broken
			#top working
			#no broken
			/docs unknown 0 it starts at the site's root
			mailto:a@a.test ignored
			me:xxxxx@a.test/ ignored
			{{base}}/x unknown
			htps://a.test broken
			xxxxx@a.test/@x ignored
			absent.md broken 0 there is no file absent.md`)

		f.stdin = "# Here\n[a](#here) [a](#there) [a](src/x.go)"
		f.check("inputs: '-'")
		f.want("#here working\n#there broken\nsrc/x.go working")
	})
}

func TestFileEncodings(t *testing.T) {
	utf16 := func(order unicode.Endianness, bom unicode.BOMPolicy, text string) string {
		encoded, err := unicode.UTF16(order, bom).NewEncoder().String(text)
		if err != nil {
			t.Fatal(err)
		}
		return encoded
	}
	scenario(t, func(f *fixture) {
		f.write("café€.txt", "")
		for name, text := range map[string]string{
			"a.md":   "# Über\r\n[a](café€.txt) [a](#über) [a](gone)\r\n",
			"a.html": `<p id="über"><a href="café€.txt"></a><a href="#über"></a><a href="gone"></a>`,
		} {
			for encoding, content := range map[string]string{
				"utf-16le":     utf16(unicode.LittleEndian, unicode.UseBOM, text),
				"utf-16be":     utf16(unicode.BigEndian, unicode.UseBOM, text),
				"windows-1252": strings.NewReplacer("Ü", "\xDC", "ü", "\xFC", "é", "\xE9", "€", "\x80").Replace(text),
			} {
				f.Log(encoding, name)
				f.write(name, content)
				f.check("inputs: " + name)
				f.want("café€.txt working\n#über working\ngone broken")
			}
			for _, order := range []unicode.Endianness{unicode.LittleEndian, unicode.BigEndian} {
				f.write(name, utf16(order, unicode.IgnoreBOM, text))
				if err := f.try("inputs: " + name); err == nil || !strings.Contains(err.Error(), "UTF-16 with no BOM") {
					f.Errorf("%s with no BOM, little-endian %v: %v", name, order, err)
				}
			}
		}
	})
}

func TestBuiltSites(t *testing.T) {
	scenario(t, func(f *fixture) {
		f.host("a.test", routes{"/v1/only-live": html(""), "/other": html(""), "/v1/guide/live": html("")})
		f.write("site/guide/index.html", "<p id=x>", "site/bare/start.html", "", "site/faq.html", "", "outside.html", "")
		check := func(table string, config ...string) {
			f.Helper()
			page := ""
			for line := range strings.Lines(table) {
				page += `<a href="` + strings.Fields(line)[0] + `"></a>`
			}
			f.write("site/guide/page.html", page)
			f.check(append(config, "inputs: site")...)
			f.want(table)
		}
		check("/guide/#x working\n/guide#y broken\n./ working\n/bare/ broken 0 the folder site/bare has no index.html\n/faq broken\n/../outside.html broken", "root_dir: site")
		check("/bare working\n/guide broken\n/faq working",
			"root_dir: site", "index_files: [start.html]", "fallback_extensions: html")
		check("/v1/faq.html working 0\n//a.test/v1/guide/#x working 0\n../only-live broken 0\n/other working 200",
			"root_dir: site", "base_url: http://a.test/v1")
		check("live working 200\n/v1/faq.html broken 404", "base_url: http://a.test/v1/")
		check("/v1/faq.html working\n/other unknown 0 it leads out of --base-url", "base_url: http://a.test/v1/", "offline: true")

		f.write("site/guide/page.html", `<base href="../bare/"><a href="start.html"></a><a href="index.html"></a>`)
		f.check("inputs: site")
		f.want("start.html working\nindex.html broken")
	})
}

func TestWhichFilesAreRead(t *testing.T) {
	scenario(t, func(f *fixture) {
		for _, name := range []string{"a.md", "b.rst", "c.go", "d/e.txt", "d/f.md", "build/g.md", ".hidden/h.md", "d/old/i.md"} {
			f.write(name, "http://a.test/")
		}
		f.write(".gitignore", "build/\n", "d/.gitignore", "f.md", ".lycheeignore", "\uFEFF# a note\r\n\r\n^http://a\\.test\r\n")
		for config, want := range map[string]string{
			"inputs: [., a.md]":                          "a.md b.rst d/e.txt d/old/i.md",
			"inputs: .\nexclude_path: [old, '*.rst']":    "a.md d/e.txt",
			"inputs: .\nhidden: yes\nexclude_path: d/**": ".hidden/h.md a.md b.rst",
			"inputs: d\nno_gitignore: true":              "d/e.txt d/f.md d/old/i.md",
			"inputs: [build, c.go, d/f.md]":              "build/g.md c.go d/f.md",
			"inputs: ['**/*.md', '*.{go,rst}']":          "a.md d/old/i.md b.rst c.go",
			"inputs: d\noutput: d/e.txt\nformat: text":   "d/old/i.md",
		} {
			f.check(config)
			var got []string
			for _, r := range f.report.Results {
				got = append(got, r.Source)
				if r.Status != Ignored {
					f.Errorf("%+v", r)
				}
			}
			if !slices.Equal(got, strings.Fields(want)) {
				f.Errorf("%q: got %q, want %s", config, got, want)
			}
		}
	})
}

func TestInvalidInputsAndOptions(t *testing.T) {
	scenario(t, func(f *fixture) {
		f.write("a.md", strings.Repeat("x", 2000), "empty/x.go", "", "a.png", "\x89PNG\x00\x00")
		for config, want := range map[string]string{
			"inputs: absent.md":                            `there is no file or folder "absent.md"`,
			"inputs: '*.rst'":                              "no file matches",
			"inputs: empty":                                "has no HTML, Markdown",
			"inputs: a.png":                                "it is not text",
			"inputs: a.md\nmax_body: 1kB":                  "raise --max-body",
			"inputs: a.md\nroot_dir: a.md":                 "is not a folder",
			"inputs: a.md\nca_bundle: a.md":                "holds no certificate",
			"inputs: http://a.test/\noffline: true":        "cannot be read with --offline",
			"ignore: '*.pdf'":                              ":1:9: error parsing regexp",
			"accept: 40x":                                  "is not an HTTP code",
			"fail_on: borken":                              `did you mean "broken"`,
			"\nignor: x":                                   `:2:1: unknown key "ignor"; did you mean "ignore"`,
			"inputs: a.md\nhosts: {a: {auth: '${env:N}'}}": "variable N is needed",
		} {
			if err := f.try(config); err == nil || !strings.Contains(err.Error(), want) {
				f.Errorf("%q: %v, want %s", config, err, want)
			}
		}
	})
}
