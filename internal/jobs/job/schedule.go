package job

import (
	"strings"
	"time"

	"github.com/robfig/cron/v3"
)

// Schedule is an order that is given again and again.
type Schedule struct {
	Name string `json:"name"`
	Cron string `json:"cron"`
	Zone string `json:"zone"`
	Spec
	Next time.Time `json:"next"`
	// LastJob is the Seq of the last that it fired. Skipped counts the times that it was due while that was not over.
	LastJob   int64     `json:"last_job,omitempty"`
	LastFired time.Time `json:"last_fired,omitzero"`
	Skipped   int64     `json:"skipped,omitempty"`
}

const allHoursMask = 1<<24 - 1

// NextAfter returns the first time past now at which the schedule is due, in its zone.
func (s *Schedule) NextAfter(now time.Time) (time.Time, error) {
	zone, err := time.LoadLocation(s.Zone)
	if err != nil || s.Zone == "Local" { // which could differ from server to server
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

// nextByWallClock makes a time of day come once on the days when the clocks change, where it would come twice or never.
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
