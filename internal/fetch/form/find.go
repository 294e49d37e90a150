package form

import (
	"errors"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/net/html"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/extract"
	"github.com/dogged-crawler/dogged/internal/weburl"
)

// postBack is the script with which a link of ASP.NET sends its page's form.
var postBack = regexp.MustCompile(`(?:__doPostBack|WebForm_PostBackOptions)\(\s*['"]([^'"]*)['"]\s*,\s*['"]([^'"]*)['"]`)

// ErrDisabled means that a browser would do nothing on a click.
var ErrDisabled = errors.New("it is disabled")

// Send returns the request that a browser sends for an element, with values entered in its form first. The element is a
// form, which is sent as by the Enter key, or a submit button, or a link that posts back.
func Send(document *extract.Document, element *html.Node, values url.Values) (*crawl.Request, error) {
	if element == nil {
		return nil, errNoForm
	}
	all := All(document)
	script := postBack.FindStringSubmatch(weburl.Unescape(attr(element, "href")) + attr(element, "onclick"))
	if hasAttr(element, "disabled") || strings.Contains(attr(element, "class"), "aspNetDisabled") {
		return nil, ErrDisabled
	}
	for _, f := range all {
		var button *Control
		switch i := slices.IndexFunc(f.controls, func(c *Control) bool { return c.node == element && c.IsSubmitButton() }); {
		case f.node == element:
			button = f.DefaultButton()
		case i >= 0:
			button = f.controls[i]
		case script != nil && (len(all) == 1 || slices.Contains(f.Names(), "__VIEWSTATE")):
			f.Set("__EVENTTARGET", script[1])
			f.Set("__EVENTARGUMENT", script[2])
		default:
			continue
		}
		for _, name := range slices.Sorted(maps.Keys(values)) {
			f.Set(name, values[name]...)
		}
		return f.Submit(button)
	}
	return nil, errNoForm
}

var errNoForm = errors.New("it is not a form, a form's submit button or a link that posts back; " +
	"if a script handles it, render the page and click it")
