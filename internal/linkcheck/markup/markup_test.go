package markup

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/dogged-crawler/dogged/internal/testkit/conformance"
)

func scan(format Format, source string) *Document {
	d, err := Scan(context.Background(), format, source)
	if err != nil {
		panic(err)
	}
	return d
}

func describeLinks(format Format, source string) string {
	var all []string
	for _, link := range scan(format, source).Links {
		all = append(all, fmt.Sprintf("%d:%s", link.Line, link.Ref))
	}
	return strings.Join(all, " ")
}

var linkCases = []struct {
	format       Format
	source, want string
}{
	{
		HTML, "<p>\n<a\n  class=x title=href\n  href='a&amp;b'>x</a>\n<IMG SRC=i.png srcset='s.png 2x, t,1.png 3x,u.png'>",
		"4:a&b 5:i.png 5:s.png 5:t,1.png 5:u.png",
	},
	{
		HTML, `<link rel="preconnect" href="http://a.test"><link rel="DNS-Prefetch x" href="//b.test"><link rev=made href=me@a.test><link rel=stylesheet href=s.css>`,
		"1:s.css",
	},
	{
		HTML, "<!-- <a href=no> -->\n<script src=j.js>'<a href=no>'</script><pre><a href=no></a></pre><template><a href=no></a></template>\n<noscript><a href=yes></noscript>",
		"2:j.js 3:yes",
	},
	{
		HTML, `<script src="a.js"/><a href="b"></a><meta http-equiv="Refresh" content="0; url=next"><form action=no>`,
		"1:a.js 1:b 1:next",
	},
	{
		HTML, "<svg><style><a href=in.svg></style><![CDATA[ > <a href=no> ]]></svg>\n<b><a href=once><p>x</b>y<ul><li><pre><li><a href=no>",
		"1:in.svg 2:once",
	},
	{HTML, "<![CDATA[ is a comment ><a href=a>", "1:a"},
	{Markdown, "<div><pre>\n\n</pre><pre>\n\nhttp://no.test\n\n</div>\n\nA <select> or <textarea>.\n\n<a href=a.md>", "11:a.md"},
	{Markdown, "[a][r], [r][],\n[r]\n\n[r]: absent.md\n[unused]: no.md", "1:absent.md 1:absent.md 2:absent.md"},
	{
		Markdown, "```\nhttp://no.test [a](no)\n```\n\n    http://no.test\n\n`http://no.test` <code>http://no.test</code> http://a.test/x_y_z, (http://b.test/(p)).",
		"7:http://a.test/x_y_z 7:http://b.test/(p)",
	},
	{
		Markdown, "---\nimage: http://no.test\n---\n[http://no.test](a.md) [![b](b.png)](<c d.md>)\n\n| x |\n|---|\n| [e](e\\_.md) |\n\n> <div>\n> <img src=f.png>",
		"4:a.md 4:c d.md 4:b.png 8:e_.md 11:f.png",
	},
	{
		Markdown, "Text[^1] <a href=\"a\">http://no.test</a> <me@a.test>\n\n[^1]: http://note.test/?a=1&copy=2",
		"1:a 1:mailto:me@a.test 3:http://note.test/?a=1&copy=2",
	},
	{
		RST, "See `the\ndocs <http://a.test/\nlong>`_ and http://b.test/x.\n\n.. _name: http://c.test/\n.. _`a: b`:\n   http://d.test/\n.. _alias: name_\n.. _label:\n\n__ http://e.test/",
		"2:http://a.test/long 3:http://b.test/x 5:http://c.test/ 6:http://d.test/ 11:http://e.test/",
	},
	{
		RST, "Run::\n\n   curl http://no.test\n\n.. code-block:: sh\n   :caption: x\n\n   curl http://no.test\n\n``http://no.test`` :ref:`x <no>` `y <name_>`_\n\n>>> get('http://no.test')\n\n.. a comment\n   http://no.test\n\nhttp://a.test",
		"17:http://a.test",
	},
	{
		RST, ".. note:: http://a.test\n\n   - Then::\n\n       http://no.test\n\n     http://b.test\n\n.. |logo| image:: logo.png\n   :target: http://c.test\n\n.. [1] http://d.test :download:`it <f.zip>`\n\n.. raw:: html\n\n   <a href=g>",
		"1:http://a.test 7:http://b.test 9:logo.png 10:http://c.test 12:http://d.test 12:f.zip 16:g",
	},
	{
		RST, "- .. image:: a.png\n- .. code:: sh\n\n     http://no.test\n\n.. image::\n   b.png\n\n.. note:: So::\n\n      http://no.test\n\n   http://a.test",
		"1:a.png 7:b.png 13:http://a.test",
	},
	{
		Markdown, "See http://a.test/__init__.py, **http://a.test/~a/b~c**\n_http://a.test/_x_/y_ www.b.test \"http://c.test\" me@a.test",
		"1:http://a.test/__init__.py 1:http://a.test/~a/b~c 2:http://a.test/_x_/y 2:http://www.b.test 2:http://c.test",
	},
	{
		Markdown, "---\nIntro: [a](a)\n\n[b](b)\n\n---\nUse <template>.\n\n<img src=c>\n\n!!! note\n\n    [d](d)\n\n        [no](no)",
		"2:a 4:b 9:c 13:d",
	},
	{MDX, "<Tabs>\n    <Tab>\n        [a](a)\n        ```\n        [no](no)\n        ```\n    </Tab>\n</Tabs>", "3:a"},
	{HTML, "<div><pre><div></div><a href=no></a></div><a href=a>", "1:a"},
	{
		Text, "<http://a.test/>, \"HTTPS://b.test/é\".\ngit+https://no.test ftp://no.test http:// [http://[::1]:80/x]；http://c.test/文。",
		"1:http://a.test/ 1:HTTPS://b.test/é 2:http://[::1]:80/x 2:http://c.test/文",
	},
}

func TestLinksAreFoundOnTheirLines(t *testing.T) {
	for _, c := range linkCases {
		if got := describeLinks(c.format, c.source); got != c.want {
			t.Errorf("%s %q:\n got %s\nwant %s", c.format, c.source, got, c.want)
		}
	}
}

func TestAnchors(t *testing.T) {
	const headings = "## The `run_all` step\n## Übersicht\n# A & *b*: [c](d)!\nTwice\n---\n# Twice\n# Twice 1\n# Own {#mine}\n<a name=old></a>\n```\n# no\n```"
	const want = "mine old the-run_all-step übersicht a--b-c twice twice-1 twice-1-1 own"
	if got := strings.Join(scan(Markdown, headings).Anchors, " "); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if got := scan(Markdown, "<table><tr><td>\n\n*a*\n\n</td><td id=cell>").Anchors; !slices.Equal(got, []string{"cell"}) {
		t.Errorf("a table that is cut into fragments has the anchors %q", got)
	}
	got := scan(HTML, `<a name=a><p id=b name=no><pre><i id=c></i></pre>`).Anchors
	if !slices.Equal(got, []string{"a", "b", "c"}) {
		t.Errorf("got %s", got)
	}
}

// Each example must have the same links as the HTML that the specification gives for it.
func TestCommonMarkExamples(t *testing.T) {
	var examples []struct {
		Markdown, HTML string
		Example        int
	}
	if err := json.Unmarshal(conformance.Files(t, "commonmark/examples.json")["examples.json"], &examples); err != nil {
		t.Fatal(err)
	}
	refs := func(format Format, source string) (all []string) {
		for _, link := range scan(format, source).Links {
			plain, err := url.PathUnescape(link.Ref)
			if err != nil {
				plain = link.Ref
			}
			all = append(all, strings.TrimSpace(plain))
		}
		return slices.Sorted(slices.Values(all))
	}
	bareURLs := []int{602, 608, 611} // examples with bare URLs, which are links on GitHub but not in CommonMark
	links := 0
	for _, e := range examples {
		got, want := refs(Markdown, e.Markdown), refs(HTML, e.HTML)
		links += len(want)
		if slices.Equal(got, want) == slices.Contains(bareURLs, e.Example) {
			t.Errorf("example %d, %q: got %q, want %q", e.Example, e.Markdown, got, want)
		}
	}
	if links < 150 {
		t.Errorf("the examples have only %d links", links)
	}
}

func FuzzScan(f *testing.F) {
	for _, c := range linkCases {
		f.Add(c.source)
	}
	f.Fuzz(func(t *testing.T, source string) {
		for _, format := range []Format{HTML, Markdown, MDX, RST, Text} {
			for _, link := range scan(format, source).Links {
				if link.Line < 1 || link.Line > 1+strings.Count(source, "\n") {
					t.Errorf("%s: %q is on line %d", format, link.Ref, link.Line)
				}
			}
		}
	})
}

func TestAScanOfMarkdownEndsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Scan(ctx, Markdown, strings.Repeat("[a](", 100_000)); !errors.Is(err, context.Canceled) {
		t.Error(err)
	}
}
