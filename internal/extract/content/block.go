package content

import (
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// maxNesting is how many lists and quotations are indented inside each other. Each adds to every line within it.
const maxNesting = 16

// writer writes the blocks of a part, a line at a time.
type writer struct {
	Part
	Options
	paragraph
	out     []byte
	visited int64
	// containers are the open list items and quotations, outermost first.
	containers []container
	list       *list // the innermost open list
	// inOneLine is set in a heading or a table's cell, where blocks cannot start lines of their own.
	inOneLine, inHeading bool
	// needsRule is set after an <hr>, which is written only between two blocks.
	needsRule bool
}

// container starts its first line with marker, and the others with indent.
type container struct {
	marker, indent string
	list           *list // nil for a quotation
	started        bool
	checkbox       string // of an item in a list of tasks
}

type list struct {
	isNumbered bool
	next       int
	// end is the offset in the output after the list's last line so far, and indent is the indent of that line's item.
	end    int
	indent string
}

func (w *writer) isFull() bool { return len(w.out)+w.linkBytes > w.MaxBytes }

func (w *writer) visitChildren(n *html.Node) {
	for child := n.FirstChild; child != nil && !w.isFull(); child = child.NextSibling {
		w.visited++
		if child.Type != html.ElementNode || !w.omits(child) {
			w.visit(child)
		} else if isBlock(child) {
			w.endBlock()
		}
	}
}

func (w *writer) visit(n *html.Node) {
	switch {
	case n.Type == html.TextNode:
		w.addText(n.Data)
	case !isBlock(n):
		w.visitInline(n)
	default:
		w.endBlock()
		w.visitBlock(n)
		w.endBlock()
	}
}

func (w *writer) endBlock() {
	if w.inOneLine {
		w.addBreak()
	} else {
		w.endParagraph()
	}
}

func (w *writer) visitBlock(n *html.Node) {
	switch tag := n.DataAtom; {
	case w.inOneLine:
		w.visitChildren(n)
	case headingLevel(n) > 0:
		w.writeHeading(n)
	case isPreformatted(n):
		w.writeCode(n)
	case tag == atom.Table:
		w.writeTable(n)
	case tag == atom.Ul, tag == atom.Ol, tag == atom.Menu, tag == atom.Dir:
		outer := w.list
		w.list = &list{isNumbered: tag == atom.Ol, next: number(n, "start", 1)}
		if outer != nil && outer.end == len(w.out) && outer.end > 0 &&
			(n.Parent.DataAtom == atom.Ul || n.Parent.DataAtom == atom.Ol) {
			w.visitIn(container{indent: outer.indent, list: outer, started: true}, n) // it belongs to the item before
		} else {
			w.visitChildren(n)
		}
		w.list = outer
	case tag == atom.Li:
		w.visitIn(w.nextItem(n), n)
	case tag == atom.Blockquote && w.Format == Markdown:
		w.visitIn(container{marker: "> ", indent: "> "}, n)
	case tag == atom.Hr:
		w.needsRule = w.Format == Markdown && len(w.out) > 0
	default:
		w.visitChildren(n)
	}
}

// number returns an attribute that is a count, or else byDefault.
func number(n *html.Node, name string, byDefault int) int {
	const maxNumber = 99_999_999 // Markdown takes nine digits for an item's number
	if value, err := strconv.Atoi(strings.TrimSpace(attr(n, name))); err == nil && value >= 0 {
		return min(value, maxNumber)
	}
	return byDefault
}

func (w *writer) nextItem(li *html.Node) container {
	item := container{marker: "- ", list: w.list}
	if item.list == nil {
		item.list = &list{}
	}
	if item.list.isNumbered {
		value := number(li, "value", item.list.next)
		item.marker, item.list.next = strconv.Itoa(value)+". ", value+1
	}
	item.indent = strings.Repeat(" ", len(item.marker))
	return item
}

func (w *writer) addCheckbox(input *html.Node) {
	if last := len(w.containers) - 1; last >= 0 && w.containers[last].list != nil && len(w.runs) == 0 {
		w.containers[last].checkbox = "[ ] "
		if slices.ContainsFunc(input.Attr, func(a html.Attribute) bool { return a.Key == "checked" }) {
			w.containers[last].checkbox = "[x] "
		}
	}
}

func (w *writer) visitIn(c container, n *html.Node) {
	outer := len(w.containers)
	if outer < maxNesting {
		w.containers = append(w.containers, c)
	}
	w.visitChildren(n)
	w.endParagraph()
	w.containers = w.containers[:outer]
}

func (w *writer) writeHeading(n *html.Node) {
	w.inHeading = true
	text := w.oneLine(n, " ")
	w.inHeading = false
	if text != "" && w.Format == Markdown {
		if before, ok := strings.CutSuffix(text, "#"); ok {
			text = before + `\#`
		}
		text = strings.Repeat("#", headingLevel(n)) + " " + text
	}
	w.writeBlock(text)
}

// oneLine returns what n holds, with lineBreak between its lines and blocks.
func (w *writer) oneLine(n *html.Node, lineBreak string) string {
	w.inOneLine = true
	w.visitChildren(n)
	w.inOneLine = false
	return strings.Join(w.takeLines(w.Format), lineBreak)
}

func (w *writer) endParagraph() {
	lines, lineBreak := w.takeLines(w.Format), "\n"
	if w.Format == Markdown {
		lineBreak = "  \n"
		for i, line := range lines {
			lines[i] = escapeLineStart(line)
		}
	}
	if last := len(w.containers) - 1; len(lines) > 0 && last >= 0 && !w.containers[last].started {
		lines[0] = w.containers[last].checkbox + lines[0]
	}
	w.writeBlock(strings.Join(lines, lineBreak))
}

// writeBlock writes the lines of a block inside the open containers.
func (w *writer) writeBlock(text string) {
	if text == "" {
		return
	}
	if w.needsRule && !w.startsTightItem() {
		indent := w.indent()
		w.out = append(w.out, "\n"+strings.TrimRight(indent, " ")+"\n"+indent+"***"...)
	}
	w.needsRule = false
	if len(w.out) > 0 {
		isTight := w.startsTightItem()
		w.out = append(w.out, '\n')
		if !isTight {
			w.writeBlankLine()
			w.out = append(w.out, '\n')
		}
	}
	for more := true; more && !w.isFull(); {
		var line string
		if line, text, more = strings.Cut(text, "\n"); line == "" {
			w.writeBlankLine()
		} else {
			w.writeLine(line)
		}
		if more {
			w.out = append(w.out, '\n')
		}
	}
}

// startsTightItem reports whether the next line starts a list's item that needs no blank line before it.
func (w *writer) startsTightItem() bool {
	for i, c := range w.containers {
		if !c.started {
			// A list can interrupt a paragraph only if it starts at 1.
			followsItemsText := i > 0 && w.containers[i-1].list != nil && (c.marker == "- " || c.marker == "1. ")
			return c.list != nil && (c.list.end == len(w.out) || followsItemsText)
		}
	}
	return false
}

// indent returns the start of a line in the containers that have begun.
func (w *writer) indent() (indent string) {
	for _, c := range w.containers {
		if c.started {
			indent += c.indent
		}
	}
	return indent
}

func (w *writer) writeBlankLine() { w.out = append(w.out, strings.TrimRight(w.indent(), " ")...) }

func (w *writer) writeLine(line string) {
	for i := range w.containers {
		if c := &w.containers[i]; c.started {
			w.out = append(w.out, c.indent...)
		} else {
			w.out, c.started = append(w.out, c.marker...), true
		}
	}
	w.out = append(w.out, line...)
	for _, c := range w.containers {
		if c.list != nil {
			c.list.end, c.list.indent = len(w.out), c.indent
		}
	}
}
