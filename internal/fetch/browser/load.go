package browser

import (
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/extract"
	"github.com/dogged-crawler/dogged/internal/fetch"
	"github.com/dogged-crawler/dogged/internal/text/rawjson"
)

// browserSelector returns the selector for the browser to wait for. If the browser does not know a CSS selector, such
// as h1::text, it waits only for the document, and matchHere is true: the selector has to be tried on the page's HTML.
func (v *visit) browserSelector(waitFor *extract.Selector) (_ *pageSelector, matchHere bool, err error) {
	if waitFor == nil || !waitFor.IsCSS() {
		return toPageSelector(waitFor), false, nil
	}
	known, ok := v.pool.knownSelectors.Load(waitFor)
	if !ok {
		// querySelector would not tell, since it ignores what it does not know inside :is(). Here :is() only makes one of a list.
		condition := rawjson.AppendString(nil, "selector(:is("+waitFor.String()+"))")
		if known, err = chromedp.Run(v.ctx, chromedp.Evaluate[bool](fmt.Sprintf("CSS.supports(%s)", condition))); err != nil {
			return nil, false, err
		}
		v.pool.knownSelectors.Store(waitFor, known)
	}
	if known == false {
		return &pageSelector{CSS: ":root"}, true, nil
	}
	return toPageSelector(waitFor), false, nil
}

// endsWait reports whether a selector matches a page's HTML. A page that cannot be parsed ends the wait too, so that its
// handler fails with the reason.
func (v *visit) endsWait(waitFor *extract.Selector, body string) bool {
	header := http.Header{"Content-Type": {renderedType}}
	document := extract.Open(v.ctx, &crawl.Response{URL: v.page.URL, Header: header, Body: []byte(body)})
	return waitFor.Matches(document.Root()) || document.Err() != nil
}

// snapshot is a page as it was read.
type snapshot struct {
	HTML, URL string
	Keys      [][]string // of its rows
	storage   string     // only after a login
}

func (v *visit) load() (read snapshot, _ error) {
	if err := v.cookies.copyToBrowser(); err != nil {
		return read, err
	}
	waitFor, matchHere, err := v.browserSelector(v.spec.WaitFor)
	if err != nil {
		return read, err
	}
	undo, err := v.presetStorage()
	defer undo()
	if err != nil {
		return read, err
	}
	address := v.page.URL + v.page.Request.Route()
	if result, err := chromedp.Call(v.ctx, page.Navigate, page.NavigateParams{URL: address}); err != nil {
		return read, err
	} else if result.ErrorText != "" {
		return read, errors.New(result.ErrorText)
	}
	if waitFor == nil || len(v.spec.Steps) > 0 {
		v.handlers.Go(v.watchBusy)
	}
	if err := v.doSteps(); err != nil {
		return read, err
	}
	if read, err = v.read(waitFor, matchHere); err == nil && v.isLogin() && v.hasActed() {
		const maxStorage = 1 << 20
		if read.storage, err = call[string](v.ctx, "storage"); len(read.storage) > maxStorage {
			return read, &fetch.Error{Category: crawl.Limit, Reason: "it leaves more than 1 MiB in the browser's storage"}
		}
	}
	return read, err
}

// read waits until the page is ready, and returns it with its dropped rows and its JSON.
func (v *visit) read(waitFor *pageSelector, matchHere bool) (snapshot, error) {
	quiet := time.Duration(0)
	if waitFor != nil {
		v.clock.beginWait("", "nothing matched "+v.spec.WaitFor.String())
	} else {
		v.clock.beginWait("", "")
		if steps := v.spec.Steps; len(steps) == 0 || steps[len(steps)-1].Action != WaitFor {
			quiet = quietPeriod
		}
	}
	limit := v.pool.config.MaxBody
	for ; v.ctx.Err() == nil && (quiet == 0 || v.awaitIdle(quiet)); time.Sleep(pollInterval) {
		switch read, err := call[snapshot](v.ctx, "read", waitFor, limit, v.page.URL, v.rows.selectors, rowsMark); {
		case errors.Is(err, errUnknownSelector):
			return read, &fetch.Error{Category: crawl.Parse, Reason: fmt.Sprintf("%v %s", err, v.spec.WaitFor)}
		case len(read.HTML) > limit:
			return read, v.tooLarge()
		case read.HTML != "" && (!matchHere || v.endsWait(v.spec.WaitFor, read.HTML)) && v.ctx.Err() == nil:
			if read.HTML = v.rows.restore(read.HTML, read.Keys) + v.keptJSON(); len(read.HTML) > limit {
				return read, v.tooLarge()
			}
			return read, nil
		} // any other error means that the page is in the middle of a navigation, so poll again
	}
	return snapshot{}, v.ctx.Err()
}

func (v *visit) tooLarge() error {
	return &fetch.Error{
		Category: crawl.Limit,
		Reason:   fmt.Sprintf("rendered, it is larger than %d bytes; raise --max-body to read it", v.pool.config.MaxBody),
	}
}
