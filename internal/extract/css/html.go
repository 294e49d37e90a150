package css

import (
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/html"
)

// definitions are the pseudo-classes that can be written in terms of other selectors. Those about links and controls follow
// "Pseudo-classes" in the HTML standard, for a page on which nothing has been clicked or typed.
var definitions = map[string]string{
	"first-child":   ":nth-child(1)",
	"last-child":    ":nth-last-child(1)",
	"only-child":    ":first-child:last-child",
	"first-of-type": ":nth-of-type(1)",
	"last-of-type":  ":nth-last-of-type(1)",
	"only-of-type":  ":first-of-type:last-of-type",

	"any-link": "a[href], area[href]",
	"link":     ":any-link",
	"input":    "input, select, textarea, button", // an extension
	"enabled":  ":is(:input, fieldset, optgroup, option):not(:disabled)",
	"disabled": ":is(:input, fieldset)" + turnedOff +
		", :is(optgroup, option):is([disabled], optgroup[disabled] > *, select" + turnedOff + " *)",
}

// turnedOff matches an element that is disabled by its own attribute, or by a fieldset whose first legend it is not in.
const turnedOff = ":is([disabled], fieldset[disabled] > *, fieldset[disabled] > :not(legend:first-of-type) *)"

// neverMatching are the pseudo-classes about what a reader does. They are accepted so that a selector such as a:not(:visited)
// means what it does in a browser that has just been opened.
var neverMatching = []string{"active", "focus", "hover", "target", "visited"}

// checked is :checked. Its memo has 1 for the chosen option of each select, and the chosen button of each radio group.
// It has 0 for a select, or the top of the tree, whose choices are recorded.
type checked struct{ memoKey }

func (t *checked) matches(m *Matcher, n *html.Node) bool {
	switch n.Data {
	case "input":
		if kind, _ := attributeValue(n, "type"); !isCheckedRadio(n) {
			return equalsLower(kind, "checkbox") && hasAttribute(n, "checked")
		}
		if _, ok := m.recall(&t.memoKey)[m.treeTop()]; !ok {
			t.recordRadios(m)
		}
		return m.recall(&t.memoKey)[n] == 1
	case "option":
		list := n.Parent
		if list != nil && list.Data == "optgroup" {
			list = list.Parent
		}
		if list == nil || list.Data != "select" || hasAttribute(list, "multiple") {
			return hasAttribute(n, "selected")
		}
		if _, ok := m.recall(&t.memoKey)[list]; !ok {
			m.record(&t.memoKey, list, 0)
			m.record(&t.memoKey, selectedOption(list), 1)
		}
		return m.recall(&t.memoKey)[n] == 1
	}
	return false
}

func isCheckedRadio(n *html.Node) bool {
	kind, _ := attributeValue(n, "type")
	return n.Data == "input" && equalsLower(kind, "radio") && hasAttribute(n, "checked")
}

// radioGroup identifies the radio buttons that have one name and one form.
type radioGroup struct {
	name string
	form *html.Node
}

// recordRadios records which radio buttons are on. Of those in a group that are marked as checked, only the last is.
func (t *checked) recordRadios(m *Matcher) {
	top, formsByID := m.treeTop(), map[string]*html.Node{}
	var radios []*html.Node
	for n := top; n != nil && m.spend(1); n = following(n, top) {
		if isCheckedRadio(n) {
			radios = append(radios, n)
		} else if id, _ := attributeValue(n, "id"); n.Data == "form" && id != "" && formsByID[id] == nil {
			formsByID[id] = n
		}
	}
	taken := map[radioGroup]bool{}
	for _, n := range slices.Backward(radios) {
		name, _ := attributeValue(n, "name")
		id, namesForm := attributeValue(n, "form")
		group := radioGroup{name, formsByID[id]}
		for above := n.Parent; !namesForm && group.form == nil && above != nil && m.spend(1); above = above.Parent {
			if above.Data == "form" {
				group.form = above
			}
		}
		if name == "" || !taken[group] {
			m.record(&t.memoKey, n, 1)
		}
		taken[group] = true
	}
	m.record(&t.memoKey, top, 0)
}

// selectedOption returns the option that a select without "multiple" shows, or nil. This is the HTML standard's
// "selectedness setting algorithm": the last that is marked as selected or else, in a drop-down, the first that is enabled.
func selectedOption(list *html.Node) (selected *html.Node) {
	size, _ := attributeValue(list, "size")
	rows, _ := strconv.Atoi(strings.TrimSpace(size))
	consider := func(n *html.Node, groupDisabled bool) {
		if n.Type == html.ElementNode && n.Data == "option" &&
			(hasAttribute(n, "selected") || selected == nil && rows <= 1 && !groupDisabled && !hasAttribute(n, "disabled")) {
			selected = n
		}
	}
	for child := range list.ChildNodes() {
		if consider(child, false); child.Data == "optgroup" {
			disabled := hasAttribute(child, "disabled")
			for option := range child.ChildNodes() {
				consider(option, disabled)
			}
		}
	}
	return selected
}

// inLanguage returns :lang() for some language tags in lower case. An element's language is the one that it declares, or
// else its nearest ancestor's.
func inLanguage(tags []string) test {
	declares := func(m *Matcher, n *html.Node) bool {
		_, ok := declaredLanguage(m, n)
		return ok
	}
	declaresOne := func(m *Matcher, n *html.Node) bool {
		language, _ := declaredLanguage(m, n)
		language = strings.ToLower(language)
		return language != "" && slices.ContainsFunc(tags, func(tag string) bool { return startsWithSubtag(language, tag) })
	}
	return &relation{axis: selfAndAncestors, nearest: testFunc(declares), target: &compound{tests: []test{testFunc(declaresOne)}}}
}

func declaredLanguage(m *Matcher, n *html.Node) (string, bool) {
	m.steps += len(n.Attr) / 8
	if language, ok := attributeValue(n, "xml:lang"); ok && m.xml {
		return language, true
	}
	return attributeValue(n, "lang")
}

func attributeValue(n *html.Node, key string) (string, bool) {
	for i := range n.Attr {
		if n.Attr[i].Key == key {
			return n.Attr[i].Val, true
		}
	}
	return "", false
}

func hasAttribute(n *html.Node, key string) bool {
	_, ok := attributeValue(n, key)
	return ok
}
