// Package markup finds the links and anchors in the source of a document, and the line of each link. It does not resolve
// links, and it ignores links in code blocks.
package markup

import (
	"context"
	"path"
	"slices"
	"sort"
	"strings"
)

// Format is a kind of document.
type Format string

// The formats.
const (
	HTML     Format = "html"
	Markdown Format = "markdown"
	MDX      Format = "mdx"
	RST      Format = "rst"
	Text     Format = "text"
)

// ByName returns the format that a file's extension stands for, or "".
func ByName(name string) Format {
	switch strings.ToLower(path.Ext(name)) {
	case ".html", ".htm", ".xhtml":
		return HTML
	case ".md", ".markdown", ".mdown", ".mkd":
		return Markdown
	case ".mdx":
		return MDX
	case ".rst", ".rest":
		return RST
	case ".txt":
		return Text
	}
	return ""
}

// HasAnchors reports whether Scan finds the anchors of this format, so that a link's #fragment can be checked.
func (f Format) HasAnchors() bool { return f == HTML || f == Markdown || f == MDX }

// Document is the result of a scan. Stores keep it as JSON.
type Document struct {
	Format Format `json:"format,omitempty"`
	Base   string `json:"base,omitempty"` // the href of its <base>
	Links  []Link `json:"links,omitempty"`
	// Anchors has the ids that are written out and, in Markdown, those that GitHub gives to headings.
	Anchors []string `json:"anchors,omitempty"`

	// The rest is for site generators, which have their own rules.

	IDs      []string  `json:"-"` // only those that are written out
	Headings []Heading `json:"-"`
	Roles    []Role    `json:"-"`
}

// Heading is a heading of Markdown or reStructuredText, or the title of one of MkDocs's tabs.
type Heading struct {
	Title string // as plain text
	Level int    // 0 for a tab
	ID    string // if it has one written out
}

// Role is text such as :pep:`8` in reStructuredText, which a generator may turn into a link. Its Ref is the text's target.
type Role struct {
	Name string
	Link
}

// Link is one occurrence of a link.
type Link struct {
	Ref  string `json:"ref"`
	Line int    `json:"line"`
	// Embedded is set for a resource of the page, such as an image or a script, as opposed to a link to another page.
	Embedded bool `json:"embedded,omitempty"`
	// Ignored says that a comment asks for the link not to be checked.
	Ignored bool   `json:"ignored,omitempty"`
	Syntax  Syntax `json:"-"`
}

// Syntax is how a link is written, which decides what a site generator makes of it.
type Syntax uint8

// The syntaxes.
const (
	Native  Syntax = iota // a link of Markdown or reStructuredText, or a bare URL
	RawHTML               // an attribute, which generators pass on unchanged
	Asset                 // the file of a directive, such as an image or a download
)

// Scan finds the links and anchors in source, which must be UTF-8. The links are sorted by line. It fails if the context
// ends, or if the HTML in source passes a limit of the parser's.
func Scan(ctx context.Context, format Format, source string) (*Document, error) {
	d := &Document{Format: format}
	scanner := &htmlScanner{Document: d, ctx: ctx}
	switch format {
	case HTML:
		scanner.scan(source, 1)
	case Markdown, MDX:
		if err := scanMarkdown(scanner, source); err != nil {
			return nil, err
		}
	case RST:
		scanRST(scanner, source)
	default:
		d.scanText(source, 1)
	}
	slices.SortStableFunc(d.Links, func(a, b Link) int { return a.Line - b.Line })
	ignored := IgnoredLines(format, source)
	for i, link := range d.Links {
		d.Links[i].Ignored = ignored.Has(link.Line)
	}
	return d, scanner.err
}

// add returns the new link, which is valid until the next is added.
func (d *Document) add(ref string, line int, embedded bool) *Link {
	if d.Format != HTML {
		ref = unmasker.Replace(ref)
	}
	d.Links = append(d.Links, Link{Ref: strings.Trim(ref, " \t\r\n\f"), Line: line, Embedded: embedded})
	return &d.Links[len(d.Links)-1]
}

// lineIndex holds the offset of each line feed in a source, to turn byte offsets into line numbers.
type lineIndex []int

func newLineIndex(source string) (ends lineIndex) {
	for i := range len(source) {
		if source[i] == '\n' {
			ends = append(ends, i)
		}
	}
	return ends
}

func (l lineIndex) lineAt(offset int) int { return 1 + sort.SearchInts(l, offset) }
