package dogged

import (
	"github.com/dogged-crawler/dogged/internal/extract"
	"github.com/dogged-crawler/dogged/internal/extract/content"
)

// Markdown returns the first match as CommonMark with GitHub's tables, or "" if nothing matches. With the empty selector it
// returns the page's main content, which has no navigation, banners or footers. The elements that the further selectors
// match are left out.
func (p *Page) Markdown(selector string, without ...string) string {
	return p.root().Markdown(selector, without...)
}

// PlainText is like [Page.Markdown], with no marks. Unlike [Page.Text], it keeps paragraphs and lines.
func (p *Page) PlainText(selector string, without ...string) string {
	return p.root().PlainText(selector, without...)
}

// Markdown is like [Page.Markdown], but the empty selector stands for the whole element.
func (e Element) Markdown(selector string, without ...string) string {
	return e.content(content.Markdown, selector, without)
}

// PlainText is like [Page.PlainText], but the empty selector stands for the whole element.
func (e Element) PlainText(selector string, without ...string) string {
	return e.content(content.Text, selector, without)
}

func (e Element) content(format content.Format, selector string, without []string) string {
	e = e.lock()
	defer e.unlock()
	if e.page == nil {
		return ""
	}
	var omitted []*extract.Selector
	for _, source := range without {
		if compiled := e.compile(source); compiled != nil {
			omitted = append(omitted, compiled)
		}
	}
	node := e.first(selector)
	if node == (extract.Node{}) {
		return ""
	}
	found, err := node.Content(omitted...)
	if e.page.fail(err) != nil {
		return ""
	}
	return found.Render(format)
}

// Metadata is what a page says about itself, in its JSON-LD, meta tags, headers or byline. What it does not say is "".
type Metadata struct {
	// Author has commas between several names.
	Author string `json:"author"`
	// Published is in ISO 8601, with the time and zone if the page gives them.
	Published string `json:"published"`
	// Language is a tag such as "en-GB".
	Language string `json:"language"`
	// Canonical is the absolute URL that the page gives as its own.
	Canonical string `json:"canonical"`
}

// Metadata returns the page's author, date, language and canonical URL.
func (p *Page) Metadata() Metadata {
	p.treeMu.Lock()
	defer p.treeMu.Unlock()
	return Metadata(p.builder.Document.Metadata())
}
