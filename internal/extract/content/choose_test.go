package content

import (
	"strings"
	"testing"
)

// In these pages, KEEP and DROP mark the texts that are and are not main content, and PROSE stands for a paragraph's worth of words.
func TestMainContent(t *testing.T) {
	for name, page := range map[string]string{
		"landmarks": `<header>DROP</header><nav>DROP</nav><main><h1>KEEP</h1><p>KEEP PROSE<div class=shareButtons>DROP</div></main><p>DROP PROSE`,
		"classes": `<div id=top-menu>DROP</div><div><h1>KEEP</h1><p>KEEP PROSE PROSE</div><div class="site-footer">DROP PROSE</div>
			<div role=dialog>DROP</div>`,
		"no marks":                  `<div><a href=a>DROP</a> | <a href=b>DROP</a></div><h1>KEEP</h1><p>KEEP PROSE<ul><li><a href=c>KEEP</a></ul><p><a href=d>KEEP</a>`,
		"a title above its article": `<div><h1>KEEP</h1><div><div><p>KEEP PROSE<p>PROSE</div><div><a href=a>DROP</a></div></div></div>`,
		"a site's name":             `<header><h1><a href=/>DROP</a></h1></header><div><h2>KEEP</h2><p>KEEP PROSE</div>`,
		"a wrapper with a bad name": `<div class="content-and-sidebar"><div class=has-sidebar><p>KEEP PROSE PROSE</div><div class=sidebar>DROP</div></div>`,
		"a page of widgets":         strings.Repeat(`<div class=widget>KEEP PROSE</div>`, 9) + `<footer>DROP</footer>`,
		"comments on an article":    `<article><h1>KEEP</h1>` + strings.Repeat(`<p>PROSE`, 9) + `</article><div id=comments>` + strings.Repeat(`<p>DROP PROSE`, 30),
		"comments on a forum":       `<h1>KEEP</h1>` + strings.Repeat(`<div class=comment>KEEP PROSE</div>`, 9),
		"replies on a forum": `<link rel=canonical href=/t/topic/7><article><h1>KEEP</h1>` + strings.Repeat(`<p>PROSE`, 9) +
			`</article><article class=comment><p class=author>KEEP<p>KEEP PROSE</article>`,
		"a title that is a link": `<title>How do I KEEP this? - Site</title><h1>DROP</h1><div><div id=question-header><h1><a class=header href=q>How do I KEEP this?</a></h1></div>
			<p>KEEP PROSE PROSE PROSE</div>`,
		"a listing": `<nav>DROP</nav><main><div><p>KEEP PROSE</div><ul>` + strings.Repeat(`<li><a href=a>KEEP is a product</a>`, 60),
		"sections of a manual": `<main><div><div class=sect>KEEP</div><div class=sect>` + strings.Repeat(`<p>PROSE`, 30) +
			`</div><section id=related-work><span id=a></span><h2>KEEP</h2></section><aside class=footnote>KEEP</aside></div></main>`,
		"code and data": `<p>PROSE PROSE<pre>a <span class=comment>KEEP</span></pre><div hidden><pre>KEEP</pre></div>
			<table><tr><th class=header>KEEP<tr><td class=author>KEEP<span style="display:none">DROP</span></table>`,
		"words in a sentence": `<p>PROSE, click <span class=button>KEEP</span><span class=sr-only>DROP</span><h3><button>KEEP?</button></h3>`,
		"a short page": `<nav>DROP PROSE</nav><div class=cookie-bar>DROP PROSE</div><h1>KEEP</h1><p>KEEP<aside>DROP</aside>
			<footer>DROP PROSE PROSE PROSE PROSE PROSE</footer>`,
		"all in a form":     `<form>KEEP</form>`,
		"a nav with no end": `<nav><a href=a>Home</a><h1>KEEP</h1><p>KEEP PROSE PROSE PROSE PROSE`,
		"notes, tabs and answers": `<main><p>PROSE<aside>KEEP is a longer remark.</aside><div role=alert>KEEP</div><p>Click <button>KEEP</button> now.
			<div class=member-signature>KEEP</div><div class=deprecation-comment>KEEP</div><label for=tab_1>KEEP</label>
			<h2 class=card-header>KEEP</h2><div class=accordion-body hidden>KEEP</div><h3>KEEP?</h3><div hidden>KEEP</div><blockquote>a<footer>KEEP</footer></blockquote>
			<aside><a href=a>DROP</a></aside></main>`,
		"an empty main": `<main></main><div><p>KEEP PROSE</div>`,
	} {
		text := render(Main(parse(t, strings.ReplaceAll(page, "PROSE", strings.Repeat("Some words of a text. ", 12))), nil), Text)
		if strings.Count(text, "KEEP") != strings.Count(page, "KEEP")-strings.Count(page, "<title>") || strings.Contains(text, "DROP") {
			t.Errorf("%s: %q", name, strings.ReplaceAll(text, "Some words of a text.", ""))
		}
	}
}
