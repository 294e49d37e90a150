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
	"github.com/dogged-crawler/dogged/internal/spider/seed"
	"github.com/dogged-crawler/dogged/internal/sys/s3"
	"github.com/dogged-crawler/dogged/internal/weburl"
)

// plan is a run with every mistake ruled out that can be, before anything is stored.
type plan struct {
	Options
	args     map[string]string
	seeds    []*crawl.Request
	lists    []*seed.List
	sites    []weburl.URL // of the seeds that can be known now
	login    *login.Form
	chromium string
	scope    *weburl.Scope
	access   *Access
	feeds    []feed.Spec
	s3       *s3.Client // nil unless something goes to a bucket
}

func newPlan(s *Spider, given Options) (*plan, error) {
	given.Args = merge(s.Options.Args, given.Args)
	args, err := s.arguments(given.Args)
	if err != nil {
		return nil, err
	}
	s, err = s.expand(given, args)
	if err != nil {
		return nil, err
	}
	p := &plan{args: args, Options: s.Options.Merge(defaults())}
	if err := p.check(); err != nil {
		return nil, err
	}
	starts, err := p.readSeeds(s)
	if err != nil {
		return nil, err
	}
	p.Name = cmp.Or(p.Name, s.crawlName(p.Args, p.seeds))
	if err := cmp.Or(CheckName(s.Name), CheckName(p.Name), CheckWindow(p.Window), s.Expect.check(), p.readScope(s)); err != nil {
		return nil, err
	}
	if p.access, err = newAccess(p.Options, args, crawlerPace, starts); err != nil {
		return nil, err
	}
	return p, p.readOutputs(s)
}

// prepareForWeb finds what only a run that fetches needs.
func (p *plan) prepareForWeb(s *Spider) (err error) {
	if p.login, err = s.Login.form(p.args); err == nil && len(s.Render) > 0 {
		p.chromium, err = browser.Find(p.Chromium)
	}
	return err
}

func (p *plan) readOutputs(s *Spider) (err error) {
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

func (p *plan) readScope(s *Spider) error {
	scope := weburl.Scope{Paths: s.Scope.Paths, Exclude: s.Scope.Exclude, Folders: s.bare, OwnSites: len(p.lists) > 0}
	for _, text := range s.Scope.Hosts {
		glob, err := weburl.ParseHostGlob(text)
		if err != nil {
			return fmt.Errorf("scope host %q: %w", text, err)
		}
		scope.Hosts = append(scope.Hosts, glob)
	}
	for _, path := range scope.Paths {
		if err := weburl.CheckPrefix(path); err != nil {
			return err
		}
	}
	for _, glob := range scope.Exclude {
		if err := weburl.CheckURLGlob(glob); err != nil {
			return err
		}
	}
	p.scope = scope.With(p.sites...)
	return nil
}
