package browser

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/chromedp/cdproto/cdp"
	cdpfetch "github.com/chromedp/cdproto/fetch"
	"github.com/chromedp/cdproto/inspector"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/storage"
	"github.com/chromedp/chromedp"
)

// tab shows one page at a time. Each tab has its own browser context, so it shares no cookies with other tabs.
type tab struct {
	process *process
	ctx     context.Context
	close   func()
	pages   int
	retired atomic.Bool

	visit atomic.Pointer[visit] // nil between pages
}

func (p *process) newTab() (*tab, error) {
	ctx, cancel := chromedp.NewContext(p.ctx, chromedp.WithNewBrowserContext())
	t := &tab{process: p, ctx: ctx, close: func() { go cancel() }} // cancel waits for the page, which may hang
	defer time.AfterFunc(startTimeout, cancel).Stop()
	err := chromedp.Listen(ctx, t.handleEvent)
	if err == nil {
		_, err = chromedp.Call(ctx, cdpfetch.Enable, cdpfetch.EnableParams{})
	}
	if err == nil { // window.name and sessionStorage belong to the tab, so clearing an origin's data misses them
		// A page that a step has led to has a referrer, and keeps them.
		const clearTabState = `if (window === top && !document.referrer) { name = ""; try { sessionStorage.clear() } catch {} }`
		_, err = chromedp.Call(ctx, page.AddScriptToEvaluateOnNewDocument,
			page.AddScriptToEvaluateOnNewDocumentParams{Source: clearTabState})
	}
	if err != nil {
		t.close()
	}
	return t, err
}

// retire keeps the tab from being used for another page, because it may have state that reset would miss.
func (t *tab) retire() { t.retired.Store(true) }

// handleEvent must not block, because the replies to the tab's commands are delivered by the same goroutine.
func (t *tab) handleEvent(event any) {
	v := t.visit.Load()
	switch e := event.(type) {
	case *cdpfetch.EventRequestPaused:
		if v == nil || !v.intercept(e) {
			go t.failRequest(e)
		}
	case *page.EventJavascriptDialogOpening:
		accept := page.HandleJavaScriptDialogParams{Accept: true}
		go chromedp.Call(t.ctx, page.HandleJavaScriptDialog, accept) //nolint:errcheck // the page then times out
	case *inspector.EventTargetCrashed:
		if v != nil {
			v.cancel(crashError("its tab crashed"))
		}
	}
}

// callWithTimeout runs a command that a healthy browser completes at once.
func callWithTimeout[P, R any](t *tab, command cdp.Command[P, R], params P) (R, error) {
	ctx, cancel := context.WithTimeout(t.ctx, commandTimeout)
	defer cancel()
	return chromedp.Call(ctx, command, params)
}

func (t *tab) failRequest(e *cdpfetch.EventRequestPaused) {
	// An error only means that the page is gone.
	_, _ = callWithTimeout(t, cdpfetch.FailRequest, cdpfetch.FailRequestParams{
		RequestID: e.RequestID, ErrorReason: network.ErrorReasonAborted,
	})
}

// reset clears the tab's cookies and an origin's storage, so that the next page starts clean. An error means that the tab
// must not be reused.
func (t *tab) reset(origin string) error {
	ctx, cancel := context.WithTimeout(t.ctx, commandTimeout)
	defer cancel()
	if err := chromedp.Do(ctx, chromedp.Navigate("about:blank")); err != nil {
		return err
	}
	_, err := chromedp.Call(ctx, network.ClearBrowserCookies, cdp.Empty{})
	_, storageErr := chromedp.Call(ctx, storage.ClearDataForOrigin,
		storage.ClearDataForOriginParams{Origin: origin, StorageTypes: "all"})
	return errors.Join(err, storageErr, t.ctx.Err())
}
