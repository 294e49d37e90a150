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
	"github.com/dogged-crawler/dogged/internal/options"
	"github.com/dogged-crawler/dogged/internal/spider"
	"github.com/dogged-crawler/dogged/internal/spider/bridge"
	"github.com/dogged-crawler/dogged/internal/text/suggest"
)

// Spider says what to fetch and what to make of it.
type Spider struct {
	// Name is also the default name of its crawl.
	Name string
	// Version is recorded with each item. The default is "1".
	Version string
	// Args are the arguments that it takes, with their defaults. Start and Scope
	// refer to one as ${name}, and a handler through [Page.Arg].
	Args map[string]string
	// Start are the first URLs. They go to the handler named "start".
	Start []string
	// Seeds are further things to start from: sitemaps, files, ranges, and requests with more to say than a URL.
	Seeds []Seed
	// Login, if set, is gone through before anything else is fetched, and again when the session ends.
	Login *Login
	// Render names the handlers whose pages are loaded in Chromium, each with a selector
	// to wait for. With an empty one, the page is taken when it has stopped asking for things.
	Render map[string]string
	Scope  Scope
	// IgnoreParams are globs for query parameters, such as "utm_*", that do not
	// make a URL a different page. They are still sent.
	IgnoreParams []string
	Handlers     Handlers
	// Pipeline steps see each item, in order, before it is committed. A step may
	// change the item, or return [ErrDrop] to leave it out. Any other error fails the page.
	Pipeline []func(ctx context.Context, item *Item) error
	// Middleware wraps the sending of each request, robots.txt too. The first is
	// outermost. It must pass on the request's context.
	Middleware []func(next http.RoundTripper) http.RoundTripper
	// Expect says when a finished crawl is good enough.
	Expect Expectations
	// Options are the spider's defaults. Flags, or those given to [Run], go over them.
	Options Options
}

// Scope says which links are followed. In a glob, * stands for any characters.
type Scope struct {
	// Hosts are globs on the name, for any port unless they give one. The default
	// is the hosts of the start URLs, and of wherever those redirect to.
	Hosts []string
	// Paths are prefixes. The default is every path.
	Paths []string
	// Exclude are globs on the whole URL or, starting with a slash, on the path and query.
	Exclude []string
}

// Handler is given each page that answers 2xx. Many run at once. If it returns an
// error or panics, what it collected is discarded and the request fails as "parse".
type Handler func(ctx context.Context, p *Page) error

// Handlers are a spider's handlers by label.
type Handlers map[string]Handler

// Item is a record on its way through the pipeline.
type Item struct {
	Type string
	Key  string
	// Value is what the handler gave to [Page.Emit].
	Value any
}

// A handler steers its request by returning an error that wraps one of these.
var (
	// ErrRetry spends an attempt and fetches the page again after a pause.
	ErrRetry = crawl.ErrRetry
	// ErrDrop gives the request up, as dropped and not failed, with the error's
	// text as the reason. From a pipeline step it leaves out just that item.
	ErrDrop = crawl.ErrDrop
	// ErrLoggedOut says that the page shows the session to have ended.
	// The run goes through its [Login] again, and repeats the page.
	ErrLoggedOut = crawl.ErrLoggedOut
)

func init() {
	bridge.Compile = func(s any) (*spider.Spider, error) { return s.(*Spider).compile() }
}

func (s *Spider) compile() (*spider.Spider, error) {
	compiled := &spider.Spider{
		Name: s.Name, Version: s.Version, Args: s.Args, Scope: spider.Scope(s.Scope),
		IgnoreParams: s.IgnoreParams, Middleware: s.Middleware, Options: s.Options.internal(),
		Handler: func(env spider.Env) crawl.Handler {
			return func(ctx context.Context, response *crawl.Response) (crawl.Yield, error) {
				return newPage(ctx, s, env, response).handle(response.File)
			}
		},
	}
	if err := cmp.Or(s.compileSeeds(compiled), s.compileRender(compiled), s.Login.compile(compiled)); err != nil {
		return nil, crawl.Usagef("spider %q: %w", s.Name, err)
	}
	// Code cannot be compared, so a change to a handler shows only by the version.
	compiled.Labels, compiled.Expect = slices.Sorted(maps.Keys(s.Handlers)), s.Expect.internal()
	compiled.Definition = fmt.Sprint(compiled.Labels, s.Scope, s.IgnoreParams)
	if compiled.Version == "" {
		compiled.Version = "1"
	}
	return compiled, nil
}

func (s *Spider) compileRender(compiled *spider.Spider) (err error) {
	compiled.Render = map[string]*extract.Selector{}
	for label, waitFor := range s.Render {
		if compiled.Render[label], err = optionalSelector(waitFor); err == nil {
			err = cmp.Or(s.checkLabel(label), spider.CheckWaitFor(compiled.Render[label]))
		}
		if err != nil {
			return fmt.Errorf("render: %w", err)
		}
	}
	return nil
}

// tryEnv is what a handler is offered by [Try].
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
	if s.Handlers[label] == nil {
		return fmt.Errorf("no handler is named %q; %s", label, suggest.Hint(label, slices.Collect(maps.Keys(s.Handlers))))
	}
	return nil
}
