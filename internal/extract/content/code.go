package content

import (
	"bytes"
	"cmp"
	"regexp"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

func (w *writer) writeCode(pre *html.Node) {
	code := codeReader{Part: w.Part}
	code.read(pre)
	w.visited += code.visited
	text := bytes.TrimRight(code.text, "\n")
	switch fence := backticks(text, 3); {
	case len(bytes.TrimSpace(text)) == 0:
	case w.Format == Markdown:
		w.writeBlock(fence + languageOf(pre) + "\n" + string(text) + "\n" + fence)
	default:
		w.writeBlock(string(bytes.TrimLeft(text, "\n")))
	}
}

// codeReader collects the text of a code block. Some highlighters make an element of each line, with no newline between them.
type codeReader struct {
	Part
	text      []byte
	visited   int64
	lineEnded bool // by an element, and not yet by a newline
}

var newlines = strings.NewReplacer("\r\n", "\n", "\r", "\n")

func (c *codeReader) add(text string) {
	if c.lineEnded && !strings.HasPrefix(text, "\n") {
		c.text = append(c.text, '\n')
	}
	c.text, c.lineEnded = append(c.text, newlines.Replace(text)...), false
}

func (c *codeReader) read(parent *html.Node) {
	for n := range parent.ChildNodes() {
		switch c.visited++; {
		case n.Type == html.TextNode:
			c.add(n.Data)
		case n.Type != html.ElementNode || c.omits(n):
		case n.DataAtom == atom.Br:
			c.add("\n")
		case isBlock(n) || hasClass(n, "line", "token-line", "code-line"):
			c.lineEnded = c.lineEnded || !c.atLineStart() && isBlock(n)
			c.add("")
			start := len(c.text)
			c.read(n)
			c.lineEnded = !c.atLineStart() || len(c.text) == start && start > 0
		default:
			c.read(n)
		}
	}
}

func (c *codeReader) atLineStart() bool { return len(c.text) == 0 || c.text[len(c.text)-1] == '\n' }

var (
	languageClass = regexp.MustCompile(`(?:^|\s)(?:language-|lang-|mw-highlight-lang-|highlight-source-|highlight-|src-|brush: ?|sourceCode |^code )([\w+#.-]+)`)
	languageName  = regexp.MustCompile(`^[\w+#.-]{1,30}$`)
)

// languageOf returns the language that is named on a code block, on the code inside it, or on its nearest wrappers.
func languageOf(pre *html.Node) string {
	const maxAttributes, maxLength = 50, 500 // a wrapper may be asked by any number of blocks
	maxLevels := 4
	if pre.Parent.DataAtom == atom.Td || pre.Parent.Parent != nil && pre.Parent.Parent.DataAtom == atom.Td {
		maxLevels += 4 // the table that has the numbers of the lines
	}
	n := pre
	if code := firstElement(pre); code != nil && code.DataAtom == atom.Code {
		n = code
	}
	for i := 0; i < maxLevels && n != nil && n.DataAtom != atom.Body && len(n.Attr) <= maxAttributes; i, n = i+1, n.Parent {
		name := cmp.Or(attr(n, "data-language"), attr(n, "data-lang"))
		if class := attr(n, "class"); name == "" && len(class) < maxLength {
			if match := languageClass.FindStringSubmatch(class); match != nil {
				name = match[1]
			}
		}
		switch name = strings.ToLower(name[:min(len(name), maxLength)]); {
		case name == "default" || name == "none" || name == "plaintext":
			return ""
		case languageName.MatchString(name) && name != "wrapper" && name != "container":
			return name
		}
	}
	return ""
}
