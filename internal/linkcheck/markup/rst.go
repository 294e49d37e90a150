package markup

import (
	"regexp"
	"slices"
	"strings"
)

var (
	rstDirective = regexp.MustCompile(`^\.\.\s+(?:\|[^|]+\|\s+)?([\w:.+-]+?)\s?::(?:\s+(.*))?$`)
	rstTarget    = regexp.MustCompile("^(?:\\.\\.\\s+_(?:`[^`]*`|(?:[^:\\\\]|\\\\.)*):|__)(?:\\s+(.*))?$")
	rstFootnote  = regexp.MustCompile(`^\.\.\s+\[[^\]\s]+\]`)
	rstOption    = regexp.MustCompile(`^:(?:target):\s+(.*)`)
	rstBullet    = regexp.MustCompile(`^(?:[-*+•]|\(?[\w#]{1,3}[.)])\s+`)
	// A literal, or interpreted text with its role and its trailing underscores.
	rstInline = regexp.MustCompile("(?s)``(?:[^`]|`[^`])+``+|(?::([\\w:.+-]+):)?`([^`\\s][^`]*)`(_{0,2})")
	rstTitled = regexp.MustCompile(`(?s)(?:^|\s)<([^<>]+)>$`)

	rstCode = []string{
		"code", "code-block", "sourcecode", "literalinclude", "include", "math", "highlight", "productionlist",
		"doctest", "testcode", "testoutput", "testsetup", "testcleanup", "ipython", "graphviz", "mermaid",
	}
)

// rstScanner goes by lines and their indentation, which is enough to tell prose from code.
type rstScanner struct {
	*Document
	lines []string
	at    int
}

func (d *Document) scanRST(source string) {
	s := &rstScanner{Document: d, lines: strings.Split(strings.ReplaceAll(source, "\t", "        "), "\n")}
	for s.at < len(s.lines) {
		s.next()
	}
}

func indentOf(line string) int { return len(line) - len(strings.TrimLeft(line, " ")) }

func (s *rstScanner) blank() bool { return strings.TrimSpace(s.lines[s.at]) == "" }

// block takes the lines that are indented further than indent, up to a blank one unless whole is set.
func (s *rstScanner) block(indent int, whole bool) string {
	from := s.at
	for s.at < len(s.lines) && (s.blank() && whole || !s.blank() && indentOf(s.lines[s.at]) > indent) {
		s.at++
	}
	return strings.Join(s.lines[from:s.at], "\n")
}

func (s *rstScanner) next() {
	indent, line := indentOf(s.lines[s.at]), strings.TrimSpace(s.lines[s.at])
	s.at++
	number := s.at
	if bullet := rstBullet.FindString(line); strings.HasPrefix(line[len(bullet):], ".. ") {
		indent, line = indent+len(bullet), line[len(bullet):]
	}
	target := rstTarget.FindStringSubmatch(line)
	directive := rstDirective.FindStringSubmatch(line)
	option := rstOption.FindStringSubmatch(line)
	switch {
	case target != nil:
		s.target(target[1]+s.block(indent, false), number, false)
	case directive != nil:
		s.directive(strings.ToLower(directive[1]), directive[2], indent)
	case option != nil:
		s.target(option[1], number, false)
	case strings.HasPrefix(line+" ", ">>> "):
		s.block(indent-1, false)
	case strings.HasPrefix(line+" ", ".. ") && !rstFootnote.MatchString(line): // a comment
		s.block(indent, line != ".." || s.at < len(s.lines) && !s.blank())
	case line != "":
		s.paragraph(line, indent)
	}
}

func (s *rstScanner) directive(name, argument string, indent int) {
	switch number := s.at; {
	case slices.Contains(rstCode, name):
		s.block(indent, true)
	case name == "raw":
		if body := s.block(indent, true); strings.Contains(argument, "html") {
			(&htmlScanner{Document: s.Document}).scan(body, number+1)
		}
	case name == "image" || name == "figure":
		if argument == "" && s.at < len(s.lines) && indentOf(s.lines[s.at]) > indent {
			argument, s.at, number = s.lines[s.at], s.at+1, number+1
		}
		if !strings.HasSuffix(argument, ".*") { // Sphinx picks the extension
			s.target(argument, number, true)
		}
	default:
		s.inline(argument, number)
		if strings.HasSuffix(argument, "::") {
			s.block(indent+len(".. "), true)
		}
	}
}

// target adds a URL, which may be spread over lines. One that ends in an underscore is another target's name.
func (s *rstScanner) target(text string, line int, embedded bool) {
	ref := strings.Join(strings.Fields(text), "")
	isName := strings.HasSuffix(ref, "_") && !strings.HasSuffix(ref, `\_`) && !strings.Contains(ref, "://")
	if ref != "" && !isName {
		s.add(strings.ReplaceAll(ref, `\`, ""), line, embedded)
	}
}

func (s *rstScanner) paragraph(first string, indent int) {
	number, all := s.at, []string{first}
	last := indent + len(rstBullet.FindString(first))
	for ; s.at < len(s.lines) && !s.blank(); s.at++ {
		line := strings.TrimSpace(s.lines[s.at])
		if strings.HasPrefix(line[len(rstBullet.FindString(line)):], ".. ") || rstOption.MatchString(line) {
			break
		}
		all = append(all, line)
		last = indentOf(s.lines[s.at]) + len(rstBullet.FindString(line))
	}
	text := strings.Join(all, "\n")
	s.inline(text, number)
	if strings.HasSuffix(text, "::") {
		s.block(last, true)
	}
}

func (s *rstScanner) inline(text string, line int) {
	done := 0
	prose := func(end int) {
		s.scanText(strings.ReplaceAll(text[done:end], `\`, ""), line)
		line += strings.Count(text[done:end], "\n")
	}
	for _, m := range rstInline.FindAllStringSubmatchIndex(text, -1) {
		prose(m[0])
		done = m[1]
		if m[4] >= 0 {
			body, download := text[m[4]:m[5]], m[2] >= 0 && text[m[2]:m[3]] == "download"
			if titled := rstTitled.FindStringSubmatchIndex(body); titled != nil && (m[7] > m[6] || download) {
				s.target(body[titled[2]:titled[3]], line+strings.Count(body[:titled[2]], "\n"), false)
			} else if download {
				s.target(body, line, false)
			}
		}
		line += strings.Count(text[m[0]:m[1]], "\n")
	}
	prose(len(text))
}
