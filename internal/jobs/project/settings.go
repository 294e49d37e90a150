package project

import (
	"maps"
	"slices"
	"strings"

	"github.com/dogged-crawler/dogged/internal/jobs/job"
	"github.com/dogged-crawler/dogged/internal/options"
	"github.com/dogged-crawler/dogged/internal/text/suggest"
)

// optionForScrapySetting maps each of Scrapy's settings that has a close equivalent to dogged's option.
var optionForScrapySetting = map[string]string{
	"CONCURRENT_REQUESTS": "concurrency", "CONCURRENT_REQUESTS_PER_DOMAIN": "per-host", "DOWNLOAD_DELAY": "delay",
	"DOWNLOAD_TIMEOUT": "timeout", "RETRY_TIMES": "retries", "CLOSESPIDER_PAGECOUNT": "max-pages",
}

// crawlFlags turns a job's settings into flags of the crawl command.
func crawlFlags(settings map[string]string) (flags []string, _ error) {
	known := []string{"output", "header"}
	for _, s := range options.Settings {
		known = append(known, s.Key())
	}
	for _, key := range slices.Sorted(maps.Keys(settings)) {
		name, ok := optionForScrapySetting[key]
		if !ok {
			name = strings.ToLower(strings.ReplaceAll(key, "_", "-"))
		}
		if !slices.Contains(known, strings.ReplaceAll(name, "-", "_")) {
			hint := suggest.Hint(key, known)
			return nil, job.FieldErrorf(job.SettingsField, "a dogged spider has no setting '%s'; %s", key, hint)
		}
		if i := slices.IndexFunc(options.Settings, func(s options.RunSetting) bool { return s.Name == name }); i >= 0 {
			if err := options.Settings[i].SetFlag(&options.Options{}, settings[key]); err != nil {
				return nil, job.FieldErrorf(job.SettingsField, "setting %s is invalid: %v", key, err)
			}
		}
		flags = append(flags, "--"+name+"="+settings[key])
	}
	return flags, nil
}

// CheckSettings returns a [job.InputError] if a version could not use a spec's settings. An egg accepts any.
func CheckSettings(v *job.Version, spec *job.Spec) (err error) {
	if v.Kind != job.Egg {
		_, err = crawlFlags(spec.Settings)
	}
	return err
}
