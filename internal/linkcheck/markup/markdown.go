package markup

import (
	"html"
	"regexp"
	"slices"
	"strings"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

var (
	// Linkify finds bare URLs before emphasis is parsed. Without it, an underscore in a URL would end the URL.
	extensions = goldmark.WithExtensions(extension.Table, extension.Strikethrough, extension.Footnote,
		extension.NewLinkify(extension.WithLinkifyURLRegexp(regexp.MustCompile("^https?://[^\\s<>\"`]+"))))
	watched  = goldmark.WithParserOptions(parser.WithInlineParsers(util.Prioritized(watchdog{}, 0)))
	markdown = goldmark.New(extensions, watched).Parser()
	// In MDX, the content of a tag is Markdown, so this parser has no HTML blocks.
	mdx = goldmark.New(goldmark.WithParser(parser.NewParser(
		parser.WithBlockParsers(slices.DeleteFunc(parser.DefaultBlockParsers(), func(p util.PrioritizedValue) bool {
			return p.Value == parser.NewHTMLBlockParser()
		})...),
		parser.WithInlineParsers(parser.DefaultInlineParsers()...),
		parser.WithParagraphTransformers(parser.DefaultParagraphTransformers()...),
	)), extensions, watched).Parser()

	frontMatter = regexp.MustCompile(`\A(?:---[ \t]*\n(?:#.*\n)*[\w"'-]+:.*\n(?:(?:[\w"'][^\n]*:.*|[ \t#\]}].*|- .*)?\n)*?(?:---|\.\.\.)|\+\+\+[ \t]*\n(?s:.*?)\n\+\+\+)[ \t]*(?:\n|\z)`)
	escape      = regexp.MustCompile(`\\[[:punct:]]|&#?\w{1,32};`)
)

// FrontMatter returns the block of YAML or TOML that a document starts with, with its fences, or "".
func FrontMatter(source string) string { return frontMatter.FindString(source) }

// markdownScanner reads Markdown as GitHub does.
type markdownScanner struct {
	*htmlScanner
	source    []byte
	lines     lineIndex
	codeDepth int // open tags, such as <code> and <a>, in which a bare URL is not a link
}

func scanMarkdown(scanner *htmlScanner, source string) error {
	matter := FrontMatter(source)
	source = OnlyLineBreaks(matter) + source[len(matter):]
	scanner.Anchors = writtenIDs(source)
	source = simplifyMarkdown(source, scanner.Format)
	s := &markdownScanner{htmlScanner: scanner, source: []byte(source), lines: newLineIndex(source)}
	root, err := parseMarkdown(s.ctx, map[Format]parser.Parser{Markdown: markdown, MDX: mdx}[s.Format], s.source)
	if err != nil {
		return err
	}
	s.open = []string{"html", "body"}
	s.scanChildren(root, true)
	s.IDs = slices.Clip(s.Anchors)
	slugs := Slugs{Separator: "-"}
	for _, h := range s.Headings {
		if h.Level > 0 {
			s.Anchors = append(s.Anchors, slugs.Unique(GitHubSlug(h.Title)))
		}
	}
	return nil
}

// scanChildren scans the content of a node. If bareURLs is set, a URL in plain text counts as a link.
func (s *markdownScanner) scanChildren(parent ast.Node, bareURLs bool) {
	if first := parent.FirstChild(); parent.Type() == ast.TypeBlock && first != nil && first.Type() == ast.TypeInline {
		// A sentence may mention a tag such as <code> and never close it, so open tags are forgotten when the block ends.
		defer func(before []string) {
			kept := 0
			for kept < min(len(before), len(s.open)) && before[kept] == s.open[kept] {
				kept++
			}
			s.codeDepth, s.open = 0, before[:kept]
		}(s.open)
	}
	for child := parent.FirstChild(); child != nil; child = child.NextSibling() {
		switch n := child.(type) {
		case *ast.Link:
			s.add(unescape(n.Destination), s.lines.lineAt(n.Pos()), false)
			s.scanChildren(n, false)
		case *ast.Image:
			s.add(unescape(n.Destination), s.lines.lineAt(n.Pos()), true)
		case *ast.AutoLink:
			s.scanAutoLink(n)
		case *ast.RawHTML:
			if tag := literalTag.FindStringSubmatch(s.scanRawHTML(n.Segments)); tag != nil {
				s.codeDepth = max(0, s.codeDepth+1-2*len(tag[1]))
			}
		case *ast.HTMLBlock:
			all := text.NewSegments()
			all.AppendAll(n.Lines().Sliced(0, n.Lines().Len()))
			if n.HasClosure() {
				all.Append(n.ClosureLine)
			}
			s.scanRawHTML(all)
		case *ast.CodeSpan:
		case *ast.Text:
			// The parser splits text at every character that might have been markup. Join the adjacent pieces again.
			run := n.Segment
			for {
				next, ok := child.NextSibling().(*ast.Text)
				if !ok || next.Segment.Start != run.Stop {
					break
				}
				run.Stop, child = next.Segment.Stop, next
			}
			if bareURLs && s.codeDepth == 0 && !s.inVerbatim() {
				s.scanText(unescape(run.Value(s.source)), s.lines.lineAt(run.Start))
			}
		case *ast.Heading:
			s.addHeading(n)
			s.scanChildren(n, bareURLs)
		default:
			s.scanChildren(n, bareURLs)
		}
	}
}

func (s *markdownScanner) scanAutoLink(n *ast.AutoLink) {
	ref, line := n.URL(s.source), s.lines.lineAt(n.Pos())
	switch bracketed := s.source[n.Pos()] == '<'; {
	case bracketed && n.AutoLinkType == ast.AutoLinkEmail:
		s.add("mailto:"+string(ref), line, false)
	case bracketed:
		s.add(string(ref), line, false)
	case s.codeDepth == 0 && !s.inVerbatim():
		s.scanText(unescape(ref), line)
	}
}

var literalTag = regexp.MustCompile(`(?i)^<(/?)(?:a|code|kbd|samp|tt)[\s>]`)

// scanRawHTML scans a fragment of HTML, and returns its source.
func (s *markdownScanner) scanRawHTML(segments *text.Segments) string {
	raw := string(segments.Value(s.source))
	if raw != "" {
		s.scan(raw, s.lines.lineAt(segments.At(0).Start))
	}
	return raw
}

// unescape decodes backslash escapes and entities. It does both in one pass, unlike goldmark's helpers, so that \&amp; is
// not decoded twice.
func unescape(raw []byte) string {
	return escape.ReplaceAllStringFunc(string(raw), func(s string) string {
		if s[0] == '\\' {
			return s[1:]
		}
		// HTML reads &copyx; as "©x;", but Markdown accepts only whole entities, which decode to one or two runes.
		if plain := html.UnescapeString(s); len([]rune(plain)) <= 2 {
			return plain
		}
		return s
	})
}

func (s *markdownScanner) addHeading(n *ast.Heading) {
	var words strings.Builder
	s.writeText(n, &words)
	h := Heading{Title: unmasker.Replace(words.String()), Level: n.Level}
	// The attributes are taken from the source, since the parser would make emphasis of an id such as __call__.
	if _, attributes := cutAttributes(string(n.Lines().Value(s.source))); attributes != "" {
		h.Title, _ = cutAttributes(h.Title)
		h.ID = idIn(attributes)
	}
	if title, isTab := strings.CutPrefix(h.Title, tabMark); isTab {
		h.Title, h.Level = title, 0
	}
	s.Headings = append(s.Headings, h)
}

func (s *markdownScanner) writeText(parent ast.Node, out *strings.Builder) {
	for child := parent.FirstChild(); child != nil; child = child.NextSibling() {
		switch n := child.(type) {
		case *ast.Text:
			if n.IsRaw() {
				out.Write(n.Value(s.source))
			} else {
				out.WriteString(unescape(n.Value(s.source)))
			}
		case *ast.AutoLink:
			out.Write(n.Label(s.source))
		case *ast.Image:
		default:
			s.writeText(n, out)
		}
	}
}
