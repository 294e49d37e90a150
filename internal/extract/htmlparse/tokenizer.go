package htmlparse

import (
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

type tokenKind uint8

const (
	eofToken  tokenKind = iota
	textToken           // a run of the standard's character tokens
	startTag
	endTag
	commentToken
	doctypeToken
)

type token struct {
	kind        tokenKind
	selfClosing bool
	tag         atom.Atom // zero if the name is not a known one
	// data is a tag's name, or the text of any other token.
	data string
	// attributes is valid until the next token is read.
	attributes []html.Attribute
	// start and end are a tag's place in the page. End is zero for a tag that the parser implies.
	start, end int
}

// tokenizer is 13.2.5. Where the standard takes a character at a time through several states, a method here searches for
// the character that leaves those states.
type tokenizer struct {
	page  string
	at    int
	meter *meter
	// hasCR and hasNUL spare most pages the search for those in each token.
	hasCR, hasNUL bool
	// ampersand is the offset of the next &, once known. Most tokens end before it, and so need no search of their own.
	ampersand int
	// plaintext is set by <plaintext>, after which there is only text.
	plaintext bool
	// cdata allows CDATA sections in any element.
	cdata bool
	// attributeNames is used to find repeated attributes, in a tag with too many to compare them all.
	attributeNames map[string]bool
}

// The classes of a byte.
const (
	space       = 1 << iota // ASCII white space
	endsTagName             // white space, / or >
	endsName                // the same, or =
	endsValue               // white space or >, which end a value that has no quotes
	changes                 // upper case and NUL, which a name does not keep
	letter
)

var classes = func() (table [256]uint8) {
	for _, c := range []byte(whitespace) {
		table[c] = space | endsTagName | endsName | endsValue
	}
	table['/'], table['>'], table['='] = endsTagName|endsName, endsTagName|endsName|endsValue, endsName
	table[0] = changes
	for c := 'a'; c <= 'z'; c++ {
		table[c], table[c-'a'+'A'] = letter, letter|changes
	}
	return table
}()

const whitespace = " \t\n\f\r"

// next reads a token in the data state. current is the tree's current node: CDATA sections count as text only in a foreign
// one, and the next end tag is most likely its own.
func (z *tokenizer) next(t *token, current *html.Node) {
	for z.at < len(z.page) {
		rest := z.page[z.at:]
		switch {
		case z.plaintext:
			t.kind, t.data, z.at = textToken, z.clean(rest), len(z.page)
		case !startsMarkup(rest):
			z.text(t)
		case classes[rest[1]]&letter != 0:
			z.tag(t, startTag)
		case rest[1] == '/' && classes[rest[2]]&letter != 0:
			if !z.endTagOf(current, t) {
				z.tag(t, endTag)
			}
		case strings.HasPrefix(rest, "</>"):
			z.at += len("</>")
			continue
		default:
			if z.declaration(t, current.Namespace != "" || z.cdata); t.kind == textToken && t.data == "" {
				continue
			}
		}
		return
	}
	t.kind = eofToken
}

// startsMarkup is the tag open state. Any other < is text.
func startsMarkup(s string) bool {
	return len(s) > 1 && s[0] == '<' && (classes[s[1]]&letter != 0 || s[1] == '/' && len(s) > 2 || s[1] == '!' || s[1] == '?')
}

// text reads up to the next markup. It leaves NULs in, because their fate depends on the insertion mode.
func (z *tokenizer) text(t *token) {
	page, start := z.page, z.at
	t.kind = textToken
	// Most runs are only the indentation between two tags.
	end := skipSpace(page, start)
	if startsMarkup(page[end:]) {
		t.data, z.at = z.normalizeNewlines(page[start:end]), end
		return
	}
	for {
		i := strings.IndexByte(page[end:], '<')
		if i < 0 {
			end = len(page)
			break
		}
		if end += i; startsMarkup(page[end:]) {
			break
		}
		end++
	}
	if t.data, z.at = z.normalizeNewlines(page[start:end]), end; z.hasAmpersand(start, end) {
		t.data = decodeReferences(t.data, false)
	}
}

// hasAmpersand reports whether the page has an & between start and end. start must not decrease from call to call.
func (z *tokenizer) hasAmpersand(start, end int) bool {
	if z.ampersand <= start {
		if z.ampersand = start + strings.IndexByte(z.page[start:], '&'); z.ampersand < start {
			z.ampersand = len(z.page)
		}
	}
	return z.ampersand < end
}

func skipSpace(page string, at int) int {
	for at < len(page) && classes[page[at]]&space != 0 {
		at++
	}
	return at
}

// tag reads from a tag's < to its >. A tag that the page's end cuts off gives the end-of-file token.
func (z *tokenizer) tag(t *token, kind tokenKind) {
	page, at := z.page, z.at+1
	if kind == endTag {
		at++
	}
	t.kind, t.start, t.selfClosing, t.attributes = kind, z.at, false, t.attributes[:0]
	t.data, at = readName(page, at, endsTagName)
	t.tag = atom.Lookup([]byte(t.data))
	for {
		switch at = skipSpace(page, at); {
		case at == len(page):
			t.kind, z.at = eofToken, at
			return
		case page[at] == '>':
			t.end, z.at = at+1, at+1
			return
		case page[at] == '/':
			at++
			t.selfClosing = strings.HasPrefix(page[at:], ">")
		default:
			at = z.attribute(t, at)
		}
	}
}

// endTagOf is a short cut for tag. It reads the end tag of an HTML element if that comes next, in its plainest form.
func (z *tokenizer) endTagOf(element *html.Node, t *token) bool {
	start := z.at + len("</")
	end := start + len(element.Data)
	if end >= len(z.page) || z.page[end] != '>' || z.page[start:end] != element.Data || element.Namespace != "" {
		return false
	}
	t.kind, t.tag, t.data, z.at = endTag, element.DataAtom, element.Data, end+1
	return true
}

// readName reads a name, whose first character may be any, up to a byte of the given class.
func readName(page string, start int, ends uint8) (name string, end int) {
	seen := classes[page[start]]
	for end = start + 1; end < len(page); end++ {
		class := classes[page[end]]
		if class&ends != 0 {
			break
		}
		seen |= class
	}
	if name = page[start:end]; seen&changes != 0 {
		name = strings.ReplaceAll(lowerASCII(name), "\x00", "\uFFFD")
	}
	return name, end
}

func lowerASCII(s string) string {
	lower := []byte(s)
	for i, c := range lower {
		if classes[c]&letter != 0 {
			lower[i] |= 'a' - 'A'
		}
	}
	return string(lower)
}

// attribute reads one attribute into the tag, and returns where it ends.
func (z *tokenizer) attribute(t *token, at int) int {
	page, start := z.page, at
	var name, value string
	name, at = readName(page, at, endsName)
	if at = skipSpace(page, at); at < len(page) && page[at] == '=' {
		value, at = readValue(page, skipSpace(page, at+1))
	}
	if !z.isRepeated(t.attributes, name) {
		if value = z.clean(value); z.hasAmpersand(start, at) {
			value = decodeReferences(value, true)
		}
		t.attributes = append(t.attributes, html.Attribute{Key: name, Val: value})
	}
	return at
}

func readValue(page string, start int) (value string, end int) {
	if start < len(page) && (page[start] == '"' || page[start] == '\'') {
		length := strings.IndexByte(page[start+1:], page[start])
		if length < 0 {
			return "", len(page)
		}
		return page[start+1 : start+1+length], start + length + 2
	}
	for end = start; end < len(page) && classes[page[end]]&endsValue == 0; {
		end++
	}
	return page[start:end], end
}

// isRepeated reports whether a tag already has an attribute, of which the first counts.
func (z *tokenizer) isRepeated(earlier []html.Attribute, name string) bool {
	const few = 32
	for i := range earlier[:min(len(earlier), few)] {
		if earlier[i].Key == name {
			return true
		}
	}
	if len(earlier) < few {
		return false
	}
	if len(earlier) == few {
		z.attributeNames = map[string]bool{}
	}
	if z.attributeNames[name] {
		return true
	}
	z.attributeNames[name] = true
	z.meter.step(1)
	z.meter.addNodes(1) // for the memory of the name here and of the attribute in the token
	return false
}

// clean prepares any text but that of the data state.
func (z *tokenizer) clean(s string) string {
	if z.hasCR || z.hasNUL {
		return z.replaceNUL(z.normalizeNewlines(s))
	}
	return s
}

// normalizeNewlines is the preprocessing of 13.2.3.5. It is done token by token, so that the page need not be copied.
func (z *tokenizer) normalizeNewlines(s string) string {
	if !z.hasCR {
		return s
	}
	if strings.HasPrefix(s, "\r\n") { // the usual indentation then needs no copy
		s = s[1:]
	}
	return strings.ReplaceAll(strings.ReplaceAll(s, "\r\n", "\n"), "\r", "\n")
}

func (z *tokenizer) replaceNUL(s string) string {
	if !z.hasNUL {
		return s
	}
	return strings.ReplaceAll(s, "\x00", "\uFFFD")
}
