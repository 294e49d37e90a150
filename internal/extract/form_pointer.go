package extract

import (
	"bytes"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

const tagMark = "dogged-tag"

var (
	// formTag matches the start of a form or a control, with the character after its name, or a form's whole end tag.
	formTag  = regexp.MustCompile(`(?i)<(?:(?:form|input|button|select|textarea)[\s/>]|/form(?:[\s/][^<>]*)?>)`)
	tagStart = regexp.MustCompile(`^</?[a-zA-Z]`)
)

// FormPointers maps each control to the form that the parser's "form element pointer" named when the control was read. That
// is the form which began last, unless a </form> came since. It need not be an ancestor: in <table><form><tr><td><input>,
// the form is an empty element of the tree, and yet the input is its control.
//
// The parser does not expose the pointer, and the tree has lost the order of the tags. So a copy of the page is parsed in
// which those tags are numbered, by an attribute in a start tag and by a comment after an end tag. A number in a script, a
// comment or a value stays text, and the copy's tree has the same elements as the page's.
func (d *Document) FormPointers() map[*html.Node]*html.Node {
	numbered, err := parse(numberFormTags(d.Text()))
	if err != nil {
		return nil // the page itself cannot be parsed either, as Err reports
	}
	elements, _ := formNodes(d.tree(), nil, nil)
	copies, comments := formNodes(numbered, nil, nil)
	if len(copies) != len(elements) {
		return nil
	}
	tags := map[int]*html.Node{} // by number; nil stands for </form>
	for i, element := range copies {
		digits, _ := Node{node: element}.Attr(tagMark)
		number, _ := strconv.Atoi(digits)
		tags[number] = elements[i]
	}
	for _, comment := range comments {
		if digits, ok := strings.CutPrefix(comment.Data, tagMark); ok {
			number, _ := strconv.Atoi(digits)
			tags[number] = nil
		}
	}
	pointers := map[*html.Node]*html.Node{}
	var pointer *html.Node
	for _, number := range slices.Sorted(maps.Keys(tags)) {
		if element := tags[number]; element == nil || element.DataAtom == atom.Form {
			pointer = element
		} else if pointer != nil {
			pointers[element] = pointer
		}
	}
	return pointers
}

// numberFormTags returns a copy of a page in which each match of formTag is marked with its offset.
func numberFormTags(text []byte) (numbered []byte) {
	copied := 0
	for _, match := range formTag.FindAllIndex(text, -1) {
		start, end := match[0], match[1]
		if text[start+1] != '/' {
			numbered = fmt.Appendf(numbered, "%s %s=%d ", text[copied:end-1], tagMark, start)
			copied = end - 1
		} else if last := bytes.LastIndexAny(text[:start], "<>"); last < 0 || !tagStart.Match(text[last:start]) {
			// Otherwise a tag that lacks its ">" has swallowed the end tag, as in <input name=a </form>.
			numbered = fmt.Appendf(numbered, "%s<!%s%d>", text[copied:end], tagMark, start)
			copied = end
		}
	}
	return append(numbered, text[copied:]...)
}

// formNodes appends the forms and controls below n to elements, and the comments to comments. It leaves out templates, in
// which the parser neither uses nor changes its pointer.
func formNodes(n *html.Node, elements, comments []*html.Node) (_, _ []*html.Node) {
	if n.Type == html.CommentNode {
		comments = append(comments, n)
	} else if n.Namespace == "" {
		switch n.DataAtom {
		case atom.Template:
			return elements, comments
		case atom.Form, atom.Input, atom.Button, atom.Select, atom.Textarea:
			elements = append(elements, n)
		}
	}
	for child := range n.ChildNodes() {
		elements, comments = formNodes(child, elements, comments)
	}
	return elements, comments
}
