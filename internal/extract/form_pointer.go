package extract

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// formTag matches the start of a form or a control, with the character after its name, or a form's whole end tag.
var formTag = regexp.MustCompile(`(?i)<(?:(?:form|input|button|select|textarea)[\s/>]|/form(?:[\s/][^<>]*)?>)`)

// FormPointers maps each control to the form that the parser's "form element pointer" named when the control was read. That
// is the form which began last, unless a </form> came since. It need not be an ancestor: in <table><form><tr><td><input>,
// the form is an empty element of the tree, and yet the input is its control.
//
// The parser does not expose the pointer, and the tree has lost the order of the tags. So a copy of the page is parsed in
// which those tags are numbered, by an attribute in a start tag and by a comment after an end tag. A number in a script, a
// comment or a value stays text, and the copy's tree has the same elements as the page's.
func (d *Document) FormPointers() map[*html.Node]*html.Node {
	const mark = "dogged-tag"
	count := 0
	numbered, err := parse(formTag.ReplaceAllFunc(d.Text(), func(tag []byte) []byte {
		count++
		if tag[1] == '/' {
			return fmt.Appendf(nil, "%s<!%s%d>", tag, mark, count)
		}
		return fmt.Appendf(nil, "%s %s=%d %s", tag[:len(tag)-1], mark, count, tag[len(tag)-1:])
	}))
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
		digits, _ := Node{node: element}.Attr(mark)
		number, _ := strconv.Atoi(digits)
		tags[number] = elements[i]
	}
	for _, comment := range comments {
		if digits, ok := strings.CutPrefix(comment.Data, mark); ok {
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
