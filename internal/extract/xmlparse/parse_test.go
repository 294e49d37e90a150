package xmlparse

import (
	"context"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"

	"golang.org/x/net/html"

	"github.com/dogged-crawler/dogged/internal/crawl"
)

// outline writes the children of n, with an element as name{namespace}[attributes](children).
func outline(n *html.Node) string {
	qualified := func(name, namespace string) string {
		return strings.TrimSuffix(name+"{"+namespace+"}", "{}")
	}
	var parts []string
	for child := range n.ChildNodes() {
		part := qualified(child.Data, child.Namespace)
		for _, a := range child.Attr {
			part += "[" + qualified(a.Key, a.Namespace) + "=" + a.Val + "]"
		}
		switch child.Type {
		case html.ElementNode:
			part += "(" + outline(child) + ")"
		case html.CommentNode:
			part = "#" + part
		}
		parts = append(parts, part)
	}
	return strings.Join(parts, "|")
}

var whole = map[string]string{
	"\n\n<?xml version='1.0'?>\n<a>x<![CDATA[<b>&amp;]]>y<!--c--><?p a><b?></a>\n": "a(x<b>&amp;y|#c|<?p a><b?>)",
	`<a xmlns="u" xmlns:p="v" k="1"><p:b p:k="2" xmlns:p="w"/><p:c/><d xmlns=""/><q:e/></a>`: "a{u}[xmlns=u]" +
		"[xmlns:p{http://www.w3.org/2000/xmlns/}=v][k=1](p:b{w}[p:k{w}=2][xmlns:p{http://www.w3.org/2000/xmlns/}=w]()|p:c{v}()|" +
		"d[xmlns=]()|q:e())",
	"<a k='1\r\n2&#10;>'>1\r\n2\r3</a>":                               "a[k=1 2\n>](1\n2\n3)",
	"<a>&lt;&#65;&#x1F600;&apos;&nbsp;&eacute;&#146;&#7;&amp;lt;</a>": "a(<A😀'\u00a0é’\a&lt;)",
	"<a>R&D & ?a=1&copy=2&region &nope; &notit; &nbsp &</a>":          "a(R&D & ?a=1&copy=2&region &nope; &notit; \u00a0 &)",
	"<a>1 < 2 <3\x00\x0b ]]></a>":                                     "a(1 < 2 <3\x0b ]]>)",
	"<a k=v x y = 'z'w=\"\"><b k=/x/y/></a>":                          "a[k=v][x=][y=z][w=](b[k=/x/y]())",
	"<a><b><p>1</b></c><B>2</b ></A>":                                 "a(b(p(1))|B(2))",
	"<a>1<br>2<BR>3<img src=x>4<link>5</link></a>":                    "a(1|br()|2|BR()|3|img[src=x]()|4|link(5))",
	`<b>Warning</b>: x<?xml version="1.0"><a/><?p><a/>`:               "b(Warning)|: x|a()|<?p>|a()",
	`<!DOCTYPE a SYSTEM "a>.dtd" [<!-- it's <!ENTITY e "no"> --><!ELEMENT a ANY><!ENTITY e "&#233;]>&f;"><!ENTITY f 'F'>
		<!ENTITY e "again"><!ENTITY m "<b>&f;</b>"><!ENTITY amp "&#38;"><!ENTITY % p "P"><!ENTITY x SYSTEM "file:///secret">]>
		<a k="&e;">1&e;&m;&amp;&p;&x;</a>`: "a[k=é]>F](1é]>F|b(F)|&&p;&x;)",
}

func TestWholeDocuments(t *testing.T) {
	for source, want := range whole {
		tree, err := Parse(t.Context(), source, Options{})
		if err != nil || tree.Cut != nil {
			t.Errorf("%s: %v, %v", source, err, tree.Cut)
		} else if got := outline(tree.Root); got != want {
			t.Errorf("%s\n got %q\nwant %q", source, got, want)
		}
	}
}

func TestACutIsReportedAndLeavesNoPartOfAValue(t *testing.T) {
	const source = `<feed k="1234"><!-- c --><item><n>1234</n><c><![CDATA[1234]]></c></item><item><n k='1234'>12&#51;4</n></item></feed>`
	for length := 2; length < len(source); length++ {
		tree, err := Parse(t.Context(), source[:length], Options{})
		if err != nil || tree.Cut == nil {
			t.Fatalf("%s: %v, %v", source[:length], err, tree.Cut)
		}
		got := outline(tree.Root)
		if values := strings.Count(got, "n(") + strings.Count(got, "](1") + strings.Count(got, "c(") + strings.Count(got, "k="); values !=
			strings.Count(got, "1234") || strings.Count(got, "1") != values {
			t.Errorf("%s gives %s", source[:length], got)
		}
		if strings.Contains(source[:length], "</item>") && !strings.Contains(got, "item(n(1234)|c(1234))") {
			t.Errorf("%s loses the first item: %s", source[:length], got)
		}
	}
}

func TestLimits(t *testing.T) {
	bomb := `<!DOCTYPE a [<!ENTITY e0 "">`
	for i := range 15 {
		bomb += fmt.Sprintf(`<!ENTITY e%d "%s">`, i+1, strings.Repeat(fmt.Sprintf("&e%d;", i), 10))
	}
	wide := `<!DOCTYPE a [<!ENTITY e "` + strings.Repeat("x", 100_000) + `">]>`
	for source, want := range map[string]string{
		strings.Repeat("<a>", maxDepth+1):                    "10000 deep",
		bomb + "]><a>&e15;</a>":                              "16 MiB",
		wide + `<a k="` + strings.Repeat("&e;", 999) + `"/>`: "16 MiB",
		`<!DOCTYPE a [<!ENTITY e "&e;">]><a>&e;</a>`:         "refer to themselves",
	} {
		_, err := Parse(t.Context(), source, Options{})
		if _, ok := errors.AsType[crawl.LimitError](err); !ok || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40s: got %v, want %q", source, err, want)
		}
	}
	if _, err := Parse(t.Context(), strings.Repeat("<a>", maxDepth), Options{}); err != nil {
		t.Error(err)
	}
	for _, source := range []string{strings.Repeat("<a/>", 101), "<a" + strings.Repeat(" k", 202) + "/>"} {
		if _, err := Parse(t.Context(), source, Options{MaxNodes: 100}); !errors.Is(err, ErrTooManyNodes) {
			t.Errorf("%.40s: got %v", source, err)
		}
	}
}

func TestAParseCanBeEnded(t *testing.T) {
	source := strings.Repeat("<a/>", largeTree+1)
	if _, err := Parse(t.Context(), source, Options{OnLarge: func() error { return io.EOF }}); !errors.Is(err, io.EOF) {
		t.Errorf("after OnLarge failed, got %v", err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Parse(ctx, source, Options{}); !errors.Is(err, context.Canceled) {
		t.Errorf("after the context ended, got %v", err)
	}
}

// strictText returns the text in a document's elements, if encoding/xml finds it well-formed.
func strictText(source string) (text string, ok bool) {
	decoder, depth := xml.NewDecoder(strings.NewReader(source)), 0
	for {
		token, err := decoder.Token()
		switch token := token.(type) {
		case nil:
			return text, errors.Is(err, io.EOF)
		case xml.StartElement:
			depth++
		case xml.EndElement:
			depth--
		case xml.CharData:
			if text += string(token); depth == 0 {
				return "", false
			}
		case xml.Directive, xml.ProcInst: // it takes these more loosely than XML does
			return "", false
		}
	}
}

func FuzzParse(f *testing.F) {
	for source := range whole {
		f.Add(source)
	}
	f.Add(`<a k="v">1&lt;<![CDATA[2]]><b/><!--c-->3</a>`)
	f.Fuzz(func(t *testing.T, source string) {
		Sniff(source)
		tree, err := Parse(t.Context(), source, Options{MaxNodes: 10_000})
		want, ok := strictText(source)
		if err != nil || !ok || strings.Contains(source, "&#") || strings.Contains(source, "<:") { // &#146; is read as in HTML
			return
		}
		got := ""
		for n := range tree.Root.Descendants() {
			if n.Type == html.TextNode {
				got += n.Data
			}
		}
		if got != want || tree.Cut != nil {
			t.Errorf("got %q, %v; want %q", got, tree.Cut, want)
		}
	})
}

func BenchmarkParse(b *testing.B) {
	source := `<rss xmlns:dc="urn:dc"><channel>` + strings.Repeat(`<item><title>Tea &amp; cake</title><link>http://a.test/1</link>
		<guid isPermaLink="false">1</guid><dc:creator>Ann</dc:creator><description><![CDATA[<p>Fine tea.</p>]]></description></item>`,
		1000) + "</channel></rss>"
	b.SetBytes(int64(len(source)))
	for b.Loop() {
		if _, err := Parse(b.Context(), source, Options{}); err != nil {
			b.Fatal(err)
		}
	}
}
