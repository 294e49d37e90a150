package content

import (
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// formulaSource returns the TeX that MathML was made of, or else the formula in one line, as in (x+1)/2.
func formulaSource(math *html.Node) string {
	if semantics := firstElement(math); semantics != nil {
		for n := firstElement(semantics); n != nil; n = nextElement(n) {
			if n.DataAtom == atom.Annotation && n.FirstChild != nil && n.FirstChild.Type == html.TextNode {
				return n.FirstChild.Data
			}
		}
	}
	if source := attr(math, "alttext"); source != "" {
		return source
	}
	return string(appendFormula(nil, math))
}

// operators has what stands before each part of a MathML element whose meaning is in its layout.
var operators = map[string][]string{
	"mfrac": {"", "/"}, "msup": {"", "^"}, "mover": {"", "^"}, "msub": {"", "_"}, "munder": {"", "_"},
	"msubsup": {"", "_", "^"}, "munderover": {"", "_", "^"}, "mroot": {"root", ","},
}

func appendFormula(out []byte, n *html.Node) []byte {
	if n.Type == html.TextNode {
		return append(out, strings.TrimSpace(n.Data)...)
	}
	if n.Data == "msqrt" {
		out = append(out, "sqrt("...)
	}
	before := operators[n.Data]
	for part := range n.ChildNodes() {
		if part.Type != html.ElementNode || len(before) == 0 {
			out = appendFormula(out, part)
			continue
		}
		if out, before = append(out, before[0]...), before[1:]; firstElement(part) == nil && n.Data != "mroot" {
			out = appendFormula(out, part)
		} else {
			out = append(appendFormula(append(out, '('), part), ')')
		}
	}
	switch n.Data {
	case "msqrt":
		out = append(out, ')')
	case "mtd", "mfrac", "msup", "msub", "msubsup": // or what follows would run into the last part
		out = append(out, ' ')
	case "mtr":
		out = append(out, ';')
	}
	return out
}
