package job

import (
	"strings"
	"time"

	"github.com/dogged-crawler/dogged/internal/text/secret"
)

// Entry is a job as users see it, with the secrets in its arguments and settings masked.
type Entry struct {
	Seq      int64   `json:"seq"`
	ID       string  `json:"id"`
	Project  string  `json:"project"`
	Spider   string  `json:"spider"`
	Version  *string `json:"version"`
	State    string  `json:"state"`
	Outcome  *string `json:"outcome"`
	Reason   string  `json:"reason,omitempty"`
	Priority float64 `json:"priority"`

	Args     map[string]string `json:"args"`
	Settings map[string]string `json:"settings"`
	Crawl    string            `json:"crawl,omitempty"`
	Window   string            `json:"window,omitempty"`
	Schedule string            `json:"schedule,omitempty"`

	Scheduled   time.Time `json:"scheduled"`
	Started     time.Time `json:"started,omitzero"`
	Ended       time.Time `json:"ended,omitzero"`
	StartNumber int64     `json:"start_number,omitempty"`
	Starts      []int64   `json:"starts,omitempty"`
	Node        string    `json:"node,omitempty"`
	PID         int       `json:"pid,omitempty"`
	Counts      Counts    `json:"counts"`
	Cleared     bool      `json:"cleared,omitempty"`
}

// Entry returns the job as users see it.
func (j *Job) Entry() Entry {
	e := Entry{
		Seq: j.Seq, ID: j.ID, Project: j.Project, Spider: j.Spider,
		State: j.State.String(), Reason: j.Reason, Priority: j.Priority,
		Args: secret.MaskAll(j.Args), Settings: secret.MaskAll(j.Settings),
		Crawl: j.Crawl, Window: j.Window, Schedule: j.Schedule,
		Scheduled: j.Scheduled, Started: j.Started, Ended: j.Ended, Starts: j.Starts,
		Node: j.Node, PID: j.PID, Counts: j.Counts, Cleared: j.Cleared,
	}
	if j.Version != "" {
		e.Version = &j.Version
	}
	if j.Pinned != nil {
		e.Version = &j.Pinned.Name
	}
	if j.HasCrawl() {
		e.Crawl = j.CrawlName()
	}
	if j.StartedOver != "" && !j.HasCrawl() && j.State != Pending {
		e.Reason = strings.TrimPrefix(j.Reason+"; it started over because "+j.StartedOver, "; ")
	}
	if j.State.IsTerminal() {
		e.Outcome = &e.State
	}
	if len(j.Starts) > 0 {
		e.StartNumber = j.Starts[0]
	}
	return e
}

// ScheduleEntry is a schedule as users see it, with its secrets masked.
type ScheduleEntry struct {
	Name       string            `json:"name"`
	Cron       string            `json:"cron"`
	Zone       string            `json:"zone"`
	Project    string            `json:"project"`
	Spider     string            `json:"spider"`
	Priority   float64           `json:"priority"`
	Args       map[string]string `json:"args"`
	Settings   map[string]string `json:"settings"`
	Crawl      string            `json:"crawl,omitempty"`
	SameWindow bool              `json:"same_window,omitempty"`
	Paused     bool              `json:"paused,omitempty"`
	Next       time.Time         `json:"next,omitzero"`
	LastJob    int64             `json:"last_job,omitempty"`
	LastFired  time.Time         `json:"last_fired,omitzero"`
	Skipped    int64             `json:"skipped"`
}

// Entry returns the schedule as users see it.
func (s *Schedule) Entry() ScheduleEntry {
	return ScheduleEntry{
		Name: s.Name, Cron: s.Cron, Zone: s.Zone,
		Project: s.Project, Spider: s.Spider, Priority: s.Priority,
		Args: secret.MaskAll(s.Args), Settings: secret.MaskAll(s.Settings),
		Crawl: s.Crawl, SameWindow: s.SameWindow, Paused: s.Paused,
		Next: s.Next, LastJob: s.LastJob, LastFired: s.LastFired, Skipped: s.Skipped,
	}
}
