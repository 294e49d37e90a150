package dashboard

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/run/lookup"
	"github.com/dogged-crawler/dogged/internal/store"
	"github.com/dogged-crawler/dogged/internal/sweep"
)

// requestPages show a crawl's requests, and retry or drop them.
type requestPages struct{ *Config }

// requestSource lists requests in the order they were accepted. It reads only the fields of [crawl.Filter.Brief].
func requestSource(o openCrawl, filter crawl.Filter, matches func(*crawl.Request) bool) source[*crawl.Request] {
	var scan *store.RequestScan
	filter.Brief = true
	return source[*crawl.Request]{
		step: func(after int64) (rows []*crawl.Request, next int64, _ float64, err error) {
			if scan == nil {
				if scan, err = o.ScanRequests(filter, after); err != nil {
					return nil, 0, 0, err
				}
			}
			if rows, err = scan.Next(); scan.Fraction() < 1 {
				next = scan.After
			}
			return rows, next, scan.Fraction(), err
		},
		cursorAt: func(r *crawl.Request) int64 { return r.ID - 1 },
		matches:  matches,
	}
}

type failureGroup struct {
	Category crawl.Category
	Reason   string
	Count    int64
	Example  string
}

type failuresPage struct {
	Groups []*failureGroup
	Paging paging
	// Counted is how many failures the groups have. More, if set, is the query for the groups of the next ones.
	Counted int64
	More    string
	// IsLater says that the groups do not begin with the first failure.
	IsLater bool
}

// maxGrouped is about how many failures one page groups. It is fixed, so that a reload shows the same groups.
const maxGrouped = 25_000

func (requestPages) failures(r request, o openCrawl) (view, error) {
	data := failuresPage{IsLater: r.number("from") != 0}
	groups := map[failureGroup]*failureGroup{}
	scan, err := o.ScanRequests(crawl.Filter{States: []crawl.State{crawl.Failed}, Brief: true}, r.number("from"))
	for err == nil && scan.Fraction() < 1 && data.Counted < maxGrouped {
		var some []*crawl.Request
		some, err = scan.Next()
		for _, failed := range some {
			key := failureGroup{Category: failed.Category, Reason: failed.Reason.String()}
			if groups[key] == nil {
				groups[key] = &failureGroup{Category: key.Category, Reason: key.Reason, Example: failed.URL}
				data.Groups = append(data.Groups, groups[key])
			}
			groups[key].Count++
			data.Counted++
		}
	}
	slices.SortStableFunc(data.Groups, func(a, b *failureGroup) int { return cmp.Compare(b.Count, a.Count) })
	data.Groups, data.Paging = pageOf(r, "group", data.Groups, pageSize)
	if scan.Fraction() < 1 {
		data.More = r.query("from", fmt.Sprint(scan.After), "group", "")
	}
	return page("failures", data), err
}

func readSelector(r request) (selector sweep.Selector) {
	for _, condition := range sweep.Conditions {
		for _, value := range r.Values(condition.Name) {
			if err := selector.Add(condition, value); err != nil {
				r.Reject(condition.Name, err)
			}
		}
	}
	return selector
}

type requestsPage struct {
	Form                        form
	States, Categories, Windows []option
	Window                      string
	Requests                    []*crawl.Request
	Progress                    progress
	// Retry and Drop are the queries of those previews.
	Retry, Drop string
}

func (requestPages) list(r request, o openCrawl) (view, error) {
	selector, now := readSelector(r), time.Now()
	data := requestsPage{
		Form: formOf(r), States: optionsOf("any", crawl.StateNames), Categories: optionsOf("any", crawl.CategoryNames()),
		Retry: r.restartQuery("action", "retry"), Drop: r.restartQuery("action", "drop"),
	}
	coverage, err := o.CoverageWithoutHosts()
	if err != nil {
		return view{}, err
	}
	data.Window, data.Windows = cmp.Or(r.text("window"), o.status.Window), windowOptions("the current one", coverage.Windows)
	if !slices.Contains(data.Windows, option{data.Window, data.Window}) && r.text("window") != "" {
		r.Reject("window", errors.New("there is no such window, or it was pruned"))
	}
	if filter := (crawl.Filter{Window: r.text("window"), States: selector.States()}); r.Err == nil {
		matches := func(candidate *crawl.Request) bool { return selector.Match(candidate, now) }
		if data.Requests, data.Progress, err = requestSource(o, filter, matches).page(r); err == nil {
			data.Requests, err = o.WholeRequests(data.Requests)
		}
	}
	return data.Form.page("requests", data), err
}

type whyPage struct {
	Form form
	*lookup.Answer
	Progress progress
}

// why explains a request, which is given by its id or its URL. If the search for a URL is slow, the page links to a full one.
func (requestPages) why(r request, o openCrawl) (view, error) {
	data := whyPage{Form: formOf(r)}
	if id := r.number("id"); id != 0 {
		history, err := o.History(id)
		if history == nil {
			return view{}, cmp.Or(err, errNotFound)
		}
		data.Answer = &lookup.Answer{URL: history.URL, History: history}
		return page("request", data), nil
	}
	byURL, err := lookup.New(o.Crawl)
	if err != nil || r.text("url") == "" {
		return page("request", data), err
	}
	if !r.Params.Has("search") {
		byURL.Deadline = time.Now().Add(scanTime)
	}
	answer, err := byURL.Why(r.text("url"))
	if errors.Is(err, os.ErrDeadlineExceeded) {
		data.Progress.Continue, err = r.query("search", "all"), nil
	} else if err == nil {
		data.Answer = &answer
	}
	err = data.Form.addProblem(err, "url")
	return data.Form.page("request", data), err
}
