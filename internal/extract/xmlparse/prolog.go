package xmlparse

import "strings"

const doctypeStart = "<!DOCTYPE"

func startsDoctype(s string) bool {
	return strings.EqualFold(s[:min(len(s), len(doctypeStart))], doctypeStart)
}

// doctype passes over the doctype that s starts with, and keeps the entities that it declares.
func (p *parser) doctype(s string) (rest string) {
	inSubset := false
	for s = s[len(doctypeStart):]; p.step(); {
		i := strings.IndexAny(s, `"'[]<>`)
		if p.cut = i < 0; p.cut {
			break
		}
		switch s = s[i:]; {
		case s[0] == '>' && !inSubset:
			return s[1:]
		case s[0] == '"' || s[0] == '\'':
			_, s = cutValue(s)
			continue
		case strings.HasPrefix(s, "<!--"):
			_, s, _ = strings.Cut(s, "-->")
			continue
		case strings.HasPrefix(s, "<?"):
			_, s, _ = strings.Cut(s, ">")
			continue
		case strings.HasPrefix(s, "<!ENTITY"):
			p.declare(s[len("<!ENTITY"):])
		case s[0] == '[' || s[0] == ']':
			inSubset = s[0] == '['
		}
		s = s[1:]
	}
	return ""
}

// Start is how a text begins, if it is taken for XML.
type Start struct {
	Declared bool   // it has an XML declaration
	Root     string // the name in its doctype or else of its first element; "" if text comes before them
}

// Sniff reads a text up to its doctype or its first element.
func Sniff(s string) (start Start) {
	for {
		switch s = strings.TrimLeft(s, whitespace+"\uFEFF"); {
		case strings.HasPrefix(s, "<!--"):
			_, s, _ = strings.Cut(s, "-->")
		case strings.HasPrefix(s, "<?"):
			start.Declared = start.Declared || s[2:2+nameLength(s[2:])] == "xml"
			_, s, _ = strings.Cut(s, ">")
		case startsDoctype(s):
			start.Root = firstName(trimSpace(s[len(doctypeStart):]))
			return start
		case strings.HasPrefix(s, "<") && startsName(s[1:]):
			start.Root = firstName(s[1:])
			return start
		default:
			return start
		}
	}
}

func firstName(s string) string {
	name, _, _ := strings.Cut(s[:nameLength(s)], "[")
	return name
}
