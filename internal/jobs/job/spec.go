package job

import (
	"fmt"
	"math"
	"strconv"
	"time"
)

// Spec is what a caller asks to have run. Later versions must be able to read its JSON, and a Job's.
type Spec struct {
	Project string `json:"project"`
	Spider  string `json:"spider"`
	// Version is empty for whichever is the latest when the job starts.
	Version  string            `json:"version,omitempty"`
	Priority float64           `json:"priority,omitempty"`
	Args     map[string]string `json:"args,omitempty"`
	Settings map[string]string `json:"settings,omitempty"`
	// Crawl and Window name what to work on. Without them the job has a crawl of its own.
	Crawl   string        `json:"crawl,omitempty"`
	Window  string        `json:"window,omitempty"`
	MaxTime time.Duration `json:"max_time,omitempty"`
}

// ParsePriority reads a priority, which is any finite number.
func ParsePriority(text string) (float64, error) {
	priority, err := strconv.ParseFloat(text, 64)
	if err != nil || math.IsNaN(priority) || math.IsInf(priority, 0) {
		return 0, fmt.Errorf("%q is not a finite number", text)
	}
	return priority, nil
}

// InputError is an error that the caller's own request has caused.
type InputError struct{ error }

// InputErrorf formats a [Refusal].
func InputErrorf(format string, args ...any) error { return InputError{fmt.Errorf(format, args...)} }
