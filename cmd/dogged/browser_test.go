//go:build unix

package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"

	"github.com/dogged-crawler/dogged/internal/testkit/chromium"
)

var screenshots = flag.String("screenshots", "", "folder in which the tests of the dashboard save pictures of each page")

// browser is a tab of headless Chromium on a server's dashboard. It uses only the keyboard.
type browser struct {
	*server
	tab context.Context
	// base is where the browser finds the dashboard.
	base string
}

func (s *server) browse() *browser {
	return &browser{s, chromium.Tab(s.T, chromedp.WindowSize(1240, 900)), s.url}
}

func (b *browser) eval(script string) string {
	b.Helper()
	result, err := chromedp.Run(b.tab, chromedp.Evaluate[string]("String("+script+")"))
	b.must(err)
	return result
}

func (b *browser) open(path string) {
	b.Helper()
	b.must(chromedp.Do(b.tab, chromedp.Navigate(b.base+path)))
}

// tabTo presses Tab until the focus is on an element.
func (b *browser) tabTo(selector string) {
	b.Helper()
	for presses := 0; b.eval(fmt.Sprintf("document.activeElement.matches(%q)", selector)) != "true"; presses++ {
		b.must(chromedp.Do(b.tab, chromedp.KeyEvent("\t")))
		if presses > 100 {
			b.Fatalf("the keyboard cannot reach %s in:\n%s", selector, b.eval("document.body.innerText"))
		}
	}
}

func (b *browser) typeIn(selector, text string) {
	b.Helper()
	b.tabTo(selector)
	b.eval(`document.activeElement.select?.()`)
	b.must(chromedp.Do(b.tab, chromedp.KeyEvent(text)))
}

// chooseFile gives a file to a form, as the system's dialog would.
func (b *browser) chooseFile(name string) {
	b.Helper()
	b.must(chromedp.Do(b.tab, chromedp.SetUploadFiles("[type=file]", []string{filepath.Join(b.dir, name)})))
}

// pressTwice sends a button's form, and then presses the button, as a double click does. It waits for the page that it leads to.
func (b *browser) pressTwice(selector string) {
	b.Helper()
	chromium.Call[int](b.tab, b.T, `async (selector) => {
		const button = document.querySelector(selector), body = new URLSearchParams(new FormData(button.form, button));
		return (await fetch(location.origin + button.form.getAttribute("action"), {method: "POST", body, redirect: "manual"})).status;
	}`, selector)
	b.enter(selector)
}

// enter presses Enter on an element, and waits for the page that it leads to.
func (b *browser) enter(selector string) {
	b.Helper()
	b.tabTo(selector)
	tab, cancel := context.WithTimeout(b.tab, 2*time.Minute)
	defer cancel()
	_, err := chromedp.RunResponse(tab, chromedp.KeyEvent("\r"))
	b.must(err)
}

// awaitText waits, without reloading the page, until an element contains text.
func (b *browser) awaitText(selector, text string) {
	b.Helper()
	b.await(selector+" showed "+text, func() bool {
		return strings.Contains(b.eval(fmt.Sprintf("document.querySelector(%q)?.innerText", selector)), text)
	})
}

// checkAppearance checks that the page has both a light and a dark theme, that nothing on it is wider than a phone, that it loads
// nothing from other origins, and that no crawled text has become markup. With -screenshots, it also saves pictures.
func (b *browser) checkAppearance(name string) {
	b.Helper()
	backgrounds := map[string]bool{}
	for _, width := range []int64{360, 1240} {
		_, err := chromedp.Call(b.tab, emulation.SetDeviceMetricsOverride, emulation.SetDeviceMetricsOverrideParams{Width: width, Height: 700})
		b.must(err)
		const tooWide = `[...document.querySelectorAll("html, .card")].filter(e => e.scrollWidth > e.clientWidth).map(e => e.id || e.className || e.tagName)`
		if wide := b.eval(tooWide); wide != "" {
			b.Errorf("%s: too wide for %d pixels: %s", name, width, wide)
		}
		for _, scheme := range []string{"dark", "light"} {
			_, err := chromedp.Call(b.tab, emulation.SetEmulatedMedia,
				emulation.SetEmulatedMediaParams{Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}}})
			b.must(err)
			backgrounds[b.eval("getComputedStyle(document.body).backgroundColor")] = true
			if *screenshots != "" {
				picture, err := chromedp.Run(b.tab, chromedp.FullScreenshot(100))
				b.must(err)
				b.must(os.WriteFile(filepath.Join(*screenshots, fmt.Sprintf("%s-%d-%s.png", name, width, scheme)), picture, 0o600))
			}
		}
	}
	foreign := b.eval(`document.querySelectorAll("marquee").length + performance.getEntriesByType("resource").filter(r => new URL(r.name).host != location.host).length`)
	if foreign != "0" || len(backgrounds) != 2 {
		b.Errorf("%s: %s things from elsewhere, and the backgrounds %v", name, foreign, backgrounds)
	}
}
