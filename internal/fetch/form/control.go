package form

import (
	"regexp"
	"slices"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// Control is an input, a button, a select or a textarea. Its fields describe it as the page has it, and are only to be read.
type Control struct {
	Name string
	// Type is an input's or a button's type in lower case, or "select" or "textarea".
	Type string
	// Value is what the control holds, or what it sends when it is ticked or pressed. It is empty for a select.
	Value string
	// Disabled is also true inside a disabled fieldset.
	Disabled bool

	node     *html.Node
	ancestry ancestry
	values   []string // what it holds now: nothing if it is not ticked, and a value for each selected option
}

// DOM returns the control's element.
func (c *Control) DOM() *html.Node { return c.node }

// IsSubmitButton reports whether pressing the control submits its form.
func (c *Control) IsSubmitButton() bool { return c.Type == "submit" || c.Type == "image" }

func (c *Control) isButton() bool {
	return c.IsSubmitButton() || c.Type == "reset" || c.Type == "button"
}

func (c *Control) isCheckable() bool { return c.Type == "checkbox" || c.Type == "radio" }

func newControl(n *html.Node, inherited ancestry) *Control {
	c := &Control{
		Name: attr(n, "name"), Type: n.Data, Disabled: inherited.disabled || hasAttr(n, "disabled"), node: n, ancestry: inherited,
	}
	switch n.DataAtom {
	case atom.Select:
		c.values = selectedValues(n)
	case atom.Textarea:
		c.Value = textOf(n) // the parser has dropped a leading newline
		c.values = []string{c.Value}
	case atom.Button:
		c.Type, c.Value = buttonType(n), attr(n, "value")
	default:
		c.Type, c.Value = inputTypeAndValue(n)
		if !c.isCheckable() || hasAttr(n, "checked") {
			c.values = []string{c.Value}
		}
	}
	return c
}

func buttonType(n *html.Node) string {
	switch declared := strings.ToLower(attr(n, "type")); {
	case declared == "submit" || declared == "reset" || declared == "button":
		return declared
	case hasAttr(n, "command") || hasAttr(n, "commandfor") || tagOf(n.Parent) == atom.Select:
		return "button"
	}
	return "submit"
}

// listBoxSize matches a size above 1. Whatever follows the digits is ignored, as in any integer attribute.
var listBoxSize = regexp.MustCompile(`^\s*\+?0*(?:[2-9]|1\d)`)

// selectedValues returns the values that a select sends if nobody touches it.
func selectedValues(n *html.Node) (values []string) {
	options := appendOptions(nil, n, false)
	selected := slices.DeleteFunc(slices.Clone(options), func(o option) bool { return !hasAttr(o.node, "selected") })
	switch firstEnabled := slices.IndexFunc(options, func(o option) bool { return !o.disabled }); {
	case hasAttr(n, "multiple"):
	case len(selected) > 0:
		selected = selected[len(selected)-1:]
	case firstEnabled >= 0 && !listBoxSize.MatchString(attr(n, "size")): // a drop-down always shows an option
		selected = append(selected, options[firstEnabled])
	}
	for _, o := range selected {
		if !o.disabled {
			values = append(values, o.value())
		}
	}
	return values
}

type option struct {
	node     *html.Node
	disabled bool
}

func (o option) value() string {
	if hasAttr(o.node, "value") {
		return attr(o.node, "value")
	}
	return strings.Join(strings.FieldsFunc(textOf(o.node), func(r rune) bool { return strings.ContainsRune(spaces, r) }), " ")
}

// appendOptions appends the options below n, which may be wrapped in groups or in other elements.
func appendOptions(options []option, n *html.Node, inDisabledGroup bool) []option {
	for child := range n.ChildNodes() {
		switch tagOf(child) {
		case atom.Option:
			options = append(options, option{child, inDisabledGroup || hasAttr(child, "disabled")})
		case atom.Optgroup:
			options = appendOptions(options, child, hasAttr(child, "disabled"))
		case atom.Select, atom.Datalist, atom.Template:
		default:
			options = appendOptions(options, child, inDisabledGroup)
		}
	}
	return options
}

// textOf returns the text below n with its white space, but without scripts and templates. It also leaves out a select that
// is nested in an option, whose text would otherwise be copied once for each level.
func textOf(n *html.Node) string {
	var text strings.Builder
	var add func(*html.Node)
	add = func(n *html.Node) {
		for child := range n.ChildNodes() {
			if child.Type == html.TextNode {
				text.WriteString(child.Data)
			} else if tag := child.DataAtom; tag != atom.Script && tag != atom.Template && tag != atom.Select {
				add(child)
			}
		}
	}
	add(n)
	return text.String()
}
