package job

import (
	"cmp"
	"errors"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strconv"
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
	// SameWindow has each job go on with the crawl's current window, and not open the next.
	SameWindow bool      `json:"same_window,omitempty"`
	Paused     bool      `json:"paused,omitempty"`
	Next       time.Time `json:"next"` // zero while it is paused
	// LastJob is the Seq of the last job that the schedule added. Skipped counts the times that the
	// schedule added no job, because the last one had not yet finished with the same crawl.
	LastJob   int64     `json:"last_job,omitempty"`
	LastFired time.Time `json:"last_fired,omitzero"`
	Skipped   int64     `json:"skipped,omitempty"`
}

// DefaultName is the name for a schedule that is given none.
func (s *Schedule) DefaultName() string { return cmp.Or(s.Crawl, s.Project+"."+s.Spider) }

// Check returns an [InputError] if the schedule has no valid name or is never due.
func (s *Schedule) Check(now time.Time) error {
	if len(s.Name) > 200 {
		return FieldErrorf(NameField, "a schedule's name can have 200 bytes")
	}
	_, err := s.NextAfter(now)
	return err
}

// AddsSameJobs reports whether two schedules differ only in their names and in how far they have got.
func (s *Schedule) AddsSameJobs(other *Schedule) bool {
	a, b := s.Spec, other.Spec
	a.Args, a.Settings, b.Args, b.Settings = nil, nil, nil, nil
	return s.Cron == other.Cron && s.Zone == other.Zone && s.SameWindow == other.SameWindow &&
		reflect.DeepEqual(a, b) && maps.Equal(s.Args, other.Args) && maps.Equal(s.Settings, other.Settings)
}

// SpecAt returns the spec of the job that the schedule adds at a time.
func (s *Schedule) SpecAt(t time.Time) Spec {
	spec := s.Spec
	if spec.Crawl != "" && !s.SameWindow {
		spec.Window = WindowAt(t)
	}
	return spec
}

// In returns t in the schedule's time zone, or unchanged if this machine does not know the zone.
func (s *Schedule) In(t time.Time) time.Time {
	if zone, err := time.LoadLocation(s.Zone); err == nil {
		return t.In(zone)
	}
	return t
}

// allHoursMask is the hour field of a cron expression that matches all 24 hours.
const allHoursMask = 1<<24 - 1

// NextAfter returns the first time after now at which the schedule is due, in the schedule's time zone.
func (s *Schedule) NextAfter(now time.Time) (time.Time, error) {
	zone, err := time.LoadLocation(s.Zone)
	if err != nil || s.Zone == "Local" { // the local zone could differ from server to server
		return time.Time{}, FieldErrorf(ZoneField, "there is no time zone '%s'; name one such as Europe/Berlin or UTC", s.Zone)
	}
	if strings.Contains(s.Cron, "TZ=") {
		return time.Time{}, FieldErrorf(CronField, "give the time zone by itself, and not in the cron expression")
	}
	parsed, err := parseCron(s.Cron)
	if err != nil {
		return time.Time{}, FieldErrorf(CronField,
			"cron is invalid: %v; write five fields, as in '30 2 * * mon-fri', or '@daily' or '@every 10m'", err)
	}
	next := parsed.Next(now.In(zone))
	if fields, ok := parsed.(*cron.SpecSchedule); ok && fields.Hour&allHoursMask != allHoursMask {
		next = nextByWallClock(fields, now.In(zone))
	}
	if next.IsZero() {
		return next, FieldErrorf(CronField, "the cron expression '%s' is never due", s.Cron)
	}
	return next, nil
}

// toDaySeven matches a day of the week that is 7, or a range that ends there, such as 5-7, fri-sun or 1-7/2.
var toDaySeven = regexp.MustCompile(`(?i)^(?:7|([0-7]|mon|tue|wed|thu|fri|sat)-(?:7|sun)(?:/([1-7]))?)$`)

// parseCron corrects two things in the library's parser: it reads a negative interval as a second, and rejects 7 for Sunday.
func parseCron(expression string) (cron.Schedule, error) {
	if text, ok := strings.CutPrefix(expression, "@every "); ok {
		if interval, err := time.ParseDuration(text); err == nil && interval <= 0 {
			return nil, errors.New("the time after @every must be more than zero")
		}
	}
	fields := strings.Fields(expression)
	if len(fields) != 5 {
		return cron.ParseStandard(expression)
	}
	var days []string
	for part := range strings.SplitSeq(fields[4], ",") {
		match := toDaySeven.FindStringSubmatch(strings.ToLower(part))
		if match == nil || part == "0-sun" {
			days = append(days, part)
			continue
		}
		first, err := strconv.Atoi(cmp.Or(match[1], "7"))
		if err != nil {
			first = 1 + slices.Index([]string{"mon", "tue", "wed", "thu", "fri", "sat"}, match[1])
		}
		step, _ := strconv.Atoi(cmp.Or(match[2], "1")) // the pattern allows only a digit
		for day := first; day <= 7; day += step {
			days = append(days, strconv.Itoa(day%7))
		}
	}
	return cron.ParseStandard(strings.Join(fields[:4], " ") + " " + strings.Join(days, ","))
}

// nextByWallClock finds the next time by what the clock shows. A job at 02:30 thus runs exactly once
// on the days when the clocks change: once if 02:30 comes twice, and at 03:30 if it is skipped.
func nextByWallClock(fields *cron.SpecSchedule, now time.Time) time.Time {
	sameClockIn := func(t time.Time, zone *time.Location) time.Time {
		return time.Date(t.Year(), t.Month(), t.Day(), t.Hour(), t.Minute(), t.Second(), 0, zone)
	}
	for wall := fields.Next(sameClockIn(now, time.UTC)); !wall.IsZero(); wall = fields.Next(wall) {
		next := sameClockIn(wall, now.Location())
		// For a time that is skipped, time.Date may give the one before the gap or the one after it.
		if next = next.Add(max(0, wall.Sub(sameClockIn(next, time.UTC)))); next.After(now) {
			return next
		}
	}
	return time.Time{}
}
