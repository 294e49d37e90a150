package run

import (
	"context"
	"maps"
	"slices"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/engine"
	"github.com/dogged-crawler/dogged/internal/engine/pacer"
	"github.com/dogged-crawler/dogged/internal/fetch"
	"github.com/dogged-crawler/dogged/internal/fetch/browser"
	"github.com/dogged-crawler/dogged/internal/spider"
	"github.com/dogged-crawler/dogged/internal/spider/seed"
	"github.com/dogged-crawler/dogged/internal/spider/template"
	"github.com/dogged-crawler/dogged/internal/text/secret"
)

// runEngine runs the engine on the queue, and loads the seed lists meanwhile.
func (r *runner) runEngine(ctx context.Context) error {
	defer r.files.Close()
	return r.loader.loadDuring(ctx, r.openCrawl, r.start, r.crawlQueue)
}

func (r *runner) crawlQueue(ctx context.Context, seeds <-chan *crawl.SeedBatch) error {
	middleware := fetch.Supervise(r.spider.Middleware, r.Log)
	if slices.ContainsFunc(r.spider.Seeds, func(s seed.Source) bool { return s.Sitemap != "" }) {
		middleware = append([]fetch.Middleware{seed.EmptyRobots}, middleware...)
	}
	client := r.access.NewClient(r.hooks.Network, middleware)
	defer client.Close()
	config := r.engineConfig(client)
	config.Seeds = seeds
	if r.hooks.Pacer != "" {
		var err error
		if config.Pacer, err = pacer.Dial(r.hooks.Pacer); err != nil {
			return err
		}
		defer config.Pacer.Close()
	}
	if r.login != nil {
		config.Login = r.login
	}
	if r.chromium != "" {
		pool := browser.New(r.browserConfig())
		defer pool.Close()
		config.Renderer = pool
	}
	return engine.Run(ctx, config)
}

func (r *runner) browserConfig() browser.Config {
	config := browser.Config{
		Program: r.chromium, Tabs: r.Tabs, UserAgent: r.UserAgent, MaxBody: r.MaxBody, Log: r.Log,
		LocalStorage: r.localStorage, OnScreenshot: r.hooks.OnScreenshot,
		Pages: map[string]*browser.Page{crawl.LoginLabel: r.loginPage},
		Expand: func(text string, request *crawl.Request) (string, error) {
			return template.Values{Args: r.args, Data: request.Data}.Text(text)
		},
	}
	maps.Copy(config.Pages, r.render)
	if r.login != nil {
		config.LoginField = r.login.FirstField
	}
	return config
}

func (r *runner) engineConfig(client *fetch.Client) engine.Config {
	// A request is handled alone once this many runs have died while they had it claimed.
	const isolateAfterCrashes = 3
	config := r.access.EngineConfig(client, r.location, r.openCrawl, r.start)
	env := spider.NewEnv(r.Options, r.args)
	env.State = r.openCrawl.State
	config.Handler = r.handler(r.spider, env)
	config.NeedsBody, config.Files, config.Cache = r.spider.NeedsBody, r.files, r.Cache
	config.Accepts, config.HandlesFailure = r.spider.Accepts, r.spider.HandlesFailure
	config.PresetCookies = r.cookies
	config.Scope, config.IgnoreParams = r.scope, r.ignoredParams
	config.Store = &growthWatcher{Crawl: r.openCrawl, warn: r.warnOfGrowth, warned: map[string]bool{}}
	config.TextOnly = r.spider.TextOnly && !r.Cache // the cache keeps whole bodies, since another spider may replay them
	config.KeepsNoBody = r.spider.KeepsNoBody && r.wrapHandler == nil
	if r.wrapHandler != nil {
		config.Handler = r.wrapHandler(config.Handler)
	}
	if r.MaxCrashes > 0 {
		config.IsolateAfter = isolateAfterCrashes
	}
	return config
}

// handler wraps the spider's handler. The wrapper itself deals with sitemaps, and with pages that show an expired session.
func (p *plan) handler(s *spider.Spider, env spider.Env) crawl.Handler {
	env.Render = s.Render
	spiderHandler := s.Handler(env)
	loggedOut := func(*crawl.Response) bool { return false }
	if p.login != nil {
		loggedOut = s.Login.Expired
		if loggedOut == nil {
			loggedOut = p.login.ShowsLoginForm
		}
	}
	return func(ctx context.Context, response *crawl.Response) (crawl.Yield, error) {
		switch isPage := response.File == nil && !response.Failed; {
		case isPage && loggedOut(response):
			return crawl.Yield{}, crawl.ErrLoggedOut
		case isPage && response.Request.Label == crawl.SitemapLabel:
			yield, err := seed.ReadSitemap(response, int64(p.MaxBody))
			for _, warning := range yield.Warnings {
				p.Log.Warn(warning, "sitemap", secret.MaskURL(response.URL))
			}
			return yield, err
		}
		return spiderHandler(ctx, response)
	}
}
