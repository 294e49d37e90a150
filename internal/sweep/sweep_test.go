package sweep

import (
	"context"
	"errors"
	"slices"
	"testing"
	"time"
)

var errStore = errors.New("the store failed")

// fakeTarget processes four rows in each step, and changes the rows with even ids.
type fakeTarget struct {
	progress  Progress
	failBegin bool
	failAt    int64 // a step that would process this id fails
}

func (f *fakeTarget) Begin(time.Time) (Progress, error) {
	if f.failBegin {
		return Progress{}, errStore
	}
	return f.progress, nil
}

func (f *fakeTarget) Step(time.Time) (_ Progress, changed []int64, _ error) {
	p := &f.progress
	end := min(p.Cursor+4, p.Last)
	if p.Cursor < f.failAt && f.failAt <= end {
		return Progress{}, nil, errStore
	}
	for p.Cursor < end {
		if p.Cursor++; p.Cursor%2 == 0 {
			changed = append(changed, p.Cursor)
			p.Changed++
		}
	}
	return *p, changed, nil
}

func TestRun(t *testing.T) {
	type ids = []int64
	for name, c := range map[string]struct {
		target            fakeTarget
		cancelAt          int64 // the context ends when this cursor is reported
		cursor, changed   int64
		reports, examples ids
		err               error
	}{
		"no rows": {},
		"the examples are limited, and the last step is not reported": {
			target: fakeTarget{progress: Progress{Last: 14}},
			cursor: 14, changed: 7, reports: ids{4, 8, 12}, examples: ids{2, 4, 6, 8, 10},
		},
		"a resumed sweep counts earlier changes, but has only its own examples": {
			target: fakeTarget{progress: Progress{Cursor: 8, Last: 14, Changed: 4}},
			cursor: 14, changed: 7, reports: ids{12}, examples: ids{10, 12, 14},
		},
		"cancelling stops between steps": {
			target: fakeTarget{progress: Progress{Last: 14}}, cancelAt: 8,
			cursor: 8, changed: 4, reports: ids{4, 8}, examples: ids{2, 4, 6, 8}, err: context.Canceled,
		},
		"a failed step keeps the earlier progress": {
			target: fakeTarget{progress: Progress{Last: 14}, failAt: 6},
			cursor: 4, changed: 2, reports: ids{4}, examples: ids{2, 4}, err: errStore,
		},
		"a failed start takes no step": {target: fakeTarget{progress: Progress{Last: 14}, failBegin: true}, err: errStore},
	} {
		t.Run(name, func(t *testing.T) {
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			var reports ids
			got, err := Run(ctx, &c.target, func(p Progress) {
				if reports = append(reports, p.Cursor); p.Cursor == c.cancelAt {
					cancel()
				}
			})
			if !errors.Is(err, c.err) || got.Cursor != c.cursor || got.Changed != c.changed ||
				!slices.Equal(got.Examples, c.examples) || !slices.Equal(reports, c.reports) {
				t.Errorf("got %+v, %v, after reporting %v", got, err, reports)
			}
			if c.target.progress.Cursor != c.cursor {
				t.Errorf("the target was swept as far as %d", c.target.progress.Cursor)
			}
		})
	}
}

func TestShare(t *testing.T) {
	for p, want := range map[Progress]float64{
		{First: 100, Cursor: 100, Last: 108}: 0, {First: 100, Cursor: 102, Last: 108}: 0.25,
		{First: 100, Cursor: 108, Last: 108}: 1,
	} {
		if got := p.Fraction(); got != want {
			t.Errorf("%+v: got %v, want %v", p, got, want)
		}
	}
}

func TestExplain(t *testing.T) {
	for reason, want := range map[string]string{"": "dropped by sweep 3", "calendars": "dropped by sweep 3: calendars"} {
		if got := Explain("dropped", 3, reason); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
