//go:build unix

package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"

	"github.com/dogged-crawler/dogged/internal/testkit/chromium"
)

var screenshots = flag.String("screenshots", "", "folder in which TestTheDashboard saves a picture of each page")

// browser is a tab of headless Chromium on a server's dashboard. It uses only the keyboard.
type browser struct {
	*server
	tab context.Context
}

func (s *server) browse() *browser {
	return &browser{s, chromium.Tab(s.T, chromedp.WindowSize(1240, 900))}
}

func (b *browser) eval(script string) string {
	b.Helper()
	result, err := chromedp.Run(b.tab, chromedp.Evaluate[string]("String("+script+")"))
	b.must(err)
	return result
}

func (b *browser) open(path string) {
	b.Helper()
	b.must(chromedp.Do(b.tab, chromedp.Navigate(b.url+path)))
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
	b.must(chromedp.Do(b.tab, chromedp.KeyEvent(text)))
}

// enter presses Enter on an element, and waits for the page that it leads to.
func (b *browser) enter(selector string) {
	b.Helper()
	b.tabTo(selector)
	_, err := chromedp.RunResponse(b.tab, chromedp.KeyEvent("\r"))
	b.must(err)
}

// awaitText waits, without reloading the page, until an element contains text.
func (b *browser) awaitText(selector, text string) {
	b.Helper()
	b.await(selector+" showed "+text, func() bool {
		return strings.Contains(b.eval(fmt.Sprintf("document.querySelector(%q)?.innerText", selector)), text)
	})
}

// checkAppearance checks that the page has both a light and a dark theme, that it loads nothing from other origins, and
// that no crawled text has become markup. With -screenshots, it also saves a picture of each theme.
func (b *browser) checkAppearance(name string) {
	b.Helper()
	var backgrounds []string
	for _, scheme := range []string{"dark", "light"} {
		_, err := chromedp.Call(b.tab, emulation.SetEmulatedMedia,
			emulation.SetEmulatedMediaParams{Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}}})
		b.must(err)
		backgrounds = append(backgrounds, b.eval("getComputedStyle(document.body).backgroundColor"))
		if *screenshots != "" {
			picture, err := chromedp.Run(b.tab, chromedp.FullScreenshot(100))
			b.must(err)
			b.must(os.WriteFile(filepath.Join(*screenshots, name+"-"+scheme+".png"), picture, 0o600))
		}
	}
	foreign := b.eval(`document.querySelectorAll("marquee").length + performance.getEntriesByType("resource").filter(r => !r.name.startsWith(origin)).length`)
	if foreign != "0" || backgrounds[0] == backgrounds[1] {
		b.Errorf("%s: %s things from elsewhere, and the backgrounds %q", name, foreign, backgrounds)
	}
}
