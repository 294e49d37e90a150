package markup

import (
	"regexp"
	"slices"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/dogged-crawler/dogged/internal/extract"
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

// ignoredRels are the <link rel> types whose href names a server or a vocabulary instead of a document.
var ignoredRels = []string{"preconnect", "dns-prefetch", "profile", "pingback"}

// containers are the elements whose end tag also closes a <pre> that was left open inside them.
var containers = []atom.Atom{atom.Div, atom.Td, atom.Li, atom.Dd, atom.Section, atom.Article, atom.Main, atom.Blockquote}

// htmlScanner finds links and anchors in HTML. It keeps its state between calls to scan, because the HTML in a Markdown
// file comes in fragments.
type htmlScanner struct {
	*Document
	verbatimDepth  int // open <pre> and <template> elements, in which links are ignored
	containerDepth int // open containers inside those elements
	hasBase        bool
	attributes     []attribute
}

type attribute struct{ name, value string }

// scan reads a fragment that starts on the given line. It uses the tokeniser, because a DOM has no line numbers.
func (s *htmlScanner) scan(source string, line int) {
	z := html.NewTokenizer(strings.NewReader(source))
	for end, counted := 0, 0; ; {
		kind := z.Next()
		start := end
		end += len(z.Raw())
		if kind == html.ErrorToken {
			return
		}
		if kind != html.StartTagToken && kind != html.SelfClosingTagToken && (kind != html.EndTagToken || s.verbatimDepth == 0) {
			continue
		}
		name, more := z.TagName()
		switch a := atom.Lookup(name); {
		case a == atom.Noscript || kind == html.SelfClosingTagToken: // in XHTML, <script/> has no content
			z.NextIsNotRawText()
		case (a == atom.Pre || a == atom.Template) && kind == html.StartTagToken:
			s.verbatimDepth++
		case a == atom.Pre || a == atom.Template:
			s.verbatimDepth = max(0, s.verbatimDepth-1)
		case s.verbatimDepth > 0 && slices.Contains(containers, a):
			if kind == html.StartTagToken {
				s.containerDepth++
			} else if s.containerDepth--; s.containerDepth < 0 { // the parent of an unclosed <pre> has ended
				s.verbatimDepth, s.containerDepth = 0, 0
			}
		}
		wanted, mayLink := linkAttributes[string(name)]
		for s.attributes = s.attributes[:0]; more && kind != html.EndTagToken; {
			var key, value []byte
			switch key, value, more = z.TagAttr(); {
			case string(key) == "id" || string(key) == "name" && string(name) == "a":
				s.Anchors = append(s.Anchors, string(value))
			case mayLink && string(key) != "class" && string(key) != "title":
				s.attributes = append(s.attributes, attribute{string(key), string(value)})
			}
		}
		if len(s.attributes) > 0 && s.verbatimDepth == 0 {
			line, counted = line+strings.Count(source[counted:start], "\n"), start
			s.addLinks(string(name), wanted, source[start:end], line)
		}
	}
}

func (s *htmlScanner) attribute(name string) (string, bool) {
	i := slices.IndexFunc(s.attributes, func(a attribute) bool { return a.name == name })
	if i < 0 {
		return "", false
	}
	return s.attributes[i].value, true
}

func (s *htmlScanner) addLinks(name string, wanted []string, tag string, line int) {
	switch name {
	case "base":
		if href, ok := s.attribute("href"); ok && !s.hasBase {
			s.Base, s.hasBase = strings.TrimSpace(href), true
		}
	case "meta":
		if equiv, _ := s.attribute("http-equiv"); strings.EqualFold(equiv, "refresh") {
			content, _ := s.attribute("content")
			if _, ref := extract.ParseRefresh(content); ref != "" {
				s.add(ref, line, false)
			}
		}
	case "link":
		rel, _ := s.attribute("rel") // a <link> with no rel is not a link
		if rel == "" || slices.ContainsFunc(strings.Fields(strings.ToLower(rel)), func(kind string) bool {
			return slices.Contains(ignoredRels, kind)
		}) {
			return
		}
	}
	embedded := name != "a" && name != "area" && name != "iframe" && name != "frame"
	for _, key := range wanted {
		value, ok := s.attribute(key)
		if !ok {
			continue
		}
		if at := line + linesBefore(tag, key); strings.HasSuffix(key, "srcset") {
			for _, candidate := range srcsetCandidate.FindAllStringSubmatch(value, -1) {
				s.add(candidate[1], at, true)
			}
		} else {
			s.add(value, at, embedded)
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
