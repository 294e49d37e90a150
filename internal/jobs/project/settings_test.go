package project

import (
	"errors"
	"strings"
	"testing"

	"github.com/dogged-crawler/dogged/internal/jobs/job"
)

func TestSettingsBecomeFlags(t *testing.T) {
	for _, c := range []struct {
		settings map[string]string
		want     string
	}{
		{nil, ""},
		{map[string]string{"per_host": "3", "delay": "1s"}, "--delay=1s --per-host=3"},
		{map[string]string{"max-pages": "9"}, "--max-pages=9"},
		{map[string]string{"USER_AGENT": "--me"}, "--user-agent=--me"},
		{map[string]string{"CONCURRENT_REQUESTS": "4", "RETRY_TIMES": "0"}, "--concurrency=4 --retries=0"},
		{map[string]string{"output": "a.csv", "header": "A: b"}, "--header=A: b --output=a.csv"},
	} {
		if flags, err := crawlFlags(c.settings); err != nil || strings.Join(flags, " ") != c.want {
			t.Errorf("%v gave %q, %v; want %s", c.settings, flags, err, c.want)
		}
	}
}

func TestOnlyAnEggTakesAnySetting(t *testing.T) {
	for setting, want := range map[string]string{
		"concurency=2":             "concurrency",
		"store=elsewhere":          "no setting 'store'",
		"ITEM_PIPELINES={}":        "no setting 'ITEM_PIPELINES'",
		"concurrency=0":            "setting concurrency is invalid",
		"CONCURRENT_REQUESTS=many": "setting CONCURRENT_REQUESTS is invalid",
	} {
		key, value, _ := strings.Cut(setting, "=")
		spec := &job.Spec{Settings: map[string]string{key: value}}
		check := func(kind job.Kind) error { return CheckSettings(&job.Version{Pin: job.Pin{Kind: kind}}, spec) }
		wantInputError(t, check(job.YAML), want)
		wantInputError(t, check(job.Binary), want)
		if err := check(job.Egg); err != nil {
			t.Errorf("an egg with %s: %v", setting, err)
		}
	}
}

func wantInputError(t *testing.T, err error, text string) {
	t.Helper()
	if !errors.As(err, new(job.InputError)) || !strings.Contains(err.Error(), text) {
		t.Errorf("got %v; want an input error with %q", err, text)
	}
}
