package generator

import (
	"cmp"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/dogged-crawler/dogged/internal/linkcheck/markup"
)

// docutils has the rules of reStructuredText by itself.
type docutils struct{}

func (docutils) formatOf(string) markup.Format        { return markup.RST }
func (docutils) scan(p *Page) error                   { return p.scanAs(p.text) }
func (docutils) resolve(*Page, Link, string) Target   { return Target{} }
func (docutils) builtAnchors(*Page) func(string) bool { return anyAnchorIf(true) }

func (docutils) includes(_ *Page, file, text string) []include {
	return rstIncludes(text, func(ref string) []string {
		if filepath.IsAbs(ref) { // Sphinx starts these at its source folder, which is not known here
			return nil
		}
		return []string{filepath.Join(filepath.Dir(file), ref)}
	})
}

var (
	rstInclude      = regexp.MustCompile(`^( *(?:[-*+] +)?)\.\. +(include|literalinclude) ?:: +([^<\s].*?)\s*$`)
	directiveOption = regexp.MustCompile(`^\s*:([\w-]+):[ \t]*(.*?)\s*$`)
	// literalStart matches a line after which what is indented is code or a comment, and so includes nothing.
	literalStart = regexp.MustCompile(`^\s*(?:\.\. +(?:code|code-block|sourcecode|parsed-literal|raw) ?::.*|\.\.(?: [^:\[|_]*)?|(?:[^.\s]|\.[^.]).*::|::)\s*$`)
)

// rstIncludes finds the directives. PathsOf returns where a file may be.
func rstIncludes(text string, pathsOf func(ref string) []string) (all []include) {
	lines := slices.Collect(strings.Lines(text))
	literalIndent, at := -1, 0
	for i, line := range lines {
		start, indent := at, len(line)-len(strings.TrimLeft(line, " \t"))
		if at += len(line); strings.TrimSpace(line) == "" || literalIndent >= 0 && indent > literalIndent {
			continue
		}
		if literalIndent = -1; !strings.Contains(line, "..") && !strings.Contains(line, "::") {
			continue
		}
		match := rstInclude.FindStringSubmatch(line)
		if match == nil {
			if literalStart.MatchString(line) {
				literalIndent = indent
			}
			continue
		}
		options, length := readOptions(lines[i+1:], indent+1)
		inc := includeWith(options, match[2] != "include")
		inc.start, inc.end, inc.ref, inc.paths = start+len(match[1]), at+length, match[3], pathsOf(match[3])
		all = append(all, inc)
	}
	return all
}

// readOptions reads the options of a directive, which have at least the given indent. It also returns their length in bytes.
func readOptions(lines []string, indent int) (options map[string]string, length int) {
	options = map[string]string{}
	for _, line := range lines {
		match := directiveOption.FindStringSubmatch(line)
		if match == nil || strings.Index(line, ":") < indent {
			break
		}
		options[match[1]], length = match[2], length+len(line)
	}
	return options, length
}

// includeWith applies the options of an include directive, which MyST has too.
func includeWith(options map[string]string, isCode bool) include {
	_, isLiteral := options["literal"]
	_, hasLanguage := options["code"]
	_, isRelative := options["relative-docs"]
	_, hasRelativeImages := options["relative-images"]
	inc := include{isCode: isCode || isLiteral || hasLanguage, ownFolder: isRelative || hasRelativeImages}
	if parser := options["parser"]; strings.Contains(parser, "myst") || strings.Contains(parser, "mark") {
		inc.format = markup.Markdown
	}
	after, before := strings.Trim(options["start-after"], `"'`), strings.Trim(options["end-before"], `"'`)
	start, end := options["start-line"], options["end-line"]
	if after+before != "" {
		inc.part = betweenTexts(after, before)
	} else if first, err := strconv.Atoi(cmp.Or(start, "0")); err == nil && start+end != "" {
		inc.part = lineSlice(first, end)
	}
	return inc
}

var notInID = regexp.MustCompile(`[^a-z0-9]+`)

// docutilsID is the id that a title or a label gets in HTML.
func docutilsID(name string) string {
	id := notInID.ReplaceAllString(toASCII(strings.ToLower(name)), "-")
	return strings.TrimRight(strings.TrimLeft(id, "-0123456789"), "-")
}
