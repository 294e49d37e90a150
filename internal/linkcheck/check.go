// Package linkcheck checks the links in files and on sites.
//
// It reads the sources, which are files and pages, and asks for each remote
// target once, by HEAD unless some link needs its anchors. All the asking is the engine's.
package linkcheck

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/fetch"
	"github.com/dogged-crawler/dogged/internal/linkcheck/markup"
	"github.com/dogged-crawler/dogged/internal/text/human"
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
	Done, Total int64
	Paused      []crawl.Pause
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
	if err := c.readFiles(ctx); err != nil {
		return nil, err
	}
	if err := c.askTheWeb(ctx); err != nil {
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

// inParallel gives up when ctx ends, even on a pipe that stays open or a document that is made to be slow.
func inParallel(ctx context.Context, sources []*source, do func(*source) error) error {
	done := make(chan error, 1)
	go func() {
		var workers errgroup.Group
		workers.SetLimit(runtime.GOMAXPROCS(0))
		for _, s := range sources {
			workers.Go(func() error { return do(s) })
		}
		done <- workers.Wait()
	}()
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
		return fmt.Errorf("the files were still being read: %w", context.Cause(ctx))
	}
}

func (c *checker) readFiles(ctx context.Context) error {
	for read := 0; read < len(c.sources); {
		sources := c.sources[read:]
		read = len(c.sources)
		err := inParallel(ctx, sources, func(s *source) error {
			err := c.readSource(s)
			if err == nil {
				c.placeLinks(s)
			}
			return err
		})
		if err != nil {
			return err
		}
		for _, s := range sources {
			c.addListedFiles(s)
		}
	}
	return nil
}

func (c *checker) placeLinks(s *source) {
	r := c.resolverOf(s)
	s.places = make([]place, len(s.Links))
	for i, link := range s.Links {
		s.places[i] = r.place(link)
	}
}

// addListedFiles makes sources of the pages of a sitemap that --base-url turns into files.
func (c *checker) addListedFiles(sitemap *source) {
	for _, ref := range slices.Concat(sitemap.lists, sitemap.pages) {
		path := c.resolverOf(sitemap).locate(ref).path
		candidates := []string{path}
		for _, index := range slices.Concat(c.indexFiles, siteIndexes) {
			candidates = append(candidates, filepath.Join(path, index))
		}
		for _, extension := range c.fallbackExtensions {
			candidates = append(candidates, path+"."+strings.TrimPrefix(extension, "."))
		}
		i := slices.IndexFunc(candidates, func(name string) bool { return path != "" && c.files.at(name).isFile() })
		if i >= 0 && (markup.ByName(candidates[i]) != "" || slices.Contains(sitemap.lists, ref)) {
			c.addFile(c.shown(candidates[i]), sitemap.folder)
		}
	}
}

func (c *checker) readSource(s *source) (err error) {
	if s.path == "" {
		s.document, err = c.files.scan(c.hooks.Stdin, 0, c.stdinFormat, markup.Markdown)
	} else {
		s.document, err = c.files.at(s.path).read()
	}
	if err != nil {
		return fmt.Errorf("%s cannot be checked: %w; mend that, or leave it out with --exclude-path", s.name, err)
	}
	return nil
}

// askTheWeb reads the pages that were named, that a sitemap lists or that recursion finds, and asks for every remote target.
func (c *checker) askTheWeb(ctx context.Context) error {
	if err := c.startReading(ctx); err != nil {
		return err
	}
	c.web.eager = c.placeLinks
	files := len(c.sources)
	// If pages are left after their head start, the first round reads them, and a second sees to their links.
	rounds := 1
	if c.web.pagesLeft {
		rounds++
	}
	for range rounds {
		if err := c.takePages(); err != nil {
			return err
		}
		if err := c.web.askForTargets(ctx, c.sources); err != nil {
			return err
		}
	}
	if err := c.takePages(); err != nil {
		return err
	}
	slices.SortFunc(c.sources[files:], func(a, b *source) int { return cmp.Compare(a.name, b.name) })
	if c.web.unread > 0 {
		c.hooks.Notice(fmt.Sprintf("robots.txt kept %s from being read; see --ignore-robots.",
			human.Plural(c.web.unread, "page")))
	}
	return nil
}

func (c *checker) takePages() error {
	pages, err := c.web.newPages()
	c.sources = append(c.sources, pages...)
	return cmp.Or(err, inParallel(context.Background(), pages, func(s *source) error { c.placeLinks(s); return nil }))
}

func (c *checker) startReading(ctx context.Context) error {
	var listed, lists []weburl.URL
	for _, s := range c.sources {
		if len(s.pages)+len(s.lists) > 0 && !c.offline {
			r := c.resolverOf(s)
			listed = append(listed, r.urlsOf(s.pages)...)
			lists = append(lists, r.urlsOf(s.lists)...)
		}
	}
	if len(c.urls)+len(listed)+len(lists) == 0 {
		if c.recursive {
			c.hooks.Notice("--recursive is for URLs; a folder is always read whole.")
		}
		return nil
	}
	return c.web.startReading(ctx, lists, listed)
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
	report := &Report{failOn: c.failOn, Sources: len(c.sources), Asked: c.web.asked, Recalled: len(c.web.recalled)}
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
