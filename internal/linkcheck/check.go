// Package linkcheck checks the links in files and on sites.
//
// It first reads the sources: files, and then pages, through the engine. With
// every link known, it asks for each remote target once, through the engine
// again, by HEAD unless some link needs its anchors.
package linkcheck

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/fetch"
	"github.com/dogged-crawler/dogged/internal/markup"
	"github.com/dogged-crawler/dogged/internal/weburl"
)

// Hooks connect a check to its surroundings. Only Network is optional.
type Hooks struct {
	Stdin io.Reader
	// Notice is told what the user should know, and is no part of the report.
	Notice func(text string)
	// Progress is called a few times a second while hosts are asked.
	Progress func(Progress)
	// Network replaces the system's, in tests.
	Network fetch.Network
}

// Progress is how far the asking has come.
type Progress struct {
	ReadingPages bool
	Done, Total  int64
	Paused       []crawl.Pause
}

type checker struct {
	*inputs
	hooks Hooks
	files files
	web   *web
}

// Run makes a check. When ctx ends, it reports what is known.
func Run(ctx context.Context, o *Options, hooks Hooks) (_ *Report, err error) {
	began := time.Now()
	if o.maxTime > 0 {
		var cancel func()
		ctx, cancel = context.WithTimeoutCause(ctx, o.maxTime, errors.New("--max-time ran out"))
		defer cancel()
	}
	c := &checker{hooks: hooks, files: files{byPath: map[string]*file{}}}
	if err := c.prepare(o); err != nil {
		return nil, err
	}
	defer func() { err = cmp.Or(err, c.web.close()) }()
	if err := c.eachSource(c.readSource); err != nil {
		return nil, err
	}
	if err := c.readPages(ctx); err != nil {
		return nil, err
	}
	_ = c.eachSource(func(s *source) error {
		r := c.resolverOf(s)
		s.places = make([]place, len(s.Links))
		for i, link := range s.Links {
			s.places[i] = r.place(link)
		}
		return nil
	})
	if err := c.web.askForTargets(ctx, c.sources); err != nil {
		return nil, err
	}
	report := c.report()
	report.Took = time.Since(began)
	return report, nil
}

func (c *checker) prepare(given *Options) (err error) {
	o := *given
	if c.inputs, err = findInputs(&o); err != nil {
		return err
	}
	if o.rootDir != "" {
		if info, err := os.Stat(o.rootDir); err != nil || !info.IsDir() {
			return fmt.Errorf("--root-dir %s is not a folder", o.rootDir)
		}
		o.rootDir = c.abs(o.rootDir)
	}
	if c.web, err = newWeb(c.inputs, c.hooks); err == nil {
		c.files.maxSize = c.web.maxBody
	}
	return err
}

func (c *checker) eachSource(do func(*source) error) error {
	var workers errgroup.Group
	workers.SetLimit(runtime.GOMAXPROCS(0))
	for _, s := range c.sources {
		workers.Go(func() error { return do(s) })
	}
	return workers.Wait()
}

func (c *checker) readSource(s *source) (err error) {
	if s.path == "" {
		s.document, err = c.files.scan(c.hooks.Stdin, 0, c.stdinFormat, markup.Markdown)
	} else {
		s.document, err = c.files.at(s.path).read()
	}
	if err != nil {
		return fmt.Errorf("%s cannot be checked: %w; mend that, or leave it out with --exclude", s.name, err)
	}
	return nil
}

// readPages adds the pages that were named, that a sitemap lists, and that recursion finds, to the sources.
func (c *checker) readPages(ctx context.Context) error {
	var listed, lists []weburl.URL
	for _, s := range c.sources {
		if len(s.pages)+len(s.lists) > 0 && !c.offline {
			r := c.resolverOf(s)
			listed, lists = append(listed, r.urlsOf(s.pages)...), append(lists, r.urlsOf(s.lists)...)
		}
	}
	if len(c.urls)+len(listed)+len(lists) == 0 {
		if c.recursive {
			c.hooks.Notice("--recursive is for URLs; a folder is always read whole.")
		}
		return nil
	}
	pages, err := c.web.readPages(ctx, lists, listed)
	c.sources = append(c.sources, pages...)
	return err
}

func (r *resolver) urlsOf(refs []string) (urls []weburl.URL) {
	for _, ref := range refs {
		if p := r.place(markup.Link{Ref: ref}); p.url != "" {
			urls = append(urls, p.url)
		}
	}
	return urls
}

func (c *checker) report() *Report {
	report := &Report{failOn: c.failOn, Sources: len(c.sources), Asked: c.web.asked, Recalled: c.web.recalled}
	places := 0
	for _, s := range c.sources {
		places += len(s.places)
	}
	report.Results = make([]Result, 0, places)
	for _, u := range c.urls { // a page that could not be read would else pass for one with no bad links
		if v := c.web.judgeInput(u); v.Status != "" {
			report.Results = append(report.Results, Result{Source: string(u), URL: string(u), Target: string(u), Verdict: v})
		}
	}
	for _, s := range c.sources {
		for _, p := range s.places {
			if p.url != "" {
				p.Verdict = c.web.judge(p)
			}
			report.Results = append(report.Results, p.Result)
		}
	}
	return report
}
