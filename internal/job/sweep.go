package job

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/dogged-crawler/dogged/internal/suggest"
	"github.com/dogged-crawler/dogged/internal/units"
	"github.com/dogged-crawler/dogged/internal/weburl"
)

// Filter selects jobs. A job must meet every condition that is set, by any of its values.
type Filter struct {
	States            []State
	Projects, Spiders []string            // globs
	Args              map[string][]string // globs, by name
	OlderThan         time.Duration
	Sweep             int64

	words []string
}

// Condition is a kind of filter. One table serves flags and the dashboard's form.
type Condition struct {
	Name, Usage string
	add         func(f *Filter, value string) error
}

// Conditions lists them in the order that help shows them.
var Conditions = []Condition{
	{"project", "jobs of the projects that match this `GLOB`", func(f *Filter, v string) error { f.Projects = append(f.Projects, v); return nil }},
	{"spider", "jobs of the spiders that match this `GLOB`", func(f *Filter, v string) error { f.Spiders = append(f.Spiders, v); return nil }},
	{"arg", "jobs with an argument that matches, as `NAME=GLOB`", func(f *Filter, v string) error {
		name, glob, ok := strings.Cut(v, "=")
		if !ok {
			return Refusef("want NAME=VALUE")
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
				return Refusef("%q is no state; %s", name, suggest.Hint(name, StateNames))
			}
			f.States = append(f.States, State(state))
		}
		return nil
	}},
	{"older-than", "jobs that were scheduled, or have ended, longer ago than `D`", func(f *Filter, v string) (err error) {
		f.OlderThan, err = units.ParseDuration(v)
		return err
	}},
	{"sweep", "jobs that sweep `N` dropped or retried", func(f *Filter, v string) error {
		n, err := units.ParseInt(v)
		if f.Sweep = int64(n); err != nil || n < 1 {
			return Refusef("want the number of a sweep")
		}
		return nil
	}},
}

// Add adds a value of a condition.
func (f *Filter) Add(c Condition, value string) error {
	if value == "" { // as from a variable that is not set
		return Refusef("the value is empty")
	}
	f.words = append(f.words, fmt.Sprintf("--%s %q", c.Name, value))
	return c.add(f, value)
}

// IsSet reports whether the filter has any condition.
func (f *Filter) IsSet() bool { return len(f.words) > 0 }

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
	if j.State.Over() {
		since = j.Ended
	}
	return (len(f.States) == 0 || slices.Contains(f.States, j.State)) && anyOf(f.Projects, j.Project) && anyOf(f.Spiders, j.Spider) &&
		(f.OlderThan == 0 || now.Sub(since) > f.OlderThan) && (f.Sweep == 0 || j.Sweep == f.Sweep)
}

// narrows reports whether the filter leaves out any job of its states.
func (f *Filter) narrows() bool {
	globs := slices.Concat(append(slices.Collect(maps.Values(f.Args)), f.Projects, f.Spiders)...)
	return f.OlderThan > 0 || f.Sweep > 0 || len(f.Args) > 0 || slices.ContainsFunc(globs, func(glob string) bool { return strings.Trim(glob, "*") != "" })
}

// Plan is a sweep that is yet to be made.
type Plan struct {
	Filter
	Drop, Retry bool
	Priority    *float64
	// All allows a drop with no filter.
	All, Dry bool
	Reason   string
}

// Complete checks the plan, and gives it its default states.
func (p *Plan) Complete() error {
	if len(p.States) == 0 {
		switch p.States = []State{Pending}; {
		case p.Retry && p.Sweep != 0:
			p.States = []State{Dropped, Cancelled}
		case p.Retry:
			p.States = []State{Failed, Short}
		}
	}
	switch {
	case p.Drop && p.Retry || !p.Drop && !p.Retry && p.Priority == nil:
		return Refusef("say what to do: one of --drop and --retry, or --priority N")
	case slices.Contains(p.States, Running) || slices.Contains(p.States, Succeeded):
		return Refusef("a sweep leaves running and succeeded jobs alone; cancel one, or schedule it again")
	case p.Drop && !p.All && !p.narrows():
		return Refusef("this would drop every such job; add a filter, or --all")
	}
	return nil
}

// Definition is the same for the same command, which thereby continues a sweep that was cut short.
// It is stored and shown, so it has only a hash of what may be a secret.
func (p *Plan) Definition() string {
	words := slices.Sorted(slices.Values(p.words))
	for i, word := range words {
		quoted, isArg := strings.CutPrefix(word, `--arg "`)
		if name, value, _ := strings.Cut(quoted, "="); isArg && redact(name, value) != value {
			words[i] = fmt.Sprintf(`--arg "%s=…%.4x"`, name, sha256.Sum256([]byte(word)))
		}
	}
	for word, set := range map[string]bool{"--drop": p.Drop, "--retry": p.Retry} {
		if set {
			words = append(words, word)
		}
	}
	if p.Priority != nil {
		words = append(words, fmt.Sprint("--priority ", *p.Priority))
	}
	return strings.Join(words, " ")
}

// Deed says what the plan does to a job.
func (p *Plan) Deed() string {
	switch {
	case p.Drop:
		return "dropped"
	case p.Retry:
		return "made pending again"
	}
	return fmt.Sprint("given priority ", *p.Priority)
}

// Changes reports whether the plan would change a job.
func (p *Plan) Changes(j *Job, began time.Time) bool {
	return p.Match(j, began) && (p.Drop && j.State != Dropped && j.State != Cancelled || p.Retry && j.State != Pending ||
		p.Priority != nil && *p.Priority != j.Priority)
}

// Sweep is the record of a pass over the jobs.
type Sweep struct {
	ID         int64     `json:"id"`
	Definition string    `json:"definition"`
	Reason     string    `json:"reason"`
	Drops      bool      `json:"drops,omitempty"`
	Started    time.Time `json:"started"`
	Active     time.Time `json:"active"`
	Ended      time.Time `json:"ended,omitzero"`
	Changed    int64     `json:"changed"`
	// It covers the jobs up to Last, and has passed those up to Cursor.
	Cursor int64 `json:"cursor"`
	Last   int64 `json:"last"`

	Resumed  bool   `json:"-"`
	Examples []*Job `json:"-"` // as they were
}
