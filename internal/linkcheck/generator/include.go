package generator

import (
	"fmt"
	"path/filepath"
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
	// ownFolder says that the file's relative links start from its own folder, and not from the page's.
	ownFolder bool
	// format is set if the file is read in another than the page's.
	format markup.Format
	// part, if set, picks the lines to include: from the first index up to the second.
	part func(lines []string) (int, int)
}

// A page with all that it includes may be this large, in bytes and in files.
const maxExpanded, maxIncludes = 64 << 20, 10_000

// expander puts together the text of a page and of what it includes.
type expander struct {
	page     *Page
	load     Loader
	text     strings.Builder
	includes int
	err      error
}

// add appends a file's text, which begins at a place. Chain has the files that are being included, to find a loop.
func (e *expander) add(text string, at origin, indent string, chain []string) {
	p := e.page
	if !slices.Contains(p.Files, at.file) {
		p.Files = append(p.Files, at.file)
	}
	done := 0
	write := func(end int) {
		if done > 0 && done < end && text[done] == '\n' && text[done-1] != '\n' { // the line of a directive has been replaced
			done, at.line = done+1, at.line+1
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
		if before != "" && strings.Trim(before, " \t>") == "" { // the included lines take the place of this one
			write(inc.start - len(before))
		} else {
			write(inc.start)
			before = ""
		}
		e.include(inc, at, indent+before, chain)
		at.line += strings.Count(text[inc.start:inc.end], "\n")
		done = inc.end
	}
	write(len(text))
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
		p.Links = append(p.Links, Link{Link: markup.Link{Ref: inc.ref, Line: at.line, Embedded: true}, File: at.file, Known: &target})
	}
	if text == "" {
		return
	}
	inner := origin{target.Path, at.folder, 1}
	if inc.ownFolder {
		inner.folder = filepath.Dir(target.Path)
	}
	if inc.part != nil {
		lines := slices.Collect(strings.Lines(text))
		from, to := inc.part(lines)
		from = min(max(from, 0), len(lines))
		text, inner.line = strings.Join(lines[from:min(max(to, from), len(lines))], ""), from+1
	} else if matter := markup.FrontMatter(text); isMarkdown(target.Path) {
		text, inner.line = text[len(matter):], 1+strings.Count(matter, "\n")
	}
	if inc.format == "" || inc.format == p.format {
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

// between picks the lines after the first that has one text, and before the next that has another. Either text may be empty.
func between(after, before string) func([]string) (int, int) {
	return func(lines []string) (from, to int) {
		if after != "" {
			from = 1 + slices.IndexFunc(lines, func(line string) bool { return strings.Contains(line, after) })
		}
		to = slices.IndexFunc(lines[from:], func(line string) bool { return before != "" && strings.Contains(line, before) })
		if to < 0 {
			return from, len(lines)
		}
		return from, from + to
	}
}

// lineRange picks the lines from one number to another, both counted from 1. Either may be empty.
func lineRange(first, last string) func([]string) (int, int) {
	return func(lines []string) (int, int) {
		from, _ := strconv.Atoi(first)
		to, err := strconv.Atoi(last)
		if err != nil {
			to = len(lines)
		}
		return from - 1, to
	}
}
