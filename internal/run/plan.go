package run

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/feed"
	"github.com/dogged-crawler/dogged/internal/fetch/browser"
	"github.com/dogged-crawler/dogged/internal/fetch/login"
	"github.com/dogged-crawler/dogged/internal/options"
	"github.com/dogged-crawler/dogged/internal/spider"
	"github.com/dogged-crawler/dogged/internal/spider/seed"
	"github.com/dogged-crawler/dogged/internal/sys/s3"
	"github.com/dogged-crawler/dogged/internal/weburl"
)

// plan is a spider's options, seeds and outputs, parsed and checked. It is built before the store is opened, so that a
// usage error leaves nothing behind.
type plan struct {
	options.Options
	args         map[string]string // the spider's arguments, with defaults filled in
	seeds        []*crawl.Request  // the seeds that are single requests
	lists        []*seed.List      // the seed files and ranges, which are read later
	startURLs    []weburl.URL      // the seed URLs that are known before the lists are loaded; they give the default scope
	login        *login.Form       // nil if the spider does not log in
	render       map[string]*browser.Page
	loginPage    *browser.Page     // nil unless the login is done by steps
	cookies      []string          // preset, as Set-Cookie lines
	localStorage map[string]string // preset in the browser
	chromium     string            // the browser's path; empty if the spider renders no pages
	scope        *weburl.Scope
	access       *Access
	feeds        []feed.Spec
	s3           *s3.Client // nil unless something goes to a bucket

	// ignoredParams has the key rule for new crawls until the crawl has been opened, and from then on the crawl's own.
	ignoredParams *weburl.IgnoredParams
}

func newPlan(s *spider.Spider, given options.Options) (*plan, error) {
	s, args, err := s.Bind(given)
	if err != nil {
		return nil, err
	}
	p := &plan{args: args, Options: s.Options, render: s.Render}
	p.ignoredParams = &weburl.IgnoredParams{Globs: s.IgnoreParams, KeyRule: weburl.KeyRule}
	if err := p.Check(); err != nil {
		return nil, err
	}
	starts, err := p.openSeeds(s)
	if err != nil {
		return nil, err
	}
	p.Name = cmp.Or(p.Name, s.CrawlName(p.seeds))
	scope, scopeErr := s.ParseScope()
	err = cmp.Or(crawl.CheckName(s.Name), crawl.CheckName(p.Name), crawl.CheckWindow(p.Window), s.Expect.Check(), scopeErr)
	if err != nil {
		return nil, err
	}
	scope.SameHostLinks = len(p.lists) > 0
	p.scope = scope.With(p.startURLs...)
	if p.access, err = newAccess(p.Options, args, defaultCrawlLimits, starts); err != nil {
		return nil, err
	}
	return p, p.parseOutputs(s)
}

// prepareForWeb fills in the login form and finds the browser. A replay, or a try on a saved page, needs neither.
func (p *plan) prepareForWeb(s *spider.Spider) (err error) {
	if s.Login != nil {
		p.login, err = s.Login.Fill(p.args)
	}
	if err == nil && p.login != nil && p.login.InBrowser {
		p.loginPage, err = s.Login.InBrowser(p.args)
	}
	if err == nil {
		p.cookies, p.localStorage, err = s.Presets(p.args)
	}
	if err == nil && (len(s.Render) > 0 || p.loginPage != nil) {
		p.chromium, err = browser.Find(p.Chromium)
	}
	return err
}

// parseOutputs checks the destinations of feeds and downloads, and creates an S3 client if any of them needs one.
func (p *plan) parseOutputs(s *spider.Spider) (err error) {
	needsS3 := strings.HasPrefix(p.Files, s3.Scheme)
	if needsS3 {
		_, _, err = s3.Split(p.Files)
	} else if strings.Contains(p.Files, "://") {
		err = errors.New("downloads go to a folder or to s3://BUCKET/PREFIX")
	}
	if err != nil {
		return fmt.Errorf("option files: %w", err)
	}
	for i, text := range p.Output {
		spec, err := feed.Parse(text)
		if err = cmp.Or(err, spec.Check(s.Types)); err != nil {
			return err
		}
		if !slices.Contains(p.Output[:i], text) {
			p.feeds = append(p.feeds, spec)
			needsS3 = needsS3 || spec.NeedsS3()
		}
	}
	if p.feeds = append(p.feeds, s.Sinks...); needsS3 {
		p.s3, err = s3.NewClient(s3.Config{Endpoint: p.S3Endpoint, CABundle: p.CABundle})
	}
	return err
}
