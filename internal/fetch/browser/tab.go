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

// tab has a browser context of its own, so its cookies are those of the one page that it shows.
type tab struct {
	process *process
	ctx     context.Context
	close   func()
	pages   int

	visit atomic.Pointer[visit] // nil between pages
}

func (p *process) newTab() (*tab, error) {
	ctx, cancel := chromedp.NewContext(p.ctx, chromedp.WithNewBrowserContext())
	t := &tab{process: p, ctx: ctx, close: func() { go cancel() }} // closing waits for a page that may hang
	defer time.AfterFunc(startLimit, cancel).Stop()
	err := chromedp.Listen(ctx, t.hear)
	if err == nil {
		_, err = chromedp.Call(ctx, cdpfetch.Enable, cdpfetch.EnableParams{})
	}
	if err == nil { // these belong to the tab, and not to an origin
		const forget = `if (window === top) { name = ""; try { sessionStorage.clear() } catch {} }`
		_, err = chromedp.Call(ctx, page.AddScriptToEvaluateOnNewDocument,
			page.AddScriptToEvaluateOnNewDocumentParams{Source: forget})
	}
	if err != nil {
		t.close()
	}
	return t, err
}

// hear must not wait, since the tab's replies come the same way.
func (t *tab) hear(event any) {
	v := t.visit.Load()
	switch e := event.(type) {
	case *cdpfetch.EventRequestPaused:
		if v == nil || !v.take(e) {
			go t.refuse(e)
		}
	case *page.EventJavascriptDialogOpening:
		accept := page.HandleJavaScriptDialogParams{Accept: true}
		go chromedp.Call(t.ctx, page.HandleJavaScriptDialog, accept) //nolint:errcheck // the page then times out
	case *inspector.EventTargetCrashed:
		if v != nil {
			v.end(crashed("its tab crashed"))
		}
	}
}

// brief runs a command that a sound browser answers at once.
func brief[P, R any](t *tab, command cdp.Command[P, R], params P) (R, error) {
	ctx, cancel := context.WithTimeout(t.ctx, answerLimit)
	defer cancel()
	return chromedp.Call(ctx, command, params)
}

func (t *tab) refuse(e *cdpfetch.EventRequestPaused) {
	// The page may be gone.
	_, _ = brief(t, cdpfetch.FailRequest, cdpfetch.FailRequestParams{
		RequestID: e.RequestID, ErrorReason: network.ErrorReasonAborted,
	})
}

// clear leaves nothing of a page at an origin for the next to find, and fails if the tab is unfit for one.
func (t *tab) clear(origin string) error {
	ctx, cancel := context.WithTimeout(t.ctx, answerLimit)
	defer cancel()
	if err := chromedp.Do(ctx, chromedp.Navigate("about:blank")); err != nil {
		return err
	}
	_, err := chromedp.Call(ctx, network.ClearBrowserCookies, cdp.Empty{})
	_, storageErr := chromedp.Call(ctx, storage.ClearDataForOrigin,
		storage.ClearDataForOriginParams{Origin: origin, StorageTypes: "all"})
	return errors.Join(err, storageErr, t.ctx.Err())
}
