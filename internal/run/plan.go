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

// plan is a run with every mistake ruled out that can be, before anything is stored.
type plan struct {
	options.Options
	args      map[string]string
	seeds     []*crawl.Request
	lists     []*seed.List
	startURLs []weburl.URL // of the seeds that can be known now
	login     *login.Form
	chromium  string
	scope     *weburl.Scope
	access    *Access
	feeds     []feed.Spec
	s3        *s3.Client // nil unless something goes to a bucket
}

func newPlan(s *spider.Spider, given options.Options) (*plan, error) {
	s, args, err := s.Bind(given)
	if err != nil {
		return nil, err
	}
	p := &plan{args: args, Options: s.Options}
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
	if p.access, err = newAccess(p.Options, args, defaultCrawlPolicy, starts); err != nil {
		return nil, err
	}
	return p, p.parseOutputs(s)
}

// prepareForWeb finds what only a run that fetches needs.
func (p *plan) prepareForWeb(s *spider.Spider) (err error) {
	if s.Login != nil {
		p.login, err = s.Login.Fill(p.args)
	}
	if err == nil && len(s.Render) > 0 {
		p.chromium, err = browser.Find(p.Chromium)
	}
	return err
}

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
	if needsS3 {
		p.s3, err = s3.New(p.S3Endpoint)
	}
	return err
}
