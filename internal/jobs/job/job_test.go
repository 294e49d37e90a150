package job

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/dogged-crawler/dogged/internal/text/secret"
)

func TestVersionsSortInNaturalOrder(t *testing.T) {
	for _, want := range [][]string{
		{
			"0_9", "1_0_dev1", "1_0a2", "1_0b1", "1_0rc1", "1_0", "1_0_post1",
			"1_0_1", "1_9", "1_10", "v1_12",
		},
		{"r9-main", "r10-dev", "r10-main"},
		{"5", "10", "1766732400", "99999999999999999999999"},
		{"1766732400", "2026-12-27T07_00_00"},
		{"1766732400", "1766732401", "r9-master", "r12-master"},
		{"1766732400", "1_9", "1_10"},
		{FromConfig, "1"},
	} {
		got := slices.Clone(want)
		slices.Reverse(got)
		SortVersions(got)
		if !slices.Equal(got, want) {
			t.Errorf("got %q", got)
		}
	}
}

func TestATimeOfDayComesOnceWhenTheClocksChange(t *testing.T) {
	for _, c := range []struct{ cron, zone, from, want string }{
		{"30 2 * * *", "Europe/Berlin", "2026-03-28T12:00:00Z", "29 03:30+02, 30 02:30+02"},
		{"30 2 * * *", "Europe/Berlin", "2026-10-24T12:00:00Z", "25 02:30+01, 26 02:30+01"},
		{"30 1 * * *", "America/New_York", "2026-10-31T12:00:00Z", "01 01:30-04, 02 01:30-05"},
		{"30 2 * * *", "America/New_York", "2026-03-07T12:00:00Z", "08 03:30-04, 09 02:30-04"},
		{"15 2 * * *", "Australia/Lord_Howe", "2026-10-03T00:00:00Z", "04 02:45+11, 05 02:15+11"},
		{"0 0 * * 7", "UTC", "2026-01-01T12:00:00Z", "04 00:00+00, 11 00:00+00"},
		{"0 0 * * 6-7", "UTC", "2026-01-01T12:00:00Z", "03 00:00+00, 04 00:00+00"},
		{"0 0 * * mon,SAT-SUN", "UTC", "2026-01-03T12:00:00Z", "04 00:00+00, 05 00:00+00"},
		{"0 0 * * 1-7/3", "UTC", "2026-01-01T12:00:00Z", "04 00:00+00, 05 00:00+00"},
		{"30 * * * *", "Europe/Berlin", "2026-10-25T00:00:00Z", "25 02:30+02, 25 02:30+01"},
	} {
		s := Schedule{Cron: c.cron, Zone: c.zone}
		now, _ := time.Parse(time.RFC3339, c.from)
		var got []string
		for range 2 {
			now, _ = s.NextAfter(now)
			got = append(got, now.Format("02 15:04-07"))
		}
		if strings.Join(got, ", ") != c.want {
			t.Errorf("%+v: %q", c, got)
		}
	}
	for _, s := range []Schedule{{Cron: "0 0 30 2 *"}, {Cron: "daily"}, {Cron: "TZ="}, {Cron: "@every -5m"}, {Cron: "@every 0s"}, {Cron: "0 0 * * 8"}, {Cron: "@daily", Zone: "Berlin"}} {
		if _, err := s.NextAfter(time.Now()); err == nil {
			t.Errorf("%+v was taken", s)
		}
	}
}

func TestSecretArgumentsAreHidden(t *testing.T) {
	for given, want := range map[string]string{
		"Password=a": "***", "API_KEY=a": "***", "apikey=a": "***",
		"accessKey=a": "***", "keyword=tea": "tea", "author=me@a.test": "me@a.test",
		"url=http://me:p@ss@a.test/?u=x@y&api_key=k#f": "http://me:***@a.test/?u=x@y&api_key=***#f",
		"PROXY=me:p@a.test:1":                          "me:***@a.test:1",
		"url=https://t0ken@a.test/":                    "https://***@a.test/",
	} {
		name, value, _ := strings.Cut(given, "=")
		var plan Plan
		if err := plan.Add(Conditions[2], given); err != nil || secret.MaskAll(map[string]string{name: value})[name] != want ||
			strings.Contains(plan.Definition(), given) != (value == want) {
			t.Errorf("%s: %s, and in a sweep %s", given, secret.Mask(name, value), plan.Definition())
		}
	}
}

func TestAJobMeetsAnyOfSeveralAges(t *testing.T) {
	olderThan := Conditions[slices.IndexFunc(Conditions, func(c Condition) bool { return c.Name == "older-than" })]
	now := time.Now()
	for ages, want := range map[string]bool{"1h": false, "1m 1h": true, "1h 1m": true, "0 1h": true, "1h 0": true} {
		var f Filter
		for age := range strings.FieldsSeq(ages) {
			if err := f.Add(olderThan, age); err != nil {
				t.Fatal(err)
			}
		}
		if got := f.Match(&Job{Scheduled: now.Add(-2 * time.Minute)}, now); got != want {
			t.Errorf("a job of two minutes, and %s: %v", ages, got)
		}
	}
}
