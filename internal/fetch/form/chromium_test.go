package form

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/extract"
	"github.com/dogged-crawler/dogged/internal/fetch"
	"github.com/dogged-crawler/dogged/internal/testkit/chromium"
)

// submission is what a server receives from a form. It is zero if nothing is sent.
type submission struct{ method, url, contentType, origin, referer, body string }

// recorder serves a page once, and records the request that follows. It has two origins.
type recorder struct {
	own, other  *httptest.Server
	pages       chan formCase
	submissions chan submission
}

func newRecorder(t *testing.T) *recorder {
	r := &recorder{pages: make(chan formCase, 1), submissions: make(chan submission, 16)}
	r.own, r.other = httptest.NewServer(r), httptest.NewServer(r) // both are listening when this returns
	t.Cleanup(r.own.Close)
	t.Cleanup(r.other.Close)
	return r
}

func (r *recorder) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	if request.URL.Path == "/favicon.ico" {
		return
	}
	select {
	case c := <-r.pages:
		w.Header().Set("Content-Type", "text/html; charset="+cmp.Or(c.charset, "utf-8"))
		w.Header().Set("Cache-Control", "no-store")
		fmt.Fprint(w, "<!doctype html>", strings.ReplaceAll(c.page, "OTHER", r.other.URL))
	default:
		body, _ := io.ReadAll(request.Body)
		s := submission{
			request.Method, "http://" + request.Host + request.RequestURI, request.Header.Get("Content-Type"),
			request.Header.Get("Origin"), request.Referer(), string(body),
		}
		if _, boundary, ok := strings.Cut(s.contentType, "boundary="); ok { // Chromium's is random
			s.contentType, s.body = strings.ReplaceAll(s.contentType, boundary, "B"), strings.ReplaceAll(s.body, boundary, "B")
		}
		r.submissions <- s
		w.WriteHeader(http.StatusNoContent)
	}
}

// offer makes a case's page the answer to the next request, and returns the URL to ask for.
func (r *recorder) offer(c formCase) string {
	r.pages <- c
	return r.own.URL + "/shop/page?from=here"
}

func (r *recorder) await(t *testing.T) submission {
	select {
	case s := <-r.submissions:
		return s
	case <-time.After(time.Minute):
		t.Fatal("the form did not arrive")
		return submission{}
	}
}

func openTab(t *testing.T) context.Context {
	return chromium.Tab(t, chromedp.Flag("lang", "en-US"), chromedp.Env("LANGUAGE=en_US"), chromedp.WindowSize(200, 200),
		// These let one renderer and one frame serve every page, which is quicker.
		chromedp.Flag("disable-back-forward-cache", true), chromedp.Flag("disable-features", "RenderDocument,site-per-process"))
}

// loadScript loads a page into a new frame, which takes Chromium far less time than loading it into the tab.
const loadScript = `new Promise(done => document.body.replaceChildren(
	Object.assign(document.createElement("iframe"), {id: "frame", onload: () => done(true), src: %q})))`

// prepareScript enters the text in the control named q, and gives that the focus. It also watches for the form being sent.
const prepareScript = `(() => {
	const document = window.frame.contentDocument;
	const q = (document.querySelector("#host")?.shadowRoot ?? document).querySelector("[name=q]");
	q.value = %q;
	q.focus();
	window.sent = false;
	q.getRootNode().addEventListener("submit", () => window.sent = true, true);
	for (const e of document.querySelectorAll("[data-choose]")) e.matches("option") ? e.selected = true : e.click();
	return true;
})()`

func (r *recorder) fromChromium(tab context.Context, t *testing.T, c formCase) submission {
	run := func(script string) bool {
		result, err := chromedp.Run(tab, chromedp.Evaluate[bool](script, chromedp.EvalAwaitPromise))
		if err != nil {
			t.Fatal(err)
		}
		return result
	}
	run(fmt.Sprintf(loadScript, r.offer(c)))
	run(fmt.Sprintf(prepareScript, cmp.Or(c.text, "tea")))
	switch {
	case c.byScript:
		run(`window.frame.contentDocument.forms[0].submit(), window.sent = true`)
	case strings.Contains(c.page, "id=press"):
		run(`window.frame.contentDocument.querySelector("#press").click(), true`)
	default:
		if err := chromedp.Do(tab, chromedp.KeyEvent("\r")); err != nil {
			t.Fatal(err)
		}
	}
	if !run("window.sent") {
		return submission{}
	}
	return r.await(t)
}

func (r *recorder) fromDogged(t *testing.T, c formCase) submission {
	client := fetch.New(fetch.Config{Timeout: time.Minute, MaxBody: 1 << 20, Conns: 1})
	defer client.Close()
	send := func(request *crawl.Request) *crawl.Response {
		result := client.Do(t.Context(), fetch.Call{Request: request, AnyStatus: true})
		if result.Err != nil {
			t.Fatal(result.Err)
		}
		return result.Response
	}
	document := extract.New(send(&crawl.Request{URL: r.offer(c), Method: http.MethodGet, Private: true}))
	forms := All(document)
	i := slices.IndexFunc(forms, func(f *Form) bool { return slices.Contains(f.Names(), "q") })
	if i < 0 {
		t.Fatal("no form has the control q")
	}
	form, button := forms[i], forms[i].DefaultButton()
	form.Set("q", cmp.Or(c.text, "tea"))
	for name, values := range c.set {
		form.Set(name, values...)
	}
	if pressed, ok := extract.MustCSS("#press").First(document.Root()); ok {
		button = form.Controls()[slices.IndexFunc(form.Controls(), func(c *Control) bool { return c.DOM() == pressed.DOM() })]
	} else if c.byScript {
		button = nil
	}
	request, err := form.Submit(button)
	if err != nil {
		t.Fatal(err)
	}
	send(request)
	return r.await(t)
}

func TestFormsArriveAsChromiumSendsThem(t *testing.T) {
	r, tab := newRecorder(t), openTab(t)
	if err := chromedp.Do(tab, chromedp.Navigate(r.offer(formCase{}))); err != nil {
		t.Fatal(err)
	}
	for _, c := range sameAsChromium {
		t.Run(c.name, func(t *testing.T) {
			if want, got := r.fromChromium(tab, t, c), r.fromDogged(t, c); got != want {
				t.Errorf("\nChromium: %q\n  dogged: %q", want, got)
			}
		})
	}
	for _, c := range deliberateDifferences {
		t.Run("deliberate/"+c.name, func(t *testing.T) {
			chromium, got := r.fromChromium(tab, t, c.formCase), r.fromDogged(t, c.formCase)
			if got.body != c.body {
				t.Errorf("dogged sent %q, and not %q", got.body, c.body)
			}
			if got == chromium {
				t.Error("Chromium now sends the same; move the case to the others, and take it out of the docs")
			}
			t.Logf("Chromium sent %q", chromium.body)
		})
	}
}
