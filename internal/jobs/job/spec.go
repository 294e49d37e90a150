package job

import (
	"fmt"
	"math"
	"strconv"
	"strings"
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

// maxSpecBytes limits the size of a job's arguments and settings, so that they easily fit on a command line.
const maxSpecBytes = 64 << 10

// Check returns an [InputError] if the arguments and settings could not be passed to any process.
func (s *Spec) Check() error {
	nouns := map[Field]string{ArgsField: "an argument", SettingsField: "a setting"}
	size := 0
	for field, values := range map[Field]map[string]string{ArgsField: s.Args, SettingsField: s.Settings} {
		for name, value := range values {
			size += len(name) + len(value)
			if name == "" || name[0] == '-' || strings.Contains(name, "=") {
				return FieldErrorf(field, "'%s' cannot be the name of %s", name, nouns[field])
			}
		}
	}
	if size > maxSpecBytes {
		return FieldErrorf(ArgsField, "the arguments and settings take more than %d bytes; pass the name of a file or a URL", maxSpecBytes)
	}
	return nil
}

// WindowAt returns the label of a window that a job opens at a time.
func WindowAt(t time.Time) string { return t.Format("2006-01-02T150405Z0700") }
