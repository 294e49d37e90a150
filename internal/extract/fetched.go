package extract

import (
	"strings"

	"github.com/dogged-crawler/dogged/internal/weburl"
	"github.com/tidwall/gjson"
)

// FetchedAttribute marks a script element that the browser adds to a rendered page to hold a JSON response. Its value is the
// URL of that response.
const FetchedAttribute = "data-dogged-fetched"

var fetchedScripts = MustCSS("script[" + FetchedAttribute + "]")

// Fetched returns the JSON that a rendered page's scripts have fetched from the URLs that match a glob, in order.
func (d *Document) Fetched(glob string) (found []Node) {
	for _, script := range fetchedScripts.find(d.Root(), -1) {
		u, _ := script.Attr(FetchedAttribute)
		if weburl.HasScheme(u) && strings.Count(u, "/") > 2 && weburl.MatchURL(glob, weburl.URL(u)) {
			if text := strings.TrimSpace(leadingText(script.node)); gjson.Valid(text) {
				found = append(found, Node{doc: d, kind: jsonValue, value: text})
			}
		}
	}
	d.Root().recordUse(&Selector{source: "fetched: " + glob}, len(found) > 0)
	return found
}
