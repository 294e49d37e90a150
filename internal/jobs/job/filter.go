package job

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/dogged-crawler/dogged/internal/text/suggest"
	"github.com/dogged-crawler/dogged/internal/text/units"
	"github.com/dogged-crawler/dogged/internal/weburl"
)

// Filter selects jobs. With --project a --project b --state failed, it selects the failed jobs of both projects:
// a job must meet every condition that is set, and meets a condition by matching any one of its values.
type Filter struct {
	States            []State
	Projects, Spiders []string            // globs
	Args              map[string][]string // globs, by name
	OlderThan         []time.Duration
	Sweeps            []int64

	// flags has each value that was added, written as a flag, for [Plan.Definition].
	flags []string
}

// Condition is one kind of test in a filter, such as "project". Flags and the dashboard's form share the same conditions.
type Condition struct {
	Name, Usage string
	add         func(f *Filter, value string) error
}

// Conditions lists every condition, in the order that help shows them.
var Conditions = []Condition{
	{"project", "jobs of the projects that match this `GLOB`", func(f *Filter, v string) error {
		f.Projects = append(f.Projects, v)
		return nil
	}},
	{"spider", "jobs of the spiders that match this `GLOB`", func(f *Filter, v string) error {
		f.Spiders = append(f.Spiders, v)
		return nil
	}},
	{"arg", "jobs with an argument that matches, as `NAME=GLOB`", func(f *Filter, v string) error {
		name, glob, ok := strings.Cut(v, "=")
		if !ok {
			return InputErrorf("want NAME=VALUE")
		}
		if f.Args == nil {
			f.Args = map[string][]string{}
		}
		f.Args[name] = append(f.Args[name], glob)
		return nil
	}},
	{"state", "jobs in this `STATE`: " + strings.Join(StateNames, ", "), func(f *Filter, v string) error {
		for name := range strings.SplitSeq(v, ",") {
			state := slices.Index(StateNames, strings.TrimSpace(name))
			if state < 0 {
				return InputErrorf("%q is no state; %s", name, suggest.Hint(name, StateNames))
			}
			f.States = append(f.States, State(state))
		}
		return nil
	}},
	{"older-than", "jobs that were scheduled, or have ended, longer ago than `D`", func(f *Filter, v string) error {
		age, err := units.ParseDuration(v)
		f.OlderThan = append(f.OlderThan, age)
		return err
	}},
	{"sweep", "jobs that sweep `N` dropped or retried", func(f *Filter, v string) error {
		for number := range strings.SplitSeq(v, ",") {
			n, err := units.ParseInt(strings.TrimSpace(number))
			if err != nil || n < 1 {
				return InputErrorf("want the number of a sweep")
			}
			f.Sweeps = append(f.Sweeps, int64(n))
		}
		return nil
	}},
}

// Add parses a value for a condition, and adds it to the filter.
func (f *Filter) Add(c Condition, value string) error {
	if value == "" { // most likely from a shell variable that is not set
		return InputErrorf("the value is empty")
	}
	f.flags = append(f.flags, fmt.Sprintf("--%s %q", c.Name, value))
	return c.add(f, value)
}

// IsSet reports whether the filter has any condition.
func (f *Filter) IsSet() bool { return len(f.flags) > 0 }

// Match reports whether a job meets the filter.
func (f *Filter) Match(j *Job, now time.Time) bool {
	anyOf := func(globs []string, text string) bool {
		return len(globs) == 0 || slices.ContainsFunc(globs, func(glob string) bool { return weburl.Match(glob, text) })
	}
	for name, globs := range f.Args {
		if value, ok := j.Args[name]; !ok || !anyOf(globs, value) {
			return false
		}
	}
	since := j.Scheduled
	if j.State.IsTerminal() {
		since = j.Ended
	}
	return (len(f.States) == 0 || slices.Contains(f.States, j.State)) &&
		anyOf(f.Projects, j.Project) && anyOf(f.Spiders, j.Spider) &&
		f.isOldEnough(now.Sub(since)) && (len(f.Sweeps) == 0 || slices.Contains(f.Sweeps, j.Sweep))
}

func (f *Filter) isOldEnough(age time.Duration) bool {
	return len(f.OlderThan) == 0 || max(age, 0) >= slices.Min(f.OlderThan)
}

// narrows reports whether the filter can leave out a job that is in one of its states. --project '*' cannot, for example.
func (f *Filter) narrows() bool {
	isSelective := func(glob string) bool { return strings.Trim(glob, "*") != "" }
	return !f.isOldEnough(0) || len(f.Sweeps) > 0 || len(f.Args) > 0 ||
		slices.ContainsFunc(f.Projects, isSelective) || slices.ContainsFunc(f.Spiders, isSelective)
}
