package content

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// style is how the elements around a text set it.
type style struct {
	emphasis
	isCode bool
	script atom.Atom // Sup, Sub or 0
	link   string
}

type emphasis struct{ bold, italic, struck bool }

// run is a stretch of text in one style, or an image with its description. It neither starts nor ends with a space.
type run struct {
	style
	start, end int // in the paragraph's text
	image      string
	before     gap
}

// gap is what separates a run from the one before.
type gap uint8

const (
	noGap gap = iota
	seam      // between two elements; it is a space if what follows looks like a new word
	space
	lineBreak
)

// paragraph collects runs. Markdown's marks are chosen only afterwards, since whether one works depends on both its neighbours.
type paragraph struct {
	runs      []run
	text      []byte
	style     style
	gap       gap
	linkBytes int // in the URLs of the runs
}

func (w *writer) visitInline(n *html.Node) {
	outer := w.style
	if before := n.PrevSibling; before != nil && !outer.isCode && mayBeBox(before) && mayBeBox(n) {
		w.gap = max(w.gap, seam)
	}
	switch s := &w.style; n.DataAtom {
	case atom.Br:
		if w.gap == lineBreak && !w.inOneLine {
			w.endParagraph()
		}
		w.addBreak()
	case atom.Img:
		w.addImage(n)
	case atom.Math:
		if source := formulaSource(n); source != "" {
			s.isCode = true
			w.addText(source)
			w.style = outer
			return
		}
	case atom.Sup, atom.Sub:
		s.script = n.DataAtom
	case atom.A:
		href := strings.TrimSpace(attr(n, "href"))
		if href != "" && href != "#" && w.Format == Markdown && (!w.inHeading || href[0] != '#') {
			s.link = w.Resolve(href)
		}
	case atom.B, atom.Strong:
		s.bold = !w.inHeading
	case atom.I, atom.Em:
		s.italic = true
	case atom.Del, atom.S, atom.Strike:
		s.struck = true
	case atom.Code, atom.Kbd, atom.Samp, atom.Tt:
		s.isCode = true
	case atom.Input:
		if attr(n, "type") == "checkbox" {
			w.addCheckbox(n)
		}
		fallthrough
	case atom.Button, atom.Label:
		w.gap = max(w.gap, space)
	}
	w.visitChildren(n)
	w.style = outer
}

// mayBeBox reports whether a style sheet is likely to set n apart, as it does the labels and values of a product.
func mayBeBox(n *html.Node) bool {
	return n.Parent.DataAtom != atom.P && (n.DataAtom == atom.Span || n.DataAtom == atom.A || n.DataAtom == atom.Time)
}

func (p *paragraph) addBreak() { p.gap = lineBreak }

// addText adds text, with its white space collapsed.
func (p *paragraph) addText(text string) {
	for text != "" {
		end := wordsLength(text)
		if end == 0 {
			p.gap, text = max(p.gap, space), text[spaceLength(text):]
			continue
		}
		p.addWords(text[:end])
		text = text[end:]
	}
}

// wordsLength returns the length of the start of text that needs no change: words, with one space between them.
func wordsLength(text string) int {
	for i := range len(text) {
		if spaceLength(text[i:]) > 0 && (text[i] != ' ' || i == 0 || i+1 == len(text) || spaceLength(text[i+1:]) > 0) {
			return i
		}
	}
	return len(text)
}

// spaceLength returns the length of the white space or control character at the start of text, or 0.
func spaceLength(text string) int {
	switch c := text[0]; {
	case c <= ' ':
		return 1
	case c != 0xc2 && (c < 0xe1 || c > 0xe3):
		return 0
	}
	if r, size := utf8.DecodeRuneInString(text); unicode.IsSpace(r) {
		return size
	}
	return 0
}

func (p *paragraph) addWords(words string) {
	if p.gap == seam {
		last, _ := utf8.DecodeLastRune(p.text)
		next, _ := utf8.DecodeRuneInString(words)
		p.gap = noGap
		if unicode.IsUpper(next) && (unicode.IsLower(last) || unicode.IsDigit(last) || last == ':') ||
			unicode.IsLower(last) && (unicode.IsDigit(next) || unicode.Is(unicode.Sc, next)) {
			p.gap = space
		}
	}
	if !p.continuesRun() {
		p.startRun("")
	} else if p.gap == space {
		p.text = append(p.text, ' ')
	}
	p.text, p.gap = append(p.text, words...), noGap
	p.runs[len(p.runs)-1].end = len(p.text)
}

func (p *paragraph) continuesRun() bool {
	if len(p.runs) == 0 || p.gap == lineBreak {
		return false
	}
	last, next := p.runs[len(p.runs)-1], p.style
	if last.isCode && next.isCode { // code has no emphasis inside it, and two spans of it cannot touch
		next.emphasis = last.emphasis
	}
	return last.image == "" && last.style == next
}

func (p *paragraph) startRun(image string) {
	p.linkBytes += len(image)
	if len(p.runs) == 0 || p.gap == lineBreak || p.runs[len(p.runs)-1].link != p.style.link {
		p.linkBytes += len(p.style.link)
	}
	p.runs = append(p.runs, run{style: p.style, start: len(p.text), end: len(p.text), image: image, before: p.gap})
	p.gap = noGap
}

func (w *writer) addImage(n *html.Node) {
	source := imageSource(n)
	if w.Format != Markdown || source == "" || attr(n, "width") == "1" || attr(n, "width") == "0" {
		return
	}
	if source = w.Resolve(source); source != "" {
		if w.gap == seam {
			w.gap = noGap
		}
		w.startRun(source)
		w.text = append(w.text, strings.Join(strings.Fields(attr(n, "alt")), " ")...)
		w.runs[len(w.runs)-1].end = len(w.text)
	}
}

// takeLines returns the paragraph's lines, and starts a new one in the same style.
func (p *paragraph) takeLines(format Format) (lines []string) {
	for runs := p.runs; len(runs) > 0; {
		line := leading(runs, func(r run) bool { return r.before != lineBreak })
		if runs = runs[len(line):]; format == Markdown {
			lines = append(lines, string(p.appendMarkdown(nil, line)))
		} else {
			lines = append(lines, p.plain(line))
		}
	}
	p.runs, p.text, p.gap, p.linkBytes = p.runs[:0], p.text[:0], noGap, 0
	return lines
}

// leading returns the first run, and those after it for as long as belongs is true.
func leading(runs []run, belongs func(run) bool) []run {
	n := 1
	for n < len(runs) && belongs(runs[n]) {
		n++
	}
	return runs[:n]
}

func (p *paragraph) plain(runs []run) string {
	var line strings.Builder
	for i, r := range runs {
		text := p.text[r.start:r.end]
		if i > 0 && r.before == space {
			line.WriteByte(' ')
		} else if i > 0 && r.script == atom.Sup && runs[i-1].script == 0 && startsNumber(text) { // or 2¹⁰ would be 210
			line.WriteByte('^')
		}
		line.Write(text)
	}
	return line.String()
}

func startsNumber(text []byte) bool {
	r, _ := utf8.DecodeRune(text)
	return unicode.IsDigit(r) || r == '-' || r == '−'
}
