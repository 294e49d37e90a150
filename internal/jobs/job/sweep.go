package job

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/dogged-crawler/dogged/internal/text/secret"
)

// Plan says which jobs a sweep selects, and what it does to them.
type Plan struct {
	Filter
	Drop, Retry bool
	Priority    *float64
	// Undo, unless zero, is the number of a sweep whose drops or priorities are to be taken back.
	Undo int64
	// Previewed, unless zero, is when the user saw what the plan would change. Jobs that have arrived or changed since then are
	// left alone, and the plan is carried out only once.
	Previewed time.Time
	// All allows a drop with no filter. Dry makes the sweep only count what it would change.
	All, Dry bool
	Reason   string
}

// ErrDropsAll refuses a drop that has no filter.
var ErrDropsAll = InputErrorf("this would drop every such job; add a filter, or --all")

// Normalize fills in the default states if the filter has none, and then checks that the plan is allowed.
func (p *Plan) Normalize() error {
	if p.Undo != 0 {
		if p.Drop || p.Retry || p.Priority != nil {
			return InputErrorf("--undo takes no other action")
		}
		p.States = []State{Pending, Failed, Short, Cancelled, Dropped}
		return nil
	}
	if len(p.States) == 0 {
		p.States = []State{Pending}
		switch {
		case p.Retry && len(p.Sweeps) > 0:
			p.States = []State{Dropped, Cancelled}
		case p.Retry:
			p.States = []State{Failed, Short}
		}
	}
	switch {
	case p.Drop && p.Retry || !p.Drop && !p.Retry && p.Priority == nil:
		return InputErrorf("say what to do: one of --drop and --retry, --priority N, or --undo N")
	case slices.Contains(p.States, Running) || slices.Contains(p.States, Succeeded):
		return InputErrorf("a sweep leaves running and succeeded jobs alone; cancel one, or schedule it again")
	case p.Drop && !p.All && !p.narrows():
		return ErrDropsAll
	}
	return nil
}

// Definition returns the plan as flags, in a fixed order. Repeating a command gives the same text, by which the queue finds
// and resumes a sweep that was interrupted. The text is stored and shown, so an argument that may be a secret is hashed.
func (p *Plan) Definition() string {
	flags := slices.Sorted(slices.Values(p.flags))
	for i, flag := range flags {
		quoted, isArg := strings.CutPrefix(flag, `--arg "`)
		if name, value, _ := strings.Cut(quoted, "="); isArg && secret.Mask(name, value) != value {
			flags[i] = fmt.Sprintf(`--arg "%s=…%.4x"`, name, sha256.Sum256([]byte(flag)))
		}
	}
	if p.Drop {
		flags = append(flags, "--drop")
	}
	if p.Retry {
		flags = append(flags, "--retry")
	}
	if p.Priority != nil {
		flags = append(flags, fmt.Sprint("--priority ", *p.Priority))
	}
	if p.Undo != 0 {
		flags = append(flags, fmt.Sprint("--undo ", p.Undo))
	}
	return strings.Join(flags, " ")
}

// Action says what the plan does to a job.
func (p *Plan) Action() string {
	switch {
	case p.Drop:
		return "dropped"
	case p.Retry:
		return "made pending again"
	case p.Undo != 0:
		return fmt.Sprint("put back as before sweep ", p.Undo)
	}
	return fmt.Sprint("given priority ", *p.Priority)
}

// WouldChange reports whether the plan would change a job.
func (p *Plan) WouldChange(j *Job, began time.Time) bool {
	switch {
	case !p.Previewed.IsZero() && j.Changed.After(p.Previewed), !p.Match(j, cmp.Or(p.Previewed, began)):
		return false
	case p.Undo != 0:
		return p.UndoesDrop(j) || p.UndoesPriority(j)
	}
	return p.Drop && j.State != Dropped && j.State != Cancelled ||
		p.Retry && j.State != Pending ||
		p.Priority != nil && *p.Priority != j.Priority
}

// UndoesDrop reports whether the plan undoes the sweep that dropped a job.
func (p *Plan) UndoesDrop(j *Job) bool {
	return p.Undo != 0 && j.Sweep == p.Undo && j.State.IsTerminal()
}

// UndoesPriority reports whether the plan undoes the sweep that gave a job its present priority.
func (p *Plan) UndoesPriority(j *Job) bool {
	return len(j.OldPriorities) > 0 && j.OldPriorities[len(j.OldPriorities)-1].Sweep == p.Undo
}

// Sweep is the stored progress of one pass over the jobs.
type Sweep struct {
	ID         int64  `json:"id"`
	Definition string `json:"definition"`
	Reason     string `json:"reason"`
	Drops      bool   `json:"drops,omitempty"`
	// Reprioritises says that the sweep's jobs keep the priorities that it replaced.
	Reprioritises bool      `json:"reprioritises,omitempty"`
	Previewed     time.Time `json:"previewed,omitzero"`
	Started       time.Time `json:"started"`
	LastActive    time.Time `json:"active"`
	Ended         time.Time `json:"ended,omitzero"`
	Changed       int64     `json:"changed"`
	// The sweep covers the jobs whose Seq is at most LastSeq, and has been through those up to Cursor.
	Cursor  int64 `json:"cursor"`
	LastSeq int64 `json:"last"`

	Resumed bool `json:"-"`
}

// CanUndo reports whether the sweep has drops or priorities that none of the other sweeps, which are newest first, has taken
// back. An undo that had a filter or was cut short does not count, since it may have left some jobs out.
func (s *Sweep) CanUndo(others []*Sweep) bool {
	undo, retry := (&Plan{Undo: s.ID}).Definition(), fmt.Sprintf(`--sweep "%d" --retry`, s.ID)
	overridden := false // an undo skips the jobs whose priority a later sweep has changed again
	for _, later := range slices.Backward(others) {
		isUndo := later.Definition == undo || later.Definition == retry && !s.Reprioritises
		switch {
		case later.ID <= s.ID:
		case isUndo && later.Cursor >= s.Cursor && (!overridden || later.Changed == s.Changed):
			return false
		case s.Reprioritises && later.Reprioritises:
			overridden = true
		}
	}
	return s.Changed > 0 && (s.Drops || s.Reprioritises)
}
