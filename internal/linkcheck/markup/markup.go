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
	Format  Format   `json:"format,omitempty"`
	Base    string   `json:"base,omitempty"` // the href of its <base>
	Links   []Link   `json:"links,omitempty"`
	Anchors []string `json:"anchors,omitempty"`
}

// Link is one occurrence of a link.
type Link struct {
	Ref  string `json:"ref"`
	Line int    `json:"line"`
	// Embedded is set for a resource of the page, such as an image or a script, as opposed to a link to another page.
	Embedded bool `json:"embedded,omitempty"`
}

// Scan finds the links and anchors in source, which must be UTF-8. The links are sorted by line. It fails if the context
// ends, or if the HTML in source passes a limit of the parser's.
func Scan(ctx context.Context, format Format, source string) (*Document, error) {
	d := &Document{Format: format}
	scanner := &htmlScanner{Document: d, ctx: ctx}
	switch format {
	case HTML:
		scanner.scan(source, 1)
	case Markdown, MDX:
		scanMarkdown(scanner, source)
	case RST:
		scanRST(scanner, source)
	default:
		d.scanText(source, 1)
	}
	slices.SortStableFunc(d.Links, func(a, b Link) int { return a.Line - b.Line })
	return d, scanner.err
}

func (d *Document) add(ref string, line int, embedded bool) {
	d.Links = append(d.Links, Link{strings.Trim(ref, " \t\r\n\f"), line, embedded})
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
