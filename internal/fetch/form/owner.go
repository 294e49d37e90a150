package form

import (
	"cmp"
	"slices"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/dogged-crawler/dogged/internal/extract"
)

// All returns the forms of a page in order, as they are before anything is entered.
func All(document *extract.Document) []*Form {
	finder := finder{document: document, byNode: map[*html.Node]*Form{}}
	finder.visit(document.Root().DOM(), ancestry{ids: map[string]*html.Node{}})
	if len(finder.forms) == 0 {
		return nil
	}
	pointers := document.FormPointers()
	for _, c := range finder.controls {
		owner := cmp.Or(pointers[c.node], c.ancestry.form)
		if hasAttr(c.node, "form") {
			owner = c.ancestry.ids[attr(c.node, "form")]
		}
		if f := finder.byNode[owner]; f != nil {
			f.controls = append(f.controls, c)
		}
	}
	for _, f := range finder.forms {
		keepLastRadios(f.controls)
	}
	return finder.forms
}

// keepLastRadios unchecks each radio button that a later one of the same name displaces.
func keepLastRadios(controls []*Control) {
	checked := map[string]bool{}
	for _, c := range slices.Backward(controls) {
		if c.Type == "radio" && c.values != nil {
			if checked[c.Name] {
				c.values = nil
			}
			checked[c.Name] = true
		}
	}
}

// finder collects the forms and the controls of a page, in one walk of its tree.
type finder struct {
	document *extract.Document
	forms    []*Form
	byNode   map[*html.Node]*Form
	controls []*Control
}

// ancestry is what an element takes from its ancestors.
type ancestry struct {
	ids       map[string]*html.Node // the first element with each id, in the page or in the element's shadow tree
	form      *html.Node            // the nearest form
	disabled  bool                  // a disabled fieldset holds the element
	direction func() string         // nil if no ancestor sets a direction
}

func (f *finder) visit(n *html.Node, inherited ancestry) {
	if id := attr(n, "id"); id != "" && inherited.ids[id] == nil {
		inherited.ids[id] = n
	}
	switch tagOf(n) {
	case atom.Template:
		// A template is not part of the page, unless it declares a shadow tree. That has forms and ids of its own.
		if mode := strings.ToLower(attr(n, "shadowrootmode")); mode != "open" && mode != "closed" {
			return
		}
		inherited = ancestry{ids: map[string]*html.Node{}, direction: inherited.direction}
	case atom.Datalist:
		return // what it holds is a fallback for browsers that do not know the element
	case atom.Form:
		inherited.form = n
		f.byNode[n] = &Form{document: f.document, node: n}
		f.forms = append(f.forms, f.byNode[n])
	case atom.Input, atom.Button, atom.Select, atom.Textarea:
		f.controls = append(f.controls, newControl(n, inherited))
	}
	if direction := directionSetBy(n); direction != nil {
		inherited.direction = direction
	}
	disables, sawLegend := tagOf(n) == atom.Fieldset && hasAttr(n, "disabled"), false
	for child := range n.ChildNodes() {
		passed := inherited
		if tagOf(child) == atom.Legend && !sawLegend { // a fieldset does not disable its first legend
			sawLegend = true
		} else if disables {
			passed.disabled = true
		}
		f.visit(child, passed)
	}
}

// tagOf returns the tag of an HTML element. It is zero for other nodes, such as an <input> inside SVG.
func tagOf(n *html.Node) atom.Atom {
	if n.Namespace != "" {
		return 0
	}
	return n.DataAtom
}

func hasAttr(n *html.Node, name string) bool {
	return slices.ContainsFunc(n.Attr, func(a html.Attribute) bool { return a.Key == name })
}

// attr returns the value of an attribute, or "" if n lacks it.
func attr(n *html.Node, name string) string {
	for _, a := range n.Attr {
		if a.Key == name {
			return a.Val
		}
	}
	return ""
}
