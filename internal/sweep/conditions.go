package sweep

import (
	"errors"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/text/suggest"
	"github.com/dogged-crawler/dogged/internal/text/units"
	"github.com/dogged-crawler/dogged/internal/weburl"
)

// predicate reports whether a request meets a condition. A request's age is measured at the time now.
type predicate func(r *crawl.Request, now time.Time) bool

// Condition is one way to select requests, such as by state or by host.
type Condition struct {
	// Name and Usage are the flag's name and help text. In a rules file, the name has underscores instead of dashes.
	Name, Usage string
	// List means that one argument may hold several values, separated by commas.
	List    bool
	compile func(value string) (predicate, error)
}

// Conditions lists every condition, in the order of the help text. Flags and rules files are both built from this table.
var Conditions = []Condition{
	{"state", "only in this `STATE`: " + strings.Join(crawl.StateNames, ", "), true, func(name string) (predicate, error) {
		return func(r *crawl.Request, _ time.Time) bool { return r.State.String() == name }, suggest.Check(name, crawl.StateNames)
	}},
	{"label", "only with this `LABEL`", false, func(label string) (predicate, error) {
		return func(r *crawl.Request, _ time.Time) bool { return r.Label == label }, nil
	}},
	{"host", "only on hosts that match this `GLOB`", true, func(text string) (predicate, error) {
		glob, err := weburl.ParseHostGlob(text)
		return eitherURL(func(u weburl.URL) bool { return glob.Match(u.Host()) }), err
	}},
	{"url", "only URLs that match this `GLOB`, such as '*/calendar/*'", false, func(glob string) (predicate, error) {
		return eitherURL(func(u weburl.URL) bool { return weburl.MatchURL(glob, u) }), weburl.CheckURLGlob(glob)
	}},
	{"pattern", "only URLs of this growing `PATTERN`, as status shows it", false, func(text string) (predicate, error) {
		pattern, err := weburl.ParsePattern(text)
		return eitherURL(pattern.Match), err
	}},
	{"why", "only if its error or note matches this `GLOB`", false, func(glob string) (predicate, error) {
		return func(r *crawl.Request, _ time.Time) bool { return weburl.Match(glob, r.Reason.String()) }, nil
	}},
	{"category", "only failures of this `CATEGORY`: " + strings.Join(crawl.CategoryNames(), ", "), true, hasCategory},
	{"older-than", "only if its state has not changed for the time `D`, such as 2h or 7d", false, isOlderThan},
	{"data", "only if a field of its data matches, as `FIELD=GLOB`", false, func(text string) (predicate, error) {
		field, glob, ok := strings.Cut(text, "=")
		if !ok || field == "" {
			return nil, errors.New("write FIELD=GLOB, such as region=north*")
		}
		return func(r *crawl.Request, _ time.Time) bool {
			value := gjson.GetBytes(r.Data, field)
			return value.Exists() && weburl.Match(glob, value.String())
		}, nil
	}},
	{"sweep", "only if sweep number `N` dropped or retried it", true, func(text string) (predicate, error) {
		id, err := strconv.ParseInt(text, 10, 64)
		if err != nil || id < 1 {
			return nil, errors.New("want a sweep's number, as `status` lists them")
		}
		return func(r *crawl.Request, _ time.Time) bool { return r.Sweep == id }, nil
	}},
}

func hasCategory(name string) (predicate, error) {
	err := suggest.Check(name, crawl.CategoryNames())
	return func(r *crawl.Request, _ time.Time) bool { return string(r.Category) == name }, err
}

func isOlderThan(text string) (predicate, error) {
	age, err := units.ParseDuration(text)
	return func(r *crawl.Request, now time.Time) bool { return now.Sub(r.Updated) >= age }, err
}

// eitherURL returns a predicate that holds if either a request's original URL or the URL it was redirected to matches.
func eitherURL(match func(weburl.URL) bool) predicate {
	return func(r *crawl.Request, _ time.Time) bool {
		return match(weburl.URL(r.URL)) || r.Hop != nil && match(weburl.URL(r.Hop.URL))
	}
}
