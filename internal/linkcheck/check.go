// Package linkcheck checks the links in files and on sites.
//
// A source is a file or page whose links are checked, and a target is what a link points to. The checker reads the sources and
// requests each remote target once: with HEAD, or with GET if a link needs the target's anchors. All requests go through the
// crawl engine.
package linkcheck

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/fetch"
	"github.com/dogged-crawler/dogged/internal/linkcheck/generator"
	"github.com/dogged-crawler/dogged/internal/linkcheck/markup"
	"github.com/dogged-crawler/dogged/internal/options"
	"github.com/dogged-crawler/dogged/internal/text/human"
	"github.com/dogged-crawler/dogged/internal/weburl"
)

// Hooks connect a check to its surroundings. Only Network is optional.
type Hooks struct {
	Stdin io.Reader
	// Notify receives messages for the user that are not part of the report.
	Notify func(text string)
	// Progress is called a few times a second while requests are being made.
	Progress func(Progress)
	// Network replaces the real network in tests.
	Network fetch.Network
}

// Progress counts a check's requests, and lists the hosts that are paused.
type Progress struct {
	Done, Total int64
	Paused      []crawl.Pause
}

type checker struct {
	options  *Options
	inputs   *inputs
	hooks    Hooks
	files    fileCache
	remote   *remoteChecker
	baseline baseline // nil if there is none
}

// Run checks the links in the inputs. If ctx ends while requests are being made, Run reports the results so far.
func Run(ctx context.Context, o *Options, hooks Hooks) (_ *Report, err error) {
	began := time.Now()
	if o.maxTime > 0 {
		var cancel func()
		ctx, cancel = context.WithTimeoutCause(ctx, o.maxTime, errors.New("--max-time ran out"))
		defer cancel()
	}
	sites := &generator.Finder{Choice: o.generator}
	c := &checker{hooks: hooks, files: fileCache{ctx: ctx, sites: sites, byPath: map[string]*file{}}}
	if err := c.prepare(o); err != nil {
		return nil, err
	}
	defer func() { err = cmp.Or(err, c.remote.close()) }()
	if err := c.readFiles(ctx); err != nil {
		return nil, err
	}
	if err := c.checkRemote(ctx); err != nil {
		return nil, err
	}
	report, err := c.report(c.occurrences())
	if err != nil {
		return nil, err
	}
	report.Took = time.Since(began)
	return report, nil
}

func (c *checker) prepare(given *Options) (err error) {
	o := *given
	c.options = &o
	for _, note := range o.notes {
		c.hooks.Notify(note)
	}
	if o.DryRun && (!o.fix || o.updateBaseline) {
		return errors.New("--dry-run shows what --fix would do; pass both, and not --update-baseline")
	}
	if c.baseline, err = readBaseline(&o); err != nil {
		return err
	}
	if c.inputs, err = findInputs(c.options); err != nil {
		return err
	}
	if o.rootDir != "" {
		if !isFolder(o.rootDir) {
			return fmt.Errorf("--root-dir %s is not a folder", o.rootDir)
		}
		o.rootDir = c.inputs.abs(o.rootDir)
	}
	c.findSites()
	o.Web = o.Web.Merge(options.Options{Retries: 2, Patience: 5 * time.Minute})
	if c.remote, err = newRemoteChecker(c.inputs, c.hooks); err == nil {
		c.files.maxSize = c.remote.maxBody
	}
	return err
}

// inParallel calls do for each source concurrently. When ctx ends it returns without waiting, because a call may be stuck on a
// pipe that stays open, or on a document crafted to be slow to parse.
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
	for read := 0; read < len(c.inputs.sources); {
		sources := c.inputs.sources[read:]
		read = len(c.inputs.sources)
		err := inParallel(ctx, sources, func(s *source) error {
			err := c.readSource(s)
			if err == nil {
				c.resolveLinks(s)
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
	c.dropPartials()
	return nil
}

func (c *checker) resolveLinks(s *source) {
	r := c.newResolver(s)
	if s.page != nil {
		for _, link := range s.page.Links {
			s.occurrences = append(s.occurrences, r.resolvePageLink(link))
		}
		return
	}
	s.occurrences = make([]occurrence, len(s.Links))
	for i, link := range s.Links {
		s.occurrences[i] = r.resolveLink(link)
	}
}

// addListedFiles adds a local sitemap's entries as sources, if --base-url maps them to local files.
func (c *checker) addListedFiles(sitemap *source) {
	for _, ref := range slices.Concat(sitemap.sitemaps, sitemap.pages) {
		path := c.newResolver(sitemap).resolveRef(ref).path
		candidates := []string{path}
		for _, index := range slices.Concat(c.options.indexFiles, siteIndexes) {
			candidates = append(candidates, filepath.Join(path, index))
		}
		for _, extension := range c.options.fallbackExtensions {
			candidates = append(candidates, path+"."+strings.TrimPrefix(extension, "."))
		}
		i := slices.IndexFunc(candidates, func(name string) bool { return path != "" && c.files.get(name).isFile() })
		if i >= 0 && (markup.ByName(candidates[i]) != "" || slices.Contains(sitemap.sitemaps, ref)) {
			c.inputs.addFile(c.displayPath(candidates[i]), sitemap.folder)
		}
	}
}

func (c *checker) readSource(s *source) (err error) {
	if s.path == "" {
		s.document, err = c.files.scan(c.hooks.Stdin, 0, c.options.stdinFormat, markup.Markdown)
	} else if s.page, err = c.files.get(s.path).page(); s.page != nil {
		s.document = &document{Document: s.page.Document}
	} else if err == nil {
		s.document, err = c.files.get(s.path).read()
	}
	if err != nil {
		return fmt.Errorf("%s cannot be checked: %w; mend that, or leave it out with --exclude-path", s.name, err)
	}
	return nil
}

// checkRemote reads the pages that the user named, that a sitemap lists or that recursion finds. It also requests every remote
// target.
func (c *checker) checkRemote(ctx context.Context) error {
	if err := c.startReading(ctx); err != nil {
		return err
	}
	c.remote.resolveLinks = c.resolveLinks
	files := len(c.inputs.sources)
	// If some pages are still unread after headStart, the first round reads them and a second round checks their links.
	rounds := 1
	if c.remote.pagesLeft {
		rounds++
	}
	for range rounds {
		if err := c.addFetchedPages(); err != nil {
			return err
		}
		if err := c.remote.fetchTargets(ctx, c.inputs.sources); err != nil {
			return err
		}
	}
	if err := c.addFetchedPages(); err != nil {
		return err
	}
	slices.SortFunc(c.inputs.sources[files:], func(a, b *source) int { return cmp.Compare(a.name, b.name) })
	if n := c.remote.repeatingPages; n > 0 {
		c.hooks.Notify(fmt.Sprintf("Not read: %s whose URL keeps repeating itself, as /a/a/a/ does.", human.Plural(n, "page")))
	}
	if c.remote.disallowedPages > 0 {
		c.hooks.Notify(fmt.Sprintf("robots.txt kept %s from being read; see --ignore-robots.",
			human.Plural(c.remote.disallowedPages, "page")))
	}
	return nil
}

func (c *checker) addFetchedPages() error {
	pages, err := c.remote.newPages()
	c.inputs.sources = append(c.inputs.sources, pages...)
	return cmp.Or(err, inParallel(context.Background(), pages, func(s *source) error { c.resolveLinks(s); return nil }))
}

func (c *checker) startReading(ctx context.Context) error {
	var listed, sitemaps []weburl.URL
	for _, s := range c.inputs.sources {
		if len(s.pages)+len(s.sitemaps) > 0 && !c.options.offline {
			r := c.newResolver(s)
			listed = append(listed, r.urlsOf(s.pages)...)
			sitemaps = append(sitemaps, r.urlsOf(s.sitemaps)...)
		}
	}
	if len(c.inputs.urls)+len(listed)+len(sitemaps) == 0 {
		if c.options.recursive {
			c.hooks.Notify("--recursive is for URLs; a folder is always read whole.")
		}
		return nil
	}
	return c.remote.startReading(ctx, sitemaps, listed)
}

func (r *resolver) urlsOf(refs []string) (urls []weburl.URL) {
	for _, ref := range refs {
		if occ := r.resolveLink(markup.Link{Ref: ref}); occ.url != "" {
			urls = append(urls, occ.url)
		}
	}
	return urls
}

// occurrences returns every link with its verdict.
func (c *checker) occurrences() []occurrence {
	total, hasPages := 0, false
	for _, s := range c.inputs.sources {
		total, hasPages = total+len(s.occurrences), hasPages || s.page != nil
	}
	all := make([]occurrence, 0, total)
	for _, u := range c.inputs.urls { // report an input that could not be read, or it would look like a page with no bad links
		if v := c.remote.inputVerdict(u); v.Status != "" {
			all = append(all, occurrence{Result: Result{Source: string(u), URL: string(u), Target: string(u), Verdict: v}})
		}
	}
	for _, s := range c.inputs.sources {
		for _, occ := range s.occurrences {
			if occ.url != "" {
				occ.Verdict = c.remote.verdictFor(occ, cmp.Or(s.options, c.options))
			}
			all = append(all, occ)
		}
	}
	if hasPages {
		return groupByFile(all)
	}
	return all
}

// report also makes the changes to files that the options ask for.
func (c *checker) report(all []occurrence) (_ *Report, err error) {
	report := &Report{
		failOn: c.options.failOn, Sources: len(c.inputs.sources), Results: make([]Result, len(all)),
		Requested: c.remote.requested, Remembered: len(c.remote.remembered),
	}
	if c.options.fix {
		report.Diff, err = c.fixLinks(all)
	}
	if c.baseline != nil && err == nil {
		err = c.applyBaseline(all, report.Fails)
	}
	for i, occ := range all {
		report.Results[i] = occ.Result
	}
	return report, err
}
