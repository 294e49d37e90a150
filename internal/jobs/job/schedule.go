package job

import (
	"strings"
	"time"

	"github.com/robfig/cron/v3"
)

// Schedule adds a job with its Spec each time that its cron expression is due.
type Schedule struct {
	Name string `json:"name"`
	Cron string `json:"cron"`
	Zone string `json:"zone"`
	Spec
	Next time.Time `json:"next"`
	// LastJob is the Seq of the last job that the schedule added. Skipped counts the times that the
	// schedule added no job, because the last one had not yet finished with the same crawl.
	LastJob   int64     `json:"last_job,omitempty"`
	LastFired time.Time `json:"last_fired,omitzero"`
	Skipped   int64     `json:"skipped,omitempty"`
}

// allHoursMask is the hour field of a cron expression that matches all 24 hours.
const allHoursMask = 1<<24 - 1

// NextAfter returns the first time after now at which the schedule is due, in the schedule's time zone.
func (s *Schedule) NextAfter(now time.Time) (time.Time, error) {
	zone, err := time.LoadLocation(s.Zone)
	if err != nil || s.Zone == "Local" { // the local zone could differ from server to server
		return time.Time{}, InputErrorf("there is no time zone '%s'; name one such as Europe/Berlin or UTC", s.Zone)
	}
	if strings.Contains(s.Cron, "TZ=") {
		return time.Time{}, InputErrorf("give the time zone by itself, and not in the cron expression")
	}
	parsed, err := cron.ParseStandard(s.Cron)
	if err != nil {
		return time.Time{},
			InputErrorf("cron is invalid: %v; write five fields, as in '30 2 * * mon-fri', or '@daily' or '@every 10m'", err)
	}
	next := parsed.Next(now.In(zone))
	if fields, ok := parsed.(*cron.SpecSchedule); ok && fields.Hour&allHoursMask != allHoursMask {
		next = nextByWallClock(fields, now.In(zone))
	}
	if next.IsZero() {
		return next, InputErrorf("the cron expression '%s' is never due", s.Cron)
	}
	return next, nil
}

// nextByWallClock finds the next time by what the clock shows. A job at 02:30 thus runs exactly once
// on the days when the clocks change, although 02:30 then comes twice or not at all.
func nextByWallClock(fields *cron.SpecSchedule, now time.Time) time.Time {
	sameClockIn := func(t time.Time, zone *time.Location) time.Time {
		return time.Date(t.Year(), t.Month(), t.Day(), t.Hour(), t.Minute(), t.Second(), 0, zone)
	}
	for wall := fields.Next(sameClockIn(now, time.UTC)); !wall.IsZero(); wall = fields.Next(wall) {
		if next := sameClockIn(wall, now.Location()); next.After(now) {
			return next
		}
	}
	return time.Time{}
}
