package content

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// appendMarkdown appends one line. Links are outermost, then superscripts and subscripts, then emphasis.
func (p *paragraph) appendMarkdown(out []byte, runs []run) []byte {
	for len(runs) > 0 {
		first := runs[0]
		linked := leading(runs, func(r run) bool { return r.link == first.link })
		if runs = runs[len(linked):]; first.before == space && len(out) > 0 {
			out = append(out, ' ')
		}
		if first.link == "" {
			out = p.appendScripts(out, linked)
			continue
		}
		if bytes.HasSuffix(out, []byte("!")) { // it would make the link an image
			out = append(out[:len(out)-1], `\!`...)
		}
		out = appendDestination(p.appendScripts(append(out, '['), linked), first.link)
	}
	return out
}

// appendScripts writes superscripts and subscripts as HTML, since Markdown has nothing else for them.
func (p *paragraph) appendScripts(out []byte, runs []run) []byte {
	for isFirst := true; len(runs) > 0; isFirst = false {
		first := runs[0]
		alike := leading(runs, func(r run) bool { return r.script == first.script })
		if runs = runs[len(alike):]; first.before == space && !isFirst {
			out = append(out, ' ')
		}
		if first.script == 0 {
			out = p.appendEmphasised(out, alike)
		} else {
			out = fmt.Appendf(p.appendEmphasised(fmt.Appendf(out, "<%s>", first.script), alike), "</%s>", first.script)
		}
	}
	return out
}

// appendEmphasised leaves out the marks of an emphasis where CommonMark would show them as text, as it would in **Note:**text.
func (p *paragraph) appendEmphasised(out []byte, runs []run) []byte {
	touchesMarks := false
	for isFirst := true; len(runs) > 0; isFirst = false {
		first := runs[0]
		alike := leading(runs, func(r run) bool { return r.emphasis == first.emphasis })
		if runs = runs[len(alike):]; first.before == space && !isFirst {
			out, touchesMarks = append(out, ' '), false
		}
		if first.emphasis == (emphasis{}) || touchesMarks {
			out, touchesMarks = p.appendRuns(out, alike), false
			continue
		}
		inner, next := p.appendRuns(nil, alike), ' '
		if len(runs) > 0 && runs[0].before == noGap {
			next, _ = utf8.DecodeRune(p.appendRuns(nil, runs[:1]))
		}
		previous := ' '
		if len(out) > 0 {
			previous, _ = utf8.DecodeLastRune(out)
		}
		if touchesMarks = first.canMark(previous, inner, next); touchesMarks {
			for _, mark := range first.marks() {
				inner = slices.Concat([]byte(mark), inner, []byte(mark))
			}
		}
		out = append(out, inner...)
	}
	return out
}

// marks returns the marks of an emphasis, innermost first.
func (e emphasis) marks() (marks []string) {
	switch {
	case e.bold && e.italic:
		marks = []string{"***"}
	case e.bold:
		marks = []string{"**"}
	case e.italic:
		marks = []string{"*"}
	}
	if e.struck {
		marks = append(marks, "~~")
	}
	return marks
}

// canMark reports whether the marks would open and close around inner, by CommonMark's rules for "flanking".
func (e emphasis) canMark(previous rune, inner []byte, next rune) bool {
	first, _ := utf8.DecodeRune(inner)
	last, _ := utf8.DecodeLastRune(inner)
	works := func(outside, inside rune) bool {
		return isWordRune(inside) && len(e.marks()) == 1 || outside == ' ' || unicode.IsPunct(outside) ||
			outside < utf8.RuneSelf && unicode.IsSymbol(outside)
	}
	// Some parsers take an escaped tilde for a part of the mark after it.
	return works(previous, first) && works(next, last) && (!e.struck || previous != '~' && last != '~')
}

func isWordRune(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

func (p *paragraph) appendRuns(out []byte, runs []run) []byte {
	for i, r := range runs {
		if i > 0 && r.before == space {
			out = append(out, ' ')
		}
		switch text := p.text[r.start:r.end]; {
		case r.image != "":
			out = appendDestination(appendEscaped(append(out, "!["...), text), r.image)
		case r.isCode && (r.link == "" || !bytes.Contains(text, []byte("]:"))): // a line such as [`]:`](a) defines a reference
			ticks, padding := backticks(text, 1), ""
			if text[0] == '`' || text[len(text)-1] == '`' {
				padding = " "
			}
			out = append(append(append(out, ticks+padding...), text...), padding+ticks...)
		default:
			out = appendEscaped(out, text)
		}
	}
	return out
}

// backticks returns a run of backticks that is longer than any in code, and no shorter than least.
func backticks(code []byte, least int) string {
	together := 0
	for _, c := range code {
		if together++; c != '`' {
			together = 0
		}
		least = max(least, together+1)
	}
	return strings.Repeat("`", least)
}

// appendEscaped appends text so that none of it is read as Markdown, unless it starts a line.
func appendEscaped(out, text []byte) []byte {
	for i, c := range text {
		switch rest := text[i+1:]; c {
		case '\\', '`', '*', '[', ']', '~':
			out = append(out, '\\')
		case '<':
			if len(rest) == 0 || rest[0] != ' ' {
				out = append(out, '\\')
			}
		case '_':
			before, _ := utf8.DecodeLastRune(text[:i])
			if after, _ := utf8.DecodeRune(rest); !isWordRune(before) || !isWordRune(after) {
				out = append(out, '\\')
			}
		case '&':
			if mayBeEntity(rest) {
				out = append(out, '\\')
			}
		}
		out = append(out, c)
	}
	return out
}

// mayBeEntity reports whether what follows an & could make it a character reference, alone or with the next run.
func mayBeEntity(rest []byte) bool {
	end := bytes.IndexFunc(rest, func(r rune) bool { return r != '#' && !isWordRune(r) })
	return end < 0 || rest[end] == ';'
}

// escapeLineStart keeps a line of a paragraph from being read as a heading, a list, a quotation or part of a table.
func escapeLineStart(line string) string {
	afterMarks := strings.TrimLeft(line, "#-+=:|")
	if line[0] == '>' || afterMarks != line && (afterMarks == "" || afterMarks[0] == ' ') {
		return `\` + line
	}
	rest := strings.TrimLeft(line, "0123456789")
	if rest != line && rest != "" && (rest[0] == '.' || rest[0] == ')') && (len(rest) == 1 || rest[1] == ' ') {
		return line[:len(line)-len(rest)] + `\` + rest
	}
	return line
}

// appendDestination ends a link or an image.
func appendDestination(out []byte, url string) []byte {
	out = append(out, "]("...)
	for i := range len(url) {
		switch c := url[i]; {
		case c <= ' ' || c == 0x7f || c == '<' || c == '>' || c == '\\' || c == '`' || c == '|':
			out = fmt.Appendf(out, "%%%02X", c)
		case c == '(' || c == ')' || c == '&' && mayBeEntity([]byte(url[i+1:min(len(url), i+40)]+" ")):
			out = append(out, '\\', c)
		default:
			out = append(out, c)
		}
	}
	return append(out, ')')
}
