package dogged

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/http"
	"slices"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/extract"
	"github.com/dogged-crawler/dogged/internal/fetch/browser"
	"github.com/dogged-crawler/dogged/internal/options"
	"github.com/dogged-crawler/dogged/internal/spider"
	"github.com/dogged-crawler/dogged/internal/spider/bridge"
	"github.com/dogged-crawler/dogged/internal/text/suggest"
)

// Spider says what to fetch, and how to turn the pages into items.
type Spider struct {
	// Name is the spider's name, and the default name of its crawl.
	Name string
	// Version is recorded with each item. The default is "1".
	Version string
	// Args are the spider's arguments, with their default values. Start and Scope refer to an argument as ${name}, and a
	// handler reads it with [Page.Arg].
	Args map[string]string
	// Start are the first URLs. They go to the handler named "start".
	Start []string
	// Seeds are further sources of start requests: sitemaps, files, ranges, and requests that need more than a URL.
	Seeds []Seed
	// Login, if set, makes the run log in before it fetches anything else, and again when the session expires.
	Login *Login
	// Render lists the labels whose pages are loaded in Chromium, each with a selector to wait for. With an empty
	// selector, the page is ready when it has stopped making requests.
	Render map[string]string
	// Steps has, by label, what to do on a page before waiting for its selector in Render. Such a page is always rendered.
	Steps map[string][]Step
	// KeepJSON keeps the JSON that rendered pages fetch, for [Page.Fetched].
	KeepJSON bool
	// Cookies are sent to the hosts in scope until those set their own. Rendered pages find LocalStorage in their local storage.
	// A value may refer to the spider's arguments, and to a secret as ${env:NAME}.
	Cookies, LocalStorage map[string]string
	// Accept has, by label, the statuses other than 2xx whose pages go to the handler.
	Accept map[string][]int
	// Failed has, by label, a handler for a request that has failed for good. What it collects is committed with the failure.
	Failed Handlers
	Scope  Scope
	// IgnoreParams are globs, such as "utm_*", for URL parameters to ignore when deciding whether two URLs are the same
	// page. The parameters are still sent.
	IgnoreParams []string
	Handlers     Handlers
	// Pipeline steps see each item, in order, before it is committed. A step may
	// change the item, or return [ErrDrop] to leave it out. Any other error fails the page.
	Pipeline []func(ctx context.Context, item *Item) error
	// Middleware wraps the sending of every request, including those for robots.txt. The first entry is the outermost.
	// Middleware must pass on the request's context.
	Middleware []func(next http.RoundTripper) http.RoundTripper
	// Sinks are destinations of your own for the items, by names that the status command shows.
	Sinks map[string]Sink
	// Progress is called every second of a [Run], and at its end.
	Progress func(Result)
	// Expect says when a finished crawl is good enough.
	Expect Expectations
	// Options are the spider's defaults. Flags, or the options given to [Run], override them.
	Options Options

	file *spider.Spider // set by [LoadSpider]
}

// Scope says which links are followed. In a glob, * stands for any characters.
type Scope struct {
	// Hosts are globs for host names. A glob with no port matches any port. The default is the hosts of the start URLs,
	// and the hosts that those URLs redirect to.
	Hosts []string
	// Paths are prefixes, of which a URL's path must have one. The default is every path.
	Paths []string
	// Exclude are globs for URLs to skip. A glob that starts with a slash is matched against the path and query, and any
	// other glob against the whole URL.
	Exclude []string
}

// Handler is called for each page with a 2xx status, or one in [Spider.Accept]. Many handlers run at once.
// If one returns an error or panics, everything that it collected is discarded, and the request fails as "parse".
type Handler func(ctx context.Context, p *Page) error

// Handlers are a spider's handlers by label.
type Handlers map[string]Handler

// Item is an emitted item on its way through the pipeline.
type Item struct {
	Type string
	Key  string
	// Value is what the handler gave to [Page.Emit].
	Value any
}

// A handler decides what happens to its request by returning an error that wraps one of these.
var (
	// ErrRetry uses up an attempt, and has the page fetched again after a wait.
	ErrRetry = errRetry
	// ErrDrop ends the request as dropped instead of failed, with the error's text as the reason. Returned from a pipeline
	// step, it leaves out only that item.
	ErrDrop = errDrop
	// ErrLoggedOut reports that the page shows an expired session. The run repeats its [Login], and fetches the page again.
	ErrLoggedOut = errLoggedOut
)

// These keep the name of an internal package out of the documentation.
var errRetry, errDrop, errLoggedOut = crawl.ErrRetry, crawl.ErrDrop, crawl.ErrLoggedOut

func init() {
	bridge.Compile = func(s any) (*spider.Spider, error) { return s.(*Spider).compile() }
}

func (s *Spider) compile() (*spider.Spider, error) {
	compiled := &spider.Spider{
		Name: s.Name, Version: cmp.Or(s.Version, "1"), Args: s.Args, Scope: spider.Scope(s.Scope),
		IgnoreParams: s.IgnoreParams, Middleware: s.Middleware, Options: s.Options.internal(),
		Cookies: s.Cookies, LocalStorage: s.LocalStorage, Accepts: s.Accept,
		Handler: func(env spider.Env) crawl.Handler {
			return func(ctx context.Context, response *crawl.Response) (crawl.Yield, error) {
				return newPage(ctx, s, env, response).handle(response.File)
			}
		},
	}
	err := cmp.Or(s.compileSeeds(compiled), s.compileRender(compiled), s.compileFailures(compiled),
		s.compileSinks(compiled), s.Login.compile(compiled))
	if err != nil {
		return nil, crawl.Usagef("spider %q: %w", s.Name, err)
	}
	// Functions cannot be compared, so a change to a handler's code is noticed only if Version changes.
	compiled.Labels, compiled.Expect = slices.Sorted(maps.Keys(s.Handlers)), s.Expect.internal()
	compiled.Definition = fmt.Sprint(compiled.Labels, s.Scope, s.IgnoreParams)
	if s.file != nil {
		s.addFile(compiled)
	}
	return compiled, nil
}

func (s *Spider) compileRender(compiled *spider.Spider) error {
	compiled.Render = map[string]*browser.Page{}
	for _, label := range slices.AppendSeq(slices.Collect(maps.Keys(s.Render)), maps.Keys(s.Steps)) {
		waitFor, err := optionalSelector(s.Render[label])
		steps, stepsErr := compileSteps(s.Steps[label])
		if err = cmp.Or(err, stepsErr, s.checkLabel(label), spider.CheckWaitFor(waitFor)); err != nil {
			return fmt.Errorf("render: %w", err)
		}
		compiled.Render[label] = &browser.Page{WaitFor: waitFor, Steps: steps, KeepsJSON: s.KeepJSON}
	}
	return nil
}

func (s *Spider) compileFailures(compiled *spider.Spider) (err error) {
	compiled.HandlesFailure = map[string]bool{}
	for label, handler := range s.Failed {
		compiled.HandlesFailure[label], err = handler != nil, cmp.Or(err, s.checkLabel(label))
	}
	for label, statuses := range s.Accept {
		for _, status := range statuses {
			err = cmp.Or(err, s.checkLabel(label), spider.CheckAccepted(status))
		}
	}
	return err
}

// tryEnv returns the environment in which [Try] runs a handler.
func (s *Spider) tryEnv(args map[string]string) spider.Env {
	return spider.NewEnv(s.Options.internal().WithDefaults(), options.MergeMaps(args, s.Args))
}

func optionalSelector(source string) (*extract.Selector, error) {
	if source == "" {
		return nil, nil
	}
	return extract.Compile(source)
}

func (s *Spider) checkLabel(label string) error {
	if s.Handlers[label] == nil && (s.file == nil || !slices.Contains(s.file.Labels, label)) {
		return fmt.Errorf("no handler is named %q; %s", label, suggest.Hint(label, slices.Collect(maps.Keys(s.Handlers))))
	}
	return nil
}
