package markup

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/net/html"

	"github.com/dogged-crawler/dogged/internal/extract"
	"github.com/dogged-crawler/dogged/internal/extract/htmlparse"
)

// linkAttributes lists, for each element, the attributes that hold a link. addLinks handles <base> and <meta> itself.
var linkAttributes = map[string][]string{
	"a": {"href", "xlink:href"}, "area": {"href"}, "iframe": {"src"}, "frame": {"src"},
	"blockquote": {"cite"}, "q": {"cite"}, "del": {"cite"}, "ins": {"cite"},
	"link": {"href", "imagesrcset"}, "script": {"src"}, "img": {"src", "srcset"}, "source": {"src", "srcset"},
	"video": {"src", "poster"}, "audio": {"src"}, "track": {"src"}, "embed": {"src"}, "input": {"src"}, "object": {"data"},
	"use": {"href", "xlink:href"}, "image": {"href", "xlink:href"},
	"base": nil, "meta": nil,
}

// componentAttributes hold the links of an element that HTML does not know: a custom element, or a component of MDX.
var componentAttributes = []string{"href", "src", "to"}

// attributesOf returns the attributes that may hold an element's links, and whether it is one that can have any.
func (s *htmlScanner) attributesOf(n *html.Node) ([]string, bool) {
	if names, ok := linkAttributes[n.Data]; ok {
		return names, true
	}
	if s.Format == HTML {
		return componentAttributes[:2], n.DataAtom == 0 && strings.Contains(n.Data, "-")
	}
	return componentAttributes, n.DataAtom == 0 || s.Format == MDX
}

// ignoredRels are the <link rel> types whose href names a server or a vocabulary instead of a document.
var ignoredRels = []string{"preconnect", "dns-prefetch", "profile", "pingback"}

// htmlScanner finds links and anchors in HTML. It keeps its state between calls to scan, because the HTML in a Markdown
// file comes in fragments.
type htmlScanner struct {
	*Document
	ctx context.Context
	// open names the elements that the fragments so far have left open, from the outermost on.
	open    []string
	hasBase bool
	// tags has the start tags of the fragment's elements that may hold a link.
	tags map[*html.Node]startTag
	// anchors has those that were found in HTML so far. The parser's repairs can copy one id many times.
	anchors map[string]bool
	err     error
}

type startTag struct {
	source string
	line   int
}

// isVerbatim is true of the elements in which links are ignored.
func isVerbatim(name string) bool { return name == "pre" || name == "template" }

func (s *htmlScanner) inVerbatim() bool { return slices.ContainsFunc(s.open, isVerbatim) }

// tablePart matches a fragment that starts with a tag which the parser ignores outside a table.
var tablePart = regexp.MustCompile(`(?i)^\s*<(?:t[dhr]|thead|tbody|tfoot|caption|col|colgroup)[\s/>]`)

// scan reads a page, or a fragment that starts on the given line.
func (s *htmlScanner) scan(source string, firstLine int) {
	if s.err != nil {
		return
	}
	if s.Format != HTML {
		if !slices.Contains(s.open, "table") && !s.inVerbatim() && tablePart.MatchString(source) {
			source = "<table>" + source // the table's own tag was in an earlier paragraph, or was JSX
		}
		if len(s.open) > 0 {
			source = "<" + strings.Join(s.open, "><") + ">" + source
		}
	}
	if s.tags = map[*html.Node]startTag{}; s.anchors == nil {
		s.anchors = map[string]bool{}
	}
	tree, err := htmlparse.Parse(s.ctx, source, htmlparse.Options{
		MaxNodes:    extract.DefaultMaxNodes,
		OmitText:    true,
		IsFragment:  s.Format != HTML,
		SelfClosing: true, // a file may be XHTML or MDX, in which <script/> has no content
		OnTag: func(n *html.Node, tag string, line int) {
			if _, mayLink := s.attributesOf(n); mayLink {
				s.tags[n] = startTag{tag, firstLine + line}
			}
		},
	})
	if err != nil {
		s.err = err
		return
	}
	defer tree.Release()
	s.visit(tree.Root, false)
	s.open = openAround(tree.Unclosed)
}

// openAround names the elements that the next fragment starts in, from the outermost to n.
func openAround(n *html.Node) (names []string) {
	// The names are parsed again with each fragment, so only a bound on them keeps the time linear.
	const mostOpen, longestName = 32, 64
	for ; n.Type == html.ElementNode && len(names) < mostOpen; n = n.Parent {
		if len(n.Data) <= longestName && n.Data != "plaintext" { // no tag could end that, and GitHub shows it as text
			names = append(names, n.Data)
		}
	}
	slices.Reverse(names)
	return names
}

func (s *htmlScanner) visit(parent *html.Node, verbatim bool) {
	for n := parent.FirstChild; n != nil; n = n.NextSibling {
		if n.Type != html.ElementNode {
			continue
		}
		for _, a := range n.Attr {
			if (a.Key == "id" || a.Key == "name" && n.Data == "a") && !s.anchors[a.Val] {
				s.anchors[a.Val] = true
				s.Anchors = append(s.Anchors, strings.Clone(a.Val))
			}
		}
		if len(n.Attr) > 0 && !verbatim {
			if tag, mayLink := s.tags[n]; mayLink {
				s.addLinks(n, tag)
			}
		}
		s.visit(n, verbatim || isVerbatim(n.Data))
	}
}

// attribute returns a copy of an attribute's value, so that a link does not keep its whole page in memory.
func attribute(n *html.Node, name string) (string, bool) {
	for _, a := range n.Attr {
		if a.Namespace == "" && a.Key == name || a.Namespace != "" && a.Namespace+":"+a.Key == name {
			return strings.Clone(a.Val), true
		}
	}
	return "", false
}

func (s *htmlScanner) addLinks(n *html.Node, tag startTag) {
	name, line := n.Data, tag.line
	keys, _ := s.attributesOf(n)
	if s.Format == MDX && strings.HasPrefix(tag.source, "<Link") { // a component, and not HTML's <link>
		name, keys = "a", componentAttributes
	}
	switch name {
	case "base":
		if href, ok := attribute(n, "href"); ok && !s.hasBase {
			s.Base, s.hasBase = strings.TrimSpace(href), true
		}
	case "meta":
		if equiv, _ := attribute(n, "http-equiv"); strings.EqualFold(equiv, "refresh") {
			content, _ := attribute(n, "content")
			if _, ref := extract.ParseRefresh(content); ref != "" {
				s.add(ref, line, false).Syntax = RawHTML
			}
		}
	case "link":
		rel, _ := attribute(n, "rel") // a <link> with no rel is not a link
		if rel == "" || slices.ContainsFunc(strings.Fields(strings.ToLower(rel)), func(kind string) bool {
			return slices.Contains(ignoredRels, kind)
		}) {
			return
		}
	}
	embedded := name != "a" && name != "area" && name != "iframe" && name != "frame"
	for _, key := range keys {
		value, ok := attribute(n, key)
		if !ok || key == "to" && name != "a" && !strings.Contains(value, "/") { // as in <Range from="1" to="9">
			continue
		}
		if at := line + linesBefore(tag.source, key); strings.HasSuffix(key, "srcset") {
			for _, candidate := range srcsetCandidate.FindAllStringSubmatch(value, -1) {
				s.add(candidate[1], at, true).Syntax = RawHTML
			}
		} else {
			s.add(value, at, embedded && (key != "href" || linkAttributes[name] != nil)).Syntax = RawHTML
		}
	}
}

// srcsetCandidate matches one URL of a srcset and its descriptor. The URL may contain commas, but cannot end with one.
var srcsetCandidate = regexp.MustCompile(`[\s,]*(\S*[^\s,])(?:,+(?:\s|$)|\s[^,]*|$)`)

// linesBefore returns the number of line breaks in a tag's source before the given attribute.
func linesBefore(tag, attribute string) int {
	if !strings.Contains(tag, "\n") {
		return 0
	}
	lower := strings.ToLower(tag)
	for at := 1; ; at++ {
		i := strings.Index(lower[at:], attribute)
		if i < 0 {
			return 0
		}
		at += i
		if lower[at-1] <= ' ' && strings.HasPrefix(strings.TrimSpace(lower[at+len(attribute):]), "=") {
			return strings.Count(lower[:at], "\n")
		}
	}
}
