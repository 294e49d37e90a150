// Package chromium starts a real browser, for the tests that compare dogged with one.
package chromium

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/dogged-crawler/dogged/internal/testkit/need"
)

// Tab returns a blank tab that lasts as long as the test, in a browser that can reach only 127.0.0.1.
// An extra flag takes the place of one with the same name.
func Tab(t testing.TB, extra ...chromedp.ExecAllocatorOption) context.Context {
	t.Helper()
	path := need.Program(t, "chromium")
	options := slices.Concat(chromedp.DefaultExecAllocatorOptions[:], []chromedp.ExecAllocatorOption{
		chromedp.ExecPath(path), chromedp.Flag("no-sandbox", os.Geteuid() == 0), chromedp.DisableGPU,
		chromedp.Flag("disable-background-networking", true), chromedp.Flag("disable-component-update", true),
		chromedp.Flag("no-proxy-server", true), chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"),
	}, extra)
	allocator, release := chromedp.NewExecAllocator(context.Background(), options...)
	tab, closeTab := chromedp.NewContext(allocator)
	t.Cleanup(func() {
		closeTab()
		release()
	})
	return tab
}

// Call runs a JavaScript function in the tab, and returns its result. The arguments and the result go as JSON.
func Call[T any](tab context.Context, t testing.TB, function string, arguments ...any) T {
	t.Helper()
	list, err := json.Marshal(arguments)
	if err != nil {
		t.Fatal(err)
	}
	result, err := chromedp.Run(tab, chromedp.Evaluate[T](fmt.Sprintf("(%s)(...%s)", function, list), chromedp.EvalAwaitPromise))
	if err != nil {
		t.Fatal(err)
	}
	return result
}
