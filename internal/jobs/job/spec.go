package job

import (
	"fmt"
	"math"
	"strconv"
	"time"
)

// Spec says what a job is to run. It is stored as JSON, as a Job is, and later releases must be able to read both.
type Spec struct {
	Project string `json:"project"`
	Spider  string `json:"spider"`
	// Version names the project's version. Empty means the version that is the latest when the job starts.
	Version  string            `json:"version,omitempty"`
	Priority float64           `json:"priority,omitempty"`
	Args     map[string]string `json:"args,omitempty"`
	Settings map[string]string `json:"settings,omitempty"`
	// Crawl and Window name the crawl and the window to work on. Without a Crawl, the job gets a crawl of its own.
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

// InputError is an error in what the caller sent or asked for, as opposed to a failure of the server.
type InputError struct{ error }

// InputErrorf formats an [InputError].
func InputErrorf(format string, args ...any) error { return InputError{fmt.Errorf(format, args...)} }
