package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/engine"
	"github.com/dogged-crawler/dogged/internal/extract"
	"github.com/dogged-crawler/dogged/internal/options"
	"github.com/dogged-crawler/dogged/internal/spider"
	"github.com/dogged-crawler/dogged/internal/text/suggest"
	"github.com/dogged-crawler/dogged/internal/weburl"
)

// Sample is a page to try a spider on. Fields that are not set are taken from the spider's first seed.
type Sample struct {
	URL, Label string
	Data       []byte
	// Saved, if not nil, is used as the response's body, with Header as its header. Nothing is fetched then.
	Saved  []byte
	Header http.Header
	// Cached, if set, is a page from a crawl's cache, which is tried with its own request.
	Cached *crawl.Response
}

// Trial is what a spider produced from one page.
type Trial struct {
	Page *crawl.Response
	crawl.Yield
	// OutOfScope is true for each of the links that a crawl would not follow.
	OutOfScope map[*crawl.Request]bool
	Trace      extract.Trace
	// Err is the error that would fail the page. The Yield then holds whatever the handler had collected.
	Err error
}

// Try runs a spider on one page, which it fetches as a crawl would. It leaves nothing in the store.
func Try(ctx context.Context, s *spider.Spider, given options.Options, hooks Hooks, sample Sample) (*Trial, error) {
	p, err := newPlan(s, given)
	var request *crawl.Request
	if err == nil {
		request, err = p.sampleRequest(s, sample)
	}
	if err == nil && sample.Saved == nil && sample.Cached == nil {
		err = p.prepareForWeb(s)
	}
	if err != nil {
		return nil, &crawl.UsageError{Err: err}
	}
	trial := &Trial{OutOfScope: map[*crawl.Request]bool{}}
	r := &runner{plan: p, spider: s, hooks: hooks, wrapHandler: trial.record}
	p.scope = p.scope.With(weburl.URL(request.Target().URL))
	page := sample.Cached
	if sample.Saved != nil {
		page = &crawl.Response{URL: request.Target().URL, Status: http.StatusOK, Header: sample.Header, Body: sample.Saved}
	}
	if page != nil {
		page.Request = request
		_, _ = trial.record(p.handler(s, spider.NewEnv(p.Options, p.args)))(ctx, page)
	} else if err := r.fetchSample(ctx, request, trial); err != nil {
		return nil, err
	}
	scope := p.scope.With(weburl.URL(trial.Page.URL))
	for _, link := range trial.Links {
		trial.OutOfScope[link] = !engine.InScope(scope, link, trial.Page.URL, link.URL)
	}
	return trial, nil
}

// record wraps a handler so that its results go into t instead of to the engine. Only [crawl.ErrLoggedOut] is passed on,
// so that the engine logs in again.
func (t *Trial) record(handler crawl.Handler) crawl.Handler {
	return func(ctx context.Context, response *crawl.Response) (crawl.Yield, error) {
		own := Trial{Page: response, OutOfScope: map[*crawl.Request]bool{}, Err: errors.New("the handler panicked")}
		defer func() {
			if ctx.Err() == nil || response.Request.ID == 0 { // otherwise the engine may have abandoned the handler
				*t = own
			}
		}()
		if own.Yield, own.Err = handler(extract.WithTrace(ctx, &own.Trace), response); errors.Is(own.Err, crawl.ErrLoggedOut) {
			return crawl.Yield{}, own.Err
		}
		return crawl.Yield{}, nil
	}
}

// sampleRequest returns the request for a sample. It starts from the seed that has the sample's URL, or from the first
// seed if the sample has no URL, so that the seed's method and body are used.
func (p *plan) sampleRequest(s *spider.Spider, sample Sample) (*crawl.Request, error) {
	seeds := p.seeds
	for _, list := range p.lists {
		for row := range list.Rows(0) {
			if row.Request != nil {
				seeds = append(seeds, row.Request)
				break
			}
		}
	}
	if len(seeds) == 0 {
		seeds = []*crawl.Request{{URL: "http://localhost/", Label: crawl.StartLabel}}
	}
	r := *seeds[0]
	if sample.Cached != nil {
		r = *sample.Cached.Request
	} else if sample.URL != "" {
		u, err := weburl.NewBase(weburl.URL(r.URL), "", nil).Resolve(sample.URL)
		if err != nil {
			return nil, errors.New("that is neither a file nor a URL; a URL starts with https:// or http://")
		}
		r = crawl.Request{URL: string(u) + weburl.Route(sample.URL), Label: crawl.StartLabel}
		if i := slices.IndexFunc(seeds, func(seed *crawl.Request) bool { return seed.URL == r.URL }); i >= 0 {
			r = *seeds[i]
		}
	}
	if sample.Label != "" && r.Label == crawl.SitemapLabel {
		r.Data = nil
	}
	r.Label = cmp.Or(sample.Label, r.Label)
	if sample.Data != nil {
		r.Data = sample.Data
	}
	if r.Label != crawl.SitemapLabel && !slices.Contains(s.Labels, r.Label) {
		return nil, fmt.Errorf("no page is labelled %q; name one with --as: %s", r.Label, suggest.Hint(r.Label, s.Labels))
	}
	return &r, p.prepareSeed(&r)
}

// fetchSample crawls a single request in a temporary store.
func (r *runner) fetchSample(ctx context.Context, request *crawl.Request, trial *Trial) (err error) {
	if r.Store, err = os.MkdirTemp("", "dogged-try-"); err != nil {
		return err
	}
	defer os.RemoveAll(r.Store)
	r.Files = filepath.Join(r.Store, "files") // for screenshots
	r.seeds, r.lists, r.feeds, r.Window = []*crawl.Request{request}, nil, nil, ""
	r.access.options.Wait = false
	r.access.options.Patience = min(r.Patience, 30*time.Second)
	_, err = r.runAndRejoin(ctx, func(ctx context.Context) error {
		if err := r.runEngine(ctx); err != nil || trial.Page != nil {
			return err
		}
		return r.openCrawl.EachRequest(crawl.Filter{}, func(r *crawl.Request) error {
			return fmt.Errorf("%s was not fetched: %s", r.URL, cmp.Or(r.Reason.String(), "its host did not let it be"))
		})
	})
	return err
}
