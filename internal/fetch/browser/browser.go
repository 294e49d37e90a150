// Package browser renders pages in Chromium. The browser has no network access: each request that a page makes is
// intercepted and sent through the engine.
package browser

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/extract"
	"github.com/dogged-crawler/dogged/internal/fetch"
	"github.com/dogged-crawler/dogged/internal/weburl"
)

// Config configures a [Pool].
type Config struct {
	Program string // as [Find] returned it
	Tabs    int
	// Pages has the labels to render, with [crawl.LoginLabel] for a login by steps.
	Pages map[string]*Page
	// Expand replaces the references in a step's text.
	Expand       func(text string, r *crawl.Request) (string, error)
	LocalStorage map[string]string
	// LoginField, if set, matches on a page that shows the login's form.
	LoginField *extract.Selector
	// OnScreenshot, if set, is given a PNG of each page as it was read, or as it failed.
	OnScreenshot func([]byte)
	UserAgent    string
	MaxBody      int
	Log          *slog.Logger
}

// Pool renders pages. It starts a browser on first use, and replaces the browser if it crashes or hangs.
type Pool struct {
	config         Config
	scripts        *lru.Cache[string, *crawl.Response]
	knownSelectors sync.Map // whether the browser knows each CSS selector to wait for

	mu      sync.Mutex
	process *process
	idle    []*tab
}

const (
	// A site's pages share their scripts, so scripts are cached.
	maxCachedScripts, maxCachedScriptSize = 128, 8 << 20
	// A tab is closed after maxPagesPerTab pages, which bounds the memory that pages can leak.
	maxPagesPerTab = 200
)

// New returns a pool, which must be closed.
func New(config Config) *Pool {
	scripts, _ := lru.New[string, *crawl.Response](maxCachedScripts) // only a size below 1 is an error
	return &Pool{config: config, scripts: scripts}
}

// Renders reports whether the pages with a label are rendered.
func (p *Pool) Renders(label string) bool { return p.config.Pages[label] != nil }

// Tabs returns how many pages can be rendered at once.
func (p *Pool) Tabs() int { return p.config.Tabs }

// Close kills the browser.
func (p *Pool) Close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.killProcess(p.process)
}

// killProcess kills old, unless it has already been replaced. The caller holds p.mu.
func (p *Pool) killProcess(old *process) {
	if old != nil && old == p.process {
		old.kill()
		p.process, p.idle = nil, nil
	}
}

// Render runs a page's scripts and returns the resulting HTML.
func (p *Pool) Render(ctx context.Context, page *crawl.Response, network fetch.PageNetwork) (*crawl.Response, error) {
	t, err := p.acquireTab()
	if err != nil {
		return nil, err
	}
	v := &visit{tab: t, pool: p, page: page, network: network, spec: p.config.Pages[page.Request.Label]}
	rendered, err := v.run(ctx)
	t.pages++
	if t.pages < maxPagesPerTab && !t.retired.Load() && t.reset(weburl.URL(page.URL).Origin()) == nil {
		p.mu.Lock()
		defer p.mu.Unlock()
		if t.process == p.process {
			p.idle = append(p.idle, t)
		}
		return rendered, err
	}
	if t.process.responds() {
		t.close()
	} else {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.dropBrokenProcess(t.process)
		if failure, ok := errors.AsType[*fetch.Error](err); ok && failure.Fatal == nil {
			err = crashError("the browser crashed or hung")
		}
	}
	return rendered, err
}

func crashError(reason string) error {
	return &fetch.Error{Category: crawl.Crash, Reason: reason, Temporary: true}
}

func (p *Pool) dropBrokenProcess(old *process) {
	if old == p.process {
		p.config.Log.Warn("the browser has crashed or hangs, and is replaced")
		p.killProcess(old)
	}
}

func (p *Pool) acquireTab() (t *tab, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for range 2 {
		if p.process != nil && p.process.ctx.Err() != nil {
			p.dropBrokenProcess(p.process)
		}
		if last := len(p.idle) - 1; last >= 0 {
			t, p.idle = p.idle[last], p.idle[:last]
			return t, nil
		}
		if p.process == nil {
			if p.process, err = launch(p.config); err != nil {
				return nil, fmt.Errorf("%s did not start; mend that, or name another with --chromium: %w", p.config.Program, err)
			}
		}
		if t, err = p.process.newTab(); err == nil {
			return t, nil
		}
		p.dropBrokenProcess(p.process)
	}
	return nil, fmt.Errorf("open a tab in %s: %w", p.config.Program, err)
}
