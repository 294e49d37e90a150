// Package form fills in the forms of a page, and turns them into the requests that a browser without scripts would send. It
// follows the HTML standard's section on form submission, and is tested against Chromium. It sends nothing itself.
//
//	search := form.All(document)[0]
//	search.Set("q", "tea")
//	request, err := search.Submit(search.DefaultButton())
package form

import (
	"cmp"
	"errors"
	"net/http"
	"slices"
	"strings"

	"golang.org/x/net/html"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/extract"
	"github.com/dogged-crawler/dogged/internal/weburl"
)

// The errors of Submit quote nothing, since a form's action and values may be secret.
var (
	errAction = errors.New("the form's action is no web URL, so a script must send it")
	errDialog = errors.New("the form only closes a dialog, so a script must send it")
	errButton = errors.New("what was pressed is not one of the form's submit buttons")
)

// Form is a form of a page, with the values that have been entered in it. It is not safe for concurrent use.
type Form struct {
	document *extract.Document
	node     *html.Node
	controls []*Control
	isSet    map[string]bool // the names that were given to Set
	extra    []entry         // the values given to Set that no control could take
}

// DOM returns the form's element, to compare with the [extract.Node.DOM] of a selector's match.
func (f *Form) DOM() *html.Node { return f.node }

// Controls returns the form's controls in the order of the page. Some of them may lie outside its element.
func (f *Form) Controls() []*Control { return f.controls }

// Names returns the names of the form's controls. A name that several controls share is repeated.
func (f *Form) Names() (names []string) {
	for _, c := range f.controls {
		if c.Name != "" {
			names = append(names, c.Name)
		}
	}
	return names
}

// DefaultButton returns the button that the Enter key presses, which is the first submit button. It is nil if there is none.
func (f *Form) DefaultButton() *Control {
	if i := slices.IndexFunc(f.controls, (*Control).IsSubmitButton); i >= 0 {
		return f.controls[i]
	}
	return nil
}

// Set makes the form send the values under a name, in place of what it had. With no values it sends nothing under the name.
//
// A value ticks the checkbox or radio button that has it. Other values go to the remaining controls of that name, in order.
// Like a script, Set can enter what a person could not: it checks no value, fills a disabled control if there is no other,
// and adds a name that the form lacks at the end.
func (f *Form) Set(name string, values ...string) {
	if f.isSet == nil {
		f.isSet = map[string]bool{}
	}
	f.isSet[name] = true
	f.extra = slices.DeleteFunc(f.extra, func(e entry) bool { return e.name == name })

	untaken := map[string]int{}
	for _, value := range values {
		untaken[value]++
	}
	var fields []*Control
	tickedCheckbox := false
	for _, c := range f.controls {
		if c.Name != name || c.isButton() {
			continue
		}
		c.values = nil
		if !c.isCheckable() {
			fields = append(fields, c)
		} else if untaken[c.Value] > 0 {
			untaken[c.Value]--
			c.values = []string{c.Value}
			tickedCheckbox = tickedCheckbox || c.Type == "checkbox"
		}
	}
	if enabled := slices.DeleteFunc(slices.Clone(fields), func(c *Control) bool { return c.Disabled }); len(enabled) > 0 {
		fields = enabled
	}
	filled := 0
	for _, value := range values {
		if untaken[value] == 0 {
			continue
		}
		untaken[value]--
		if len(fields) == 0 {
			f.extra = append(f.extra, entry{name: name, value: value})
		} else {
			c := fields[min(filled, len(fields)-1)]
			c.values = append(c.values, value)
			filled++
		}
	}
	// Many frameworks pair a checkbox with a hidden input of the same name, which a browser sends along with the tick.
	for _, c := range fields[min(filled, len(fields)):] {
		if tickedCheckbox && c.Type == "hidden" && !c.Disabled {
			c.values = []string{c.Value}
		}
	}
}

// Submit returns the request that pressing a button sends. With a nil button it is the request of a script's form.submit().
// A disabled button is pressed as if a script had enabled it. Constraints such as "required" are not checked.
func (f *Form) Submit(button *Control) (*crawl.Request, error) {
	if button != nil && (!button.IsSubmitButton() || !slices.Contains(f.controls, button)) {
		return nil, errButton
	}
	method := strings.ToLower(f.setting(button, "method"))
	if method == "dialog" {
		return nil, errDialog
	}
	page := f.document.Response()
	// An empty action is the page's own URL, whatever <base> says.
	to, err := f.document.Resolve(cmp.Or(strings.Trim(f.setting(button, "action"), spaces), page.URL))
	if err != nil {
		return nil, errAction
	}
	charset := pickCharset(attr(f.node, "accept-charset"), f.document.Charset())
	entries := encodeEntries(f.entries(button, charsetName(charset)), charset)
	request := &crawl.Request{Method: http.MethodGet, Referrer: page.URL, Private: page.Private}
	if method != "post" {
		request.URL = to.Origin() + to.Path() + "?" + string(urlencoded(entries))
		return request, nil
	}
	contentType, body := serialize(entries, strings.ToLower(f.setting(button, "enctype")))
	request.URL, request.Method, request.Body = string(to), http.MethodPost, body
	request.Header = http.Header{"Content-Type": {contentType}, "Origin": {origin(weburl.URL(page.URL), to)}}
	return request, nil
}

// setting returns the form's action, method or enctype, unless the button has its own formaction, formmethod or formenctype.
func (f *Form) setting(button *Control, name string) string {
	if button != nil && hasAttr(button.node, "form"+name) {
		return attr(button.node, "form"+name)
	}
	return attr(f.node, name)
}

// origin returns the Origin header of a POST. An https page does not reveal its origin over http.
func origin(from, to weburl.URL) string {
	if from.Scheme() == "https" && to.Scheme() == "http" {
		return "null"
	}
	return from.Origin()
}

// entry is one name and value that a form sends.
type entry struct {
	name, value string
	isFile      bool // the entry stands for a file input with no file
}

// entries constructs what the standard calls the entry list.
func (f *Form) entries(button *Control, charsetName string) (entries []entry) {
	addUnlessSet := func(name, value string) {
		if name != "" && !f.isSet[name] {
			entries = append(entries, entry{name: name, value: value})
		}
	}
	for _, c := range f.controls {
		switch {
		case c == button && c.Type == "image": // it sends where it was clicked
			prefix := ""
			if c.Name != "" {
				prefix = c.Name + "."
			}
			addUnlessSet(prefix+"x", "0")
			addUnlessSet(prefix+"y", "0")
		case c.Name == "":
			continue
		case c == button:
			addUnlessSet(c.Name, c.Value)
		case c.isButton():
			continue
		case f.isSet[c.Name]:
			for _, value := range c.values {
				entries = append(entries, entry{name: c.Name, value: value})
			}
		case c.Disabled:
			continue
		case c.Type == "hidden" && strings.EqualFold(c.Name, "_charset_"):
			entries = append(entries, entry{name: c.Name, value: charsetName})
		default:
			for _, value := range c.values {
				entries = append(entries, entry{name: c.Name, value: value, isFile: c.Type == "file"})
			}
		}
		if dirname := attr(c.node, "dirname"); dirname != "" && c.hasDirection() {
			addUnlessSet(dirname, c.direction())
		}
	}
	return append(entries, f.extra...)
}
