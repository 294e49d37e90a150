package generator

import (
	"bytes"
	"cmp"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/dogged-crawler/dogged/internal/linkcheck/markup"
)

// include is a directive that puts a file into a page.
type include struct {
	start, end int    // the directive's place in the text
	ref        string // as it is written
	// paths are where the file may be. There is none if only a build can tell.
	paths []string
	// isCode says that the file only has to be there.
	isCode bool
	// isImplied says that the config asks for the file, so the page has no link to it.
	isImplied bool
	// isMidLine says that text stands before the directive, and the file's text continues that line.
	isMidLine bool
	// ownFolder says that the file's relative links start from its own folder, and not from the page's.
	ownFolder bool
	// format is set if the file has a format of its own, which may differ from the page's.
	format markup.Format
	part   part // nil for the whole file
}

// part picks what to include of a text. From is negative if the text lacks what marks the part.
type part func(text string) (from, to int)

// A page with all that it includes may be this large, in bytes and in files.
const maxExpanded, maxIncludes = 64 << 20, 10_000

// expander puts together the text of a page and of what it includes.
type expander struct {
	page     *Page
	load     Loader
	text     bytes.Buffer
	includes int
	err      error
}

// add appends a file's text, and expands its includes. Chain has the files that are being included, to detect a loop.
func (e *expander) add(text string, at origin, indent string, chain []string) {
	p := e.page
	if !slices.Contains(p.Files, at.file) {
		p.Files = append(p.Files, at.file)
	}
	done, isMidLine := 0, false
	write := func(end int) {
		if isMidLine && done < end {
			e.reopenLine()
		} else if done > 0 && done < end && text[done] == '\n' && text[done-1] != '\n' {
			done, at.line = done+1, at.line+1 // the line of a directive has been replaced
		}
		for line := range strings.Lines(text[done:end]) {
			e.text.WriteString(indent + strings.TrimSuffix(line, "\n") + "\n")
			if p.origins = append(p.origins, at); strings.HasSuffix(line, "\n") {
				at.line++
			}
		}
	}
	for _, inc := range p.Site.rules.includes(p, at.file, text) {
		if inc.start < done { // it is within another
			continue
		}
		lineStart := strings.LastIndexByte(text[:inc.start], '\n') + 1
		before := text[max(lineStart, done):inc.start]
		if strings.Trim(before, " \t>") == "" { // the included lines take the place of this one
			write(inc.start - len(before))
			isMidLine = false
		} else {
			write(inc.start)
			before, isMidLine = "", !inc.isImplied
		}
		inc.isMidLine = isMidLine
		e.include(inc, at, indent+before, chain)
		at.line += strings.Count(text[inc.start:inc.end], "\n")
		done = inc.end
	}
	write(len(text))
}

// reopenLine has the next text continue the last line.
func (e *expander) reopenLine() {
	e.text.Truncate(e.text.Len() - 1)
	e.page.origins = e.page.origins[:len(e.page.origins)-1]
}

func (e *expander) include(inc include, at origin, indent string, chain []string) {
	p, target := e.page, Target{Unknown: "only the build can tell which file is included"}
	if len(inc.paths) > 0 {
		target = fileTarget(inc.paths...)
	}
	var text string
	var err error
	switch e.includes++; {
	case target.Path == "" || inc.isCode || e.err != nil:
	case e.includes > maxIncludes || e.text.Len() > maxExpanded:
		e.err = fmt.Errorf("it includes more than %d files or %d bytes", maxIncludes, maxExpanded)
	case slices.Contains(chain, target.Path) && inc.part == nil || len(chain) > 20:
		target = Target{Broken: "it includes itself"}
	default:
		if text, err = e.load(target.Path); err != nil {
			target = Target{Unknown: "the file is there, and could not be read: " + err.Error()}
		}
	}
	if inc.isImplied {
		e.text.WriteString("\n")
		p.origins = append(p.origins, at)
	} else {
		link := markup.Link{Ref: inc.ref, Line: at.line, Embedded: true, Ignored: p.ignored[at.file].Has(at.line)}
		p.Links = append(p.Links, Link{Link: link, File: at.file, Known: &target}) // target may still change below
	}
	if text == "" {
		return
	}
	inner := origin{target.Path, at.folder, 1}
	if inc.ownFolder {
		inner.folder = filepath.Dir(target.Path)
	}
	p.ignored[inner.file] = markup.IgnoredLines(cmp.Or(inc.format, p.format), text)
	if inc.part != nil {
		from, to := inc.part(text)
		if from < 0 {
			target = Target{Broken: target.Path + " lacks the text that marks the part to include"}
			return
		}
		text, inner.line = text[from:max(from, to)], 1+strings.Count(text[:from], "\n")
	} else if matter := markup.FrontMatter(text); isMarkdown(target.Path) {
		text, inner.line = text[len(matter):], 1+strings.Count(matter, "\n")
	}
	if inc.format == "" || inc.format == p.format {
		if inc.isMidLine && text != "" && len(p.Site.rules.includes(p, inner.file, text)) == 0 {
			e.reopenLine()
		}
		e.add(text, inner, indent, append(slices.Clip(chain), target.Path))
		return
	}
	other, err := markup.Scan(p.ctx, inc.format, text)
	if e.err = err; err == nil {
		p.Files = append(p.Files, target.Path)
		for _, link := range other.Links {
			link.Line += inner.line - 1
			p.Links = append(p.Links, Link{Link: link, File: inner.file, folder: inner.folder})
		}
	}
}

// betweenTexts picks what lies between two markers. An empty marker stands for the start or the end of the text.
func betweenTexts(after, before string) part {
	return func(text string) (from, to int) {
		_, rest, hasStart := strings.Cut(text, after)
		length := len(rest)
		if before != "" {
			length = strings.Index(rest, before)
		}
		if !hasStart || length < 0 {
			return -1, 0
		}
		return len(text) - len(rest), len(text) - len(rest) + length
	}
}

// betweenLines picks the lines after the first that matches one pattern, and before the next that matches another, if any does.
func betweenLines(after, before string) part {
	return func(text string) (from, to int) {
		start := regexp.MustCompile(after + `.*\n?`).FindStringIndex(text)
		if start == nil {
			return -1, 0
		}
		from = start[1]
		if end := regexp.MustCompile(before).FindStringIndex(text[from:]); end != nil {
			return from, strings.LastIndexByte(text[:from+end[0]], '\n') + 1
		}
		return from, len(text)
	}
}

// lineSlice picks lines as a slice does in Python. The end may be empty.
func lineSlice(start int, end string) part {
	return func(text string) (int, int) {
		lines := slices.Collect(strings.Lines(text))
		offsetOf := func(i int) int {
			if i < 0 {
				i += len(lines)
			}
			return len(strings.Join(lines[:min(max(i, 0), len(lines))], ""))
		}
		if last, err := strconv.Atoi(end); err == nil {
			return offsetOf(start), offsetOf(last)
		}
		return offsetOf(start), len(text)
	}
}

// lineRange picks the lines from one number to another, both counted from 1. Either may be empty.
func lineRange(first, last string) part {
	from, _ := strconv.Atoi(first)
	return lineSlice(max(from-1, 0), last)
}
