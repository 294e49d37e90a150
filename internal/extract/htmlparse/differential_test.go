package htmlparse_test

import (
	"flag"
	"iter"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"golang.org/x/net/html"

	"github.com/dogged-crawler/dogged/internal/extract/htmlparse"
	"github.com/dogged-crawler/dogged/internal/testkit/chromium"
	"github.com/dogged-crawler/dogged/internal/testkit/realpages"
)

func parseByXNet(page string) (*html.Node, error) {
	return html.ParseWithOptions(strings.NewReader(page), html.ParseOptionEnableScripting(false))
}

// firstDifference shows the lines around the place where two outlines part.
func firstDifference(got, want string) string {
	at := 0
	for at < min(len(got), len(want)) && got[at] == want[at] {
		at++
	}
	around := func(s string) string { return s[max(0, at-300):min(len(s), at+200)] }
	return "ours:\n" + around(got) + "\ntheirs:\n" + around(want)
}

// differsFromXNet describes how x/net's tree differs, or returns "". That parser decodes character references in comments,
// where the standard leaves them alone, so this first does the same to the tree's.
func differsFromXNet(page string, tree *htmlparse.Tree) string {
	theirs, err := parseByXNet(page)
	if err != nil {
		return err.Error()
	}
	for n := range tree.Root.Descendants() {
		if n.Type == html.CommentNode {
			n.Data = html.UnescapeString(n.Data)
		}
	}
	if got, want := outline(tree.Root), outline(theirs); got != want {
		return firstDifference(got, want)
	}
	return ""
}

func TestRealPagesGiveXNetsTree(t *testing.T) {
	for name, pages := range map[string]func(testing.TB) iter.Seq2[string, []byte]{
		"web": realpages.Web, "manuals": realpages.Manuals,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			count := 0
			for name, body := range pages(t) {
				count++
				page := strings.ReplaceAll(string(body), "</>", "<!>") // x/net takes </> for a comment; the standard drops it
				tree := parse(t, page)
				if difference := differsFromXNet(page, tree); difference != "" {
					t.Errorf("%s: %s", name, difference)
				}
				tree.Release()
			}
			if t.Logf("%d pages", count); count < 600 {
				t.Error("too few pages")
			}
		})
	}
}

// pieces are what tag soup is made of: a tag of each kind that the standard has a rule for, and the tokeniser's hard cases.
var pieces = func() (all []string) {
	for tag := range strings.FieldsSeq(`html head body title base link meta style script noscript noframes template frameset frame
		div p address search dialog ul li dl dd dt h1 h2 pre listing form button a b i font nobr object marquee table caption
		colgroup col tbody thead tr td th br img image input hr textarea xmp iframe select option optgroup ruby rb rt rtc span x-y
		svg math mi mglyph annotation-xml foreignObject desc g source`) {
		all = append(all, "<"+tag+">", "</"+tag+">")
	}
	return append(all, "x", "x", " ", " ", "\n", "\r\n", "\r", " y ", "\x00", "é", "<!--c-->", "<!--", "-->", "--!>", "<!", "</", "</>", "<", ">",
		"<![CDATA[", "]]>", "<!DOCTYPE html>", `<!doctype html public "-//W3C//DTD HTML 3.2//EN">`, "&amp;", "&notit;", "&#x80;", "&#0;",
		"&", "<a href=1>", "<b id=1>", "<B ID='1' id=2>", "<font size=1>", "<input type=hidden>", "<body a=1>", "<html b=2>", "<g/>",
		"<p/>", "<svg viewbox=1 xlink:href=2>", "<annotation-xml encoding=text/html>", `<i t="&copy=1&copy &lt`, `"`, "<plaintext>",
		"<a>", "<b>", "</a>", "</b>", "<p>", "<table>", "<td>", "<div>")
}()

func soup(choices []byte) string {
	var page strings.Builder
	for _, choice := range choices {
		page.WriteString(pieces[int(choice)%len(pieces)])
	}
	return page.String()
}

// outlineScript is outline for the documents that Chromium parses.
const outlineScript = `pages => pages.map(page => {
	const short = {"http://www.w3.org/2000/svg": "svg ", "http://www.w3.org/1998/Math/MathML": "math "};
	const write = (parent, indent) => [...parent.childNodes].map(n => {
		if (n.nodeType == Node.TEXT_NODE) return indent + '"' + n.data + '"\n';
		if (n.nodeType == Node.COMMENT_NODE) return indent + "<!-- " + n.data + " -->\n";
		if (n.nodeType == Node.DOCUMENT_TYPE_NODE) {
			return indent + "<!DOCTYPE " + n.name + (n.publicId + n.systemId && ' "' + n.publicId + '" "' + n.systemId + '"') + ">\n";
		}
		const attributes = [...n.attributes].map(a => [(a.prefix ? a.prefix + " " : "") + a.localName, a.value]);
		attributes.sort((a, b) => a[0] < b[0] ? -1 : 1);
		return indent + "<" + (short[n.namespaceURI] ?? "") + n.localName + ">\n" +
			attributes.map(([name, value]) => indent + "  " + name + '="' + value + '"\n').join("") +
			(n instanceof HTMLTemplateElement ? indent + "  content\n" + write(n.content, indent + "    ") : write(n, indent + "  "));
	}).join("");
	return write(new DOMParser().parseFromString(page, "text/html"), "| ");
})`

// chromiumDeparts matches the markup on which Chromium is known to depart from the standard, or which it reads by the
// standard's new rules for processing instructions.
var chromiumDeparts = regexp.MustCompile(`(?is)\x00|\x{FFFD}|&#.*<frameset|<\?|<noscript.*<head|<selectedcontent|` +
	`<template.*<(base|bgsound|noframes|title|form)|<svg.*</foreignobject|shadowrootmode`)

var soups = flag.Int("soups", 5000, "how many pages of tag soup to compare with Chromium")

func TestTagSoupGivesChromiumsTree(t *testing.T) {
	tab, random := chromium.Tab(t), rand.New(rand.NewPCG(1, 2))
	const batch = 1000
	for range *soups / batch {
		var pages []string
		for len(pages) < batch {
			// A page takes its pieces from a few, so that they meet often.
			few, choices := make([]byte, 3+random.IntN(12)), make([]byte, 1+random.IntN(24))
			for i := range few {
				few[i] = byte(random.IntN(len(pieces)))
			}
			for i := range choices {
				choices[i] = few[random.IntN(len(few))]
			}
			if page := soup(choices); !chromiumDeparts.MatchString(page) {
				pages = append(pages, page)
			}
		}
		for i, want := range chromium.Call[[]string](tab, t, outlineScript, pages) {
			if got := outline(parse(t, pages[i]).Root); got != want {
				t.Errorf("%q: %s", pages[i], firstDifference(got, want))
			}
		}
	}
}

// FuzzTree compares the tree with x/net's. Where they differ, which they do on some markup that real pages lack, Chromium
// decides. Each input is tried as a page, and as choices of tag soup.
func FuzzTree(f *testing.F) {
	for _, c := range treeCases(f) {
		f.Add([]byte(c["#data"]))
	}
	tab := chromium.Tab(f)
	f.Fuzz(func(t *testing.T, input []byte) {
		const longest = 400 // so that no limit is passed, here or in the others
		input = input[:min(len(input), longest)]
		for _, page := range []string{strings.ToValidUTF8(string(input), "é"), soup(input[:min(len(input), 64)])} {
			tree := parse(t, page)
			got := outline(tree.Root)
			if differsFromXNet(page, tree) != "" && !chromiumDeparts.MatchString(page) {
				if want := chromium.Call[[]string](tab, t, outlineScript, []string{page})[0]; got != want {
					t.Errorf("%q: %s", page, firstDifference(got, want))
				}
			}
			tree.Release()
		}
	})
}

func BenchmarkRealPages(b *testing.B) {
	var pages []string
	size := 0
	for _, body := range realpages.Web(b) {
		pages, size = append(pages, string(body)), size+len(body)
	}
	for name, parse := range map[string]func(string){
		"released": func(page string) { parse(b, page).Release() },
		"kept":     func(page string) { parse(b, page) },
		"xnet":     func(page string) { _, _ = parseByXNet(page) },
	} {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(size / len(pages)))
			b.ReportAllocs()
			for i := 0; b.Loop(); i++ {
				parse(pages[i%len(pages)])
			}
		})
	}
}
