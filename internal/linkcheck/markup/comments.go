package markup

import (
	"regexp"
	"strings"
)

// ignoreComment matches a comment of HTML, MDX, reStructuredText or plain text that asks for links not to be checked. Any words
// after the keyword are the reason.
var ignoreComment = regexp.MustCompile(`(?:<!--|\{/\*|^\s*\.\.|(?:^|\s)#)\s*dogged-ignore(-start|-end)?(?:[\s:].*?)??(?:-->|\*/\}|$)`)

// Lines is a set of line numbers.
type Lines []bool

// Has reports whether a line is in the set.
func (l Lines) Has(line int) bool { return line < len(l) && l[line] }

// IgnoredLines returns the lines that comments ask not to be checked. A comment beside other text is for that line, and one on a
// line of its own is for the next paragraph.
func IgnoredLines(format Format, source string) Lines {
	if !strings.Contains(source, "dogged-ignore") {
		return nil
	}
	lines := strings.Split(source, "\n")
	prose := lines
	if format == Markdown || format == MDX {
		prose = strings.Split(Prose(source), "\n")
	}
	ignored := make([]bool, len(lines)+1)
	var inRange, awaitsParagraph, inParagraph bool
	for i, line := range lines {
		isBlank := strings.TrimSpace(line) == ""
		inParagraph, awaitsParagraph = !isBlank && (inParagraph || awaitsParagraph), isBlank && awaitsParagraph
		ignored[i+1] = inRange || inParagraph
		if inParagraph && format == HTML { // which need not have any blank line
			inParagraph = false
		}
		for _, match := range ignoreComment.FindAllStringSubmatch(prose[i], -1) {
			switch {
			case match[1] != "":
				inRange, ignored[i+1] = match[1] == "-start", true
			case strings.TrimSpace(match[0]) == strings.TrimSpace(line):
				awaitsParagraph = true
			default:
				ignored[i+1] = true
			}
		}
	}
	return ignored
}
