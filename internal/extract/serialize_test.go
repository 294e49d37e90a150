package extract

import "testing"

func TestMarkupIsWrittenAsItWasRead(t *testing.T) {
	for _, markup := range []string{
		`a<!-- &amp; & > ->--><br/><p title="&#34;&amp;&#39;">&lt;b&gt;</p>`,
		`<noscript>&lt;script&gt;<img src="a"/></noscript>`,
		`<div><svg><link>a</link><style>&lt;b&gt;</style><a xlink:href="x"></a></svg>b</div>`,
		`a<script>1 < 2 && 3</script><style>a > b {}</style><textarea>&lt;</textarea>`,
		"<pre>\n\na</pre>",
		"<div><plaintext></div>&amp;",
	} {
		body, _ := MustCSS("body").First(New(response("text/html", "<body>"+markup)).Root())
		if got := body.InnerHTML(); got != markup {
			t.Errorf("%s became %s", markup, got)
		}
	}
	const page = `<!DOCTYPE html><!--&lt;--><html><head></head><body></body></html>`
	if got := New(response("text/html", page)).Root().HTML(); got != page {
		t.Errorf("%s became %s", page, got)
	}
}
