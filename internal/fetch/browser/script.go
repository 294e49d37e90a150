package browser

import (
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"

	"github.com/dogged-crawler/dogged/internal/extract"
	"github.com/dogged-crawler/dogged/internal/weburl"
)

//go:embed page.js
var pageScript string

// pageSelector is a selector as page.js takes it.
type pageSelector struct {
	CSS     string `json:"css,omitempty"`
	XPath   string `json:"xpath,omitempty"`
	IsNamed bool   `json:"isNamed,omitempty"` // the user has named it as the rows to keep
	IsList  bool   `json:"isList,omitempty"`  // its matches are rows even if there is only one
}

func toPageSelector(s *extract.Selector) *pageSelector {
	switch {
	case s == nil:
		return nil
	case s.IsCSS():
		return &pageSelector{CSS: s.String()}
	}
	return &pageSelector{XPath: strings.TrimPrefix(s.String(), "xpath:")}
}

var errUnknownSelector = errors.New("a browser does not know the selector")

// call runs a function of page.js. Besides errUnknownSelector, its error usually means that the page is changing.
func call[R any](ctx context.Context, function string, args ...any) (R, error) {
	encoded, _ := json.Marshal(append([]any{}, args...))
	// The DOM standard fixes the names of those exceptions.
	source := fmt.Sprintf(`try { %s.%s(...%s) } catch (e) { if (e.name != "SyntaxError" && e.name != "NamespaceError") throw e; null }`,
		strings.TrimSpace(pageScript), function, encoded)
	raw, err := chromedp.Run(ctx, chromedp.Evaluate[json.RawMessage](source))
	var result R
	if errors.Is(err, chromedp.ErrJSNull) || err == nil && string(raw) == "null" {
		return result, errUnknownSelector
	} else if err != nil {
		return result, err
	}
	return result, json.Unmarshal(raw, &result)
}

// storageScript puts values into a page's storage before its own scripts run, unless they have been there already.
const storageScript = `if (window === top && location.origin == %[1]s.origin) {
	for (const [store, values] of [[localStorage, %[1]s.local], [sessionStorage, %[1]s.session]]) {
		for (const name in values) if (store.getItem(name) === null) store.setItem(name, values[name]);
	}
}`

// presetStorage has the page find what a login has left in its storage, and then the spider's own values. It returns a
// function that undoes that for the tab's next page.
func (v *visit) presetStorage() (undo func(), _ error) {
	var source string
	if left := v.network.Storage(); json.Valid([]byte(left)) {
		source = fmt.Sprintf(storageScript, left)
	}
	if values := v.pool.config.LocalStorage; len(values) > 0 {
		own, _ := json.Marshal(map[string]any{"origin": weburl.URL(v.page.URL).Origin(), "local": values})
		source += fmt.Sprintf(storageScript, own)
	}
	if source == "" {
		return func() {}, nil
	}
	added, err := callWithTimeout(v.tab, page.AddScriptToEvaluateOnNewDocument,
		page.AddScriptToEvaluateOnNewDocumentParams{Source: source})
	return func() {
		params := page.RemoveScriptToEvaluateOnNewDocumentParams(added)
		if _, err := callWithTimeout(v.tab, page.RemoveScriptToEvaluateOnNewDocument, params); err != nil {
			v.tab.retire()
		}
	}, err
}
