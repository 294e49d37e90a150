package markup

import (
	"regexp"
	"slices"
	"strings"
)

// fenceLine matches the line that opens or closes a block of code, also within a list or a quotation.
var fenceLine = regexp.MustCompile("^[ \\t>]*(?:(?:[-*+:]|\\d+[.)])[ \\t]+)?(?:(`{3,})([^`]*)|(~{3,})(.*))\\n?$")

// Fences follows the fenced blocks of code in Markdown, line by line.
type Fences struct{ open string }

// InCode takes the next line, and reports whether it is a fence or is between two.
func (f *Fences) InCode(line string) bool {
	var match []string
	if strings.Contains(line, "```") || strings.Contains(line, "~~~") {
		match = fenceLine.FindStringSubmatch(line)
	}
	switch {
	case match == nil:
		return f.open != ""
	case f.open == "":
		f.open = match[1] + match[3]
	case strings.HasPrefix(match[1]+match[3], f.open) && strings.TrimSpace(match[2]+match[4]) == "":
		f.open = ""
	}
	return true
}

// Prose returns Markdown with spaces in place of its fenced code and its code spans. Offsets and lines stay as they were.
func Prose(source string) string {
	prose := []byte(source)
	var fences Fences
	at := 0
	for line := range strings.Lines(source) {
		if text := prose[at : at+len(strings.TrimSuffix(line, "\n"))]; fences.InCode(line) {
			blank(text)
		} else {
			blankCodeSpans(text)
		}
		at += len(line)
	}
	return string(prose)
}

func blank(text []byte) {
	for i := range text {
		text[i] = ' '
	}
}

var backticks = regexp.MustCompile("`+")

func blankCodeSpans(line []byte) {
	if !slices.Contains(line, '`') {
		return
	}
	runs := backticks.FindAllIndex(line, -1)
	closer, nextOfLength := make([]int, len(runs)), map[int]int{}
	for i, run := range slices.Backward(runs) {
		closer[i], nextOfLength[run[1]-run[0]] = nextOfLength[run[1]-run[0]], i
	}
	for i := 0; i < len(runs); i++ {
		if closer[i] != 0 {
			blank(line[runs[i][0]:runs[closer[i]][1]])
			i = closer[i]
		}
	}
}

// ReplaceInProse replaces the matches of a pattern that are outside the code of Markdown. Replace gets the match and its groups.
func ReplaceInProse(source string, pattern *regexp.Regexp, replace func(groups []string) string) string {
	if !pattern.MatchString(source) {
		return source
	}
	var out strings.Builder
	done := 0
	for _, match := range pattern.FindAllStringSubmatchIndex(Prose(source), -1) {
		out.WriteString(source[done:match[0]])
		out.WriteString(replace(Groups(source, match)))
		done = match[1]
	}
	return out.String() + source[done:]
}

// OnlyLineBreaks returns what can replace a text without moving the lines after it.
func OnlyLineBreaks(text string) string { return strings.Repeat("\n", strings.Count(text, "\n")) }

// Groups returns the texts of a match that is given as offsets.
func Groups(source string, match []int) (groups []string) {
	for pair := range slices.Chunk(match, 2) {
		groups = append(groups, source[max(pair[0], 0):max(pair[1], 0)])
	}
	return groups
}

// A link's destination ends at some characters that a template may have in it. While a document is parsed, characters for
// private use stand for them.
var masker, unmasker = func() (*strings.Replacer, *strings.Replacer) {
	var forth, back []string
	for i, r := range ` "'<>()|_*` {
		forth, back = append(forth, string(r), string(rune(0xF8F0+i))), append(back, string(rune(0xF8F0+i)), string(r))
	}
	return strings.NewReplacer(forth...), strings.NewReplacer(back...)
}()

// Mask returns text in a form that is read as part of a link's destination. The link's Ref has the text as it was.
func Mask(text string) string { return masker.Replace(text) }
