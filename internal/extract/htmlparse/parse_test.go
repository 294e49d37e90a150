package htmlparse_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"golang.org/x/net/html"

	"github.com/dogged-crawler/dogged/internal/extract/htmlparse"
)

func TestReleaseLeavesStringsAndOtherTreesAlone(t *testing.T) {
	const page = "<p id=A title='a&amp;b'>one</x> two\r\n<B>three"
	kept, released := parse(t, page), parse(t, page)
	want := outline(kept.Root)
	p := released.Root.FirstChild.LastChild.FirstChild
	title, text := p.Attr[1].Val, p.FirstChild.Data
	released.Release()
	for range 10 {
		parse(t, strings.Repeat("<i class='x&lt;y'>other</x> text", 100)).Release()
	}
	if got := outline(kept.Root); got != want || title != "a&b" || text != "one two\n" {
		t.Errorf("the title is %q, the text %q, and the other tree\n%s", title, text, got)
	}
}

func TestAppendingAnAttributeReachesNoOtherElement(t *testing.T) {
	first := parse(t, "<p a=1><p b=2>").Root.FirstChild.LastChild.FirstChild
	first.Attr = append(first.Attr, html.Attribute{Key: "c"})
	if got := first.NextSibling.Attr[0].Key; got != "b" {
		t.Errorf("the next element's attribute is now %q", got)
	}
}

func TestTagsAreReportedWithTheirLines(t *testing.T) {
	var got []string
	_, err := htmlparse.Parse(t.Context(), "<title>\n<a></title>\r\n<table><td\n a=1>\n<!--\n--><B>x<p>y</br>", htmlparse.Options{
		OnTag: func(n *html.Node, tag string, line int) { got = append(got, fmt.Sprint(line, " ", n.Data, " ", tag)) },
	})
	want := []string{"0 title <title>", "2 table <table>", "2 td <td\n a=1>", "5 b <B>", "5 p <p>"}
	if err != nil || !slices.Equal(got, want) {
		t.Errorf("got %q and %v, want %q", got, err, want)
	}
}

func TestSelfClosingTagsOfXHTML(t *testing.T) {
	for page, same := range map[string]string{
		`<title/><script src="a"/><p>x`:                   `<title></title><script src="a"></script><p>x`,
		`<div><a id="a"/>x<div/>y<br/><textarea/>z</div>`: `<div><a id="a"></a>x<div></div>y<br><textarea></textarea>z</div>`,
		`<table><tr><td/><td>x</td></tr></table>`:         `<table><tr><td></td><td>x</td></tr></table>`,
		`<svg><g><g/>x</g></svg>`:                         `<svg><g><g></g>x</g></svg>`,
	} {
		tree, err := htmlparse.Parse(t.Context(), page, htmlparse.Options{SelfClosing: true})
		if err != nil {
			t.Fatal(err)
		}
		if got, want := outline(tree.Root), outline(parse(t, same).Root); got != want {
			t.Errorf("%s gives\n%swant\n%s", page, got, want)
		}
	}
}

func TestOmittingTextLeavesTheElementsAsTheyAre(t *testing.T) {
	elements := func(page string, omit bool) string {
		tree, err := htmlparse.Parse(t.Context(), page, htmlparse.Options{OmitText: omit})
		if err != nil {
			t.Fatal(err)
		}
		for _, n := range slices.Collect(tree.Root.Descendants()) {
			if n.Type == html.TextNode && (n.Parent.Data != "title" || n.Parent.Namespace != "") {
				n.Parent.RemoveChild(n)
			}
		}
		return outline(tree.Root)
	}
	random, choices := rand.NewChaCha8([32]byte{}), make([]byte, 60)
	for range 5000 {
		_, _ = random.Read(choices) // it cannot fail
		page := soup(choices)
		if got, want := elements(page, true), elements(page, false); got != want {
			t.Fatalf("%q: %s", page, firstDifference(got, want))
		}
	}
}
