package markup

import (
	"regexp"
	"strings"
)

// ignoreComment matches a comment of HTML, MDX, reStructuredText or plain text that asks for links not to be checked. Any words
// after the keyword are the reason.
var ignoreComment = regexp.MustCompile(`(?:<!--|\{/\*|^\s*\.\.|(?:^|\s)#)\s*dogged-ignore(-start|-end)?(?:[\s:].*?)??(?:-->|\*/\}|$)`)

// markIgnored marks the links that comments ask not to be checked. A comment beside other text is for that line, and one on a line
// of its own is for the next paragraph.
func (d *Document) markIgnored(source string) {
	if !strings.Contains(source, "dogged-ignore") {
		return
	}
	lines := strings.Split(source, "\n")
	prose := lines
	if d.Format == Markdown || d.Format == MDX {
		prose = strings.Split(Prose(source), "\n")
	}
	ignored := make([]bool, len(lines)+1)
	var inRange, awaitsParagraph, inParagraph bool
	for i, line := range lines {
		isBlank := strings.TrimSpace(line) == ""
		inParagraph, awaitsParagraph = !isBlank && (inParagraph || awaitsParagraph), isBlank && awaitsParagraph
		ignored[i+1] = inRange || inParagraph
		if inParagraph && d.Format == HTML { // which need not have any blank line
			inParagraph = false
		}
		match := ignoreComment.FindStringSubmatch(prose[i])
		switch {
		case match == nil:
		case match[1] != "":
			inRange, ignored[i+1] = match[1] == "-start", true
		case strings.TrimSpace(match[0]) == strings.TrimSpace(line):
			awaitsParagraph = true
		default:
			ignored[i+1] = true
		}
	}
	for i, link := range d.Links {
		d.Links[i].Ignored = ignored[min(link.Line, len(lines))]
	}
	for i, role := range d.Roles {
		d.Roles[i].Ignored = ignored[min(role.Line, len(lines))]
	}
}
