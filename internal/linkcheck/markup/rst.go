package markup

import (
	"regexp"
	"slices"
	"strings"
)

var (
	rstDirective = regexp.MustCompile(`^\.\.\s+(?:\|[^|]+\|\s+)?([\w:.+-]+?)\s?::(?:\s+(.*))?$`)
	rstTarget    = regexp.MustCompile("^(?:\\.\\.\\s+_(?:`[^`]*`|(?:[^:\\\\]|\\\\.)*):|__)(?:\\s+(.*))?$")
	rstLabel     = regexp.MustCompile("^\\.\\.\\s+_`?([^`]+?)`?:$")
	rstUnderline = regexp.MustCompile(`^[[:punct:]]{3,}$`)
	rstFootnote  = regexp.MustCompile(`^\.\.\s+\[[^\]\s]+\]`)
	rstOption    = regexp.MustCompile(`^:(?:target):\s+(.*)`)
	rstBullet    = regexp.MustCompile(`^(?:[-*+•]|\(?[\w#]{1,3}[.)])\s+`)
	// rstInline matches an inline literal, or interpreted text. For interpreted text, the groups are the role, the text and
	// the trailing underscores.
	rstInline = regexp.MustCompile("(?s)``(?:[^`]|`[^`])+``+|(?::([\\w:.+-]+):)?`([^`\\s][^`]*)`(_{0,2})")
	rstTitled = regexp.MustCompile(`(?s)(?:^|\s)<([^<>]+)>$`)

	rstCodeDirectives = []string{
		"code", "code-block", "sourcecode", "literalinclude", "include", "math", "highlight", "productionlist",
		"doctest", "testcode", "testoutput", "testsetup", "testcleanup", "ipython", "graphviz", "mermaid",
	}
)

// rstScanner reads reStructuredText by lines and their indentation, which is enough to tell prose from code.
type rstScanner struct {
	*htmlScanner // for raw directives
	lines        []string
	pos          int
}

func scanRST(scanner *htmlScanner, source string) {
	s := &rstScanner{htmlScanner: scanner, lines: strings.Split(strings.ReplaceAll(source, "\t", "        "), "\n")}
	for s.pos < len(s.lines) {
		s.scanNext()
	}
}

func indentOf(line string) int { return len(line) - len(strings.TrimLeft(line, " ")) }

func (s *rstScanner) atBlankLine() bool { return strings.TrimSpace(s.lines[s.pos]) == "" }

// takeBlock consumes and returns the lines that are indented further than indent. It stops at a blank line unless
// pastBlankLines is set.
func (s *rstScanner) takeBlock(indent int, pastBlankLines bool) string {
	from := s.pos
	for s.pos < len(s.lines) && (s.atBlankLine() && pastBlankLines || !s.atBlankLine() && indentOf(s.lines[s.pos]) > indent) {
		s.pos++
	}
	return strings.Join(s.lines[from:s.pos], "\n")
}

func (s *rstScanner) scanNext() {
	indent, line := indentOf(s.lines[s.pos]), strings.TrimSpace(s.lines[s.pos])
	s.pos++
	number := s.pos
	if bullet := rstBullet.FindString(line); strings.HasPrefix(line[len(bullet):], ".. ") {
		indent, line = indent+len(bullet), line[len(bullet):]
	}
	target := rstTarget.FindStringSubmatch(line)
	directive := rstDirective.FindStringSubmatch(line)
	option := rstOption.FindStringSubmatch(line)
	switch {
	case target != nil:
		if label := rstLabel.FindStringSubmatch(line); label != nil {
			s.IDs = append(s.IDs, label[1])
		}
		s.addTarget(target[1]+s.takeBlock(indent, false), number, Native)
	case directive != nil:
		s.scanDirective(strings.ToLower(directive[1]), directive[2], indent)
	case option != nil:
		s.addTarget(option[1], number, Native)
	case strings.HasPrefix(line+" ", ">>> "):
		s.takeBlock(indent-1, false)
	case strings.HasPrefix(line+" ", ".. ") && !rstFootnote.MatchString(line): // a comment
		s.takeBlock(indent, line != ".." || s.pos < len(s.lines) && !s.atBlankLine())
	case line != "":
		s.scanParagraph(line, indent)
	}
}

func (s *rstScanner) scanDirective(name, argument string, indent int) {
	switch number := s.pos; {
	case slices.Contains(rstCodeDirectives, name):
		s.takeBlock(indent, true)
	case name == "raw":
		if body := s.takeBlock(indent, true); strings.Contains(argument, "html") {
			s.open = nil
			s.scan(body, number+1)
		}
	case name == "image" || name == "figure":
		if argument == "" && s.pos < len(s.lines) && indentOf(s.lines[s.pos]) > indent {
			argument, s.pos, number = s.lines[s.pos], s.pos+1, number+1
		}
		if !strings.HasSuffix(argument, ".*") { // Sphinx picks the extension
			s.addTarget(argument, number, Asset)
		}
	default:
		s.scanInline(argument, number)
		if strings.HasSuffix(argument, "::") {
			s.takeBlock(indent+len(".. "), true)
		}
	}
}

// addTarget adds a link whose URL may be spread over several lines. Text such as name_ refers to another target, and is
// skipped.
func (s *rstScanner) addTarget(text string, line int, syntax Syntax) {
	ref := strings.Join(strings.Fields(text), "")
	isName := strings.HasSuffix(ref, "_") && !strings.HasSuffix(ref, `\_`) && !strings.Contains(ref, "://")
	if ref != "" && !isName {
		s.add(strings.ReplaceAll(ref, `\`, ""), line, syntax == Asset).Syntax = syntax
	}
}

func (s *rstScanner) scanParagraph(first string, indent int) {
	number, all := s.pos, []string{first}
	last := indent + len(rstBullet.FindString(first))
	for ; s.pos < len(s.lines) && !s.atBlankLine(); s.pos++ {
		line := strings.TrimSpace(s.lines[s.pos])
		if strings.HasPrefix(line[len(rstBullet.FindString(line)):], ".. ") || rstOption.MatchString(line) {
			break
		}
		all = append(all, line)
		last = indentOf(s.lines[s.pos]) + len(rstBullet.FindString(line))
	}
	if n := len(all); n > 1 && rstUnderline.MatchString(all[n-1]) {
		s.Headings = append(s.Headings, Heading{Title: all[n-2], Level: 1})
	}
	text := strings.Join(all, "\n")
	s.scanInline(text, number)
	if strings.HasSuffix(text, "::") {
		s.takeBlock(last, true)
	}
}

func (s *rstScanner) scanInline(text string, line int) {
	done := 0
	prose := func(end int) {
		s.scanText(strings.ReplaceAll(text[done:end], `\`, ""), line)
		line += strings.Count(text[done:end], "\n")
	}
	for _, m := range rstInline.FindAllStringSubmatchIndex(text, -1) {
		prose(m[0])
		done = m[1]
		if m[4] >= 0 {
			target, at := text[m[4]:m[5]], line
			titled := rstTitled.FindStringSubmatchIndex(target)
			if titled != nil {
				target, at = target[titled[2]:titled[3]], line+strings.Count(target[:titled[2]], "\n")
			}
			switch role := Groups(text, m)[1]; {
			case role == "download":
				s.addTarget(target, at, Asset)
			case role != "":
				s.Roles = append(s.Roles, Role{role, Link{Ref: strings.Join(strings.Fields(target), " "), Line: at}})
			case titled != nil && m[7] > m[6]:
				s.addTarget(target, at, Native)
			}
		}
		line += strings.Count(text[m[0]:m[1]], "\n")
	}
	prose(len(text))
}
