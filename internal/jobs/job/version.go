package job

import (
	"maps"
	"regexp"
	"slices"
	"time"

	"github.com/dogged-crawler/dogged/internal/text/suggest"
)

// Kind is what a project is made of.
type Kind string

// The kinds of project.
const (
	YAML   Kind = "yaml"
	Binary Kind = "go"
	Egg    Kind = "scrapy"
)

// Pin is a version of a project by its content, which stays while a job needs it.
type Pin struct {
	Name   string `json:"name"`
	Kind   Kind   `json:"kind"`
	Digest string `json:"digest"` // SHA-256
	// Upload names its bytes in the store.
	Upload string `json:"upload"`
	// File is that of the job's spider, in a project of spider files.
	File string `json:"file,omitempty"`
}

// Version is an upload that has been found sound.
type Version struct {
	Pin
	Project string            `json:"project"`
	Added   time.Time         `json:"added"`
	Spiders map[string]Spider `json:"spiders"`
}

// Spider is what is known of one without running it. Of an egg's, nothing is.
type Spider struct {
	File     string   `json:"file,omitempty"`
	Args     []string `json:"args,omitempty"`
	Required []string `json:"required,omitempty"`
}

// SpiderNames returns them in order.
func (v *Version) SpiderNames() []string { return slices.Sorted(maps.Keys(v.Spiders)) }

// Check refuses an order that this version could not run.
func (v *Version) Check(spec *Spec) error {
	spider, ok := v.Spiders[spec.Spider]
	switch {
	case !ok:
		return InputErrorf("spider '%s' not found", spec.Spider)
	case v.Kind == Egg && spec.Crawl+spec.Window != "":
		return InputErrorf("a Scrapy egg has no crawl in the store; leave the crawl's name and window out")
	case v.Kind == Egg:
		return nil
	}
	known := slices.Concat(spider.Args, spider.Required)
	for _, name := range slices.Sorted(maps.Keys(spec.Args)) {
		if !slices.Contains(known, name) {
			return InputErrorf("spider '%s' has no argument '%s'; %s", spec.Spider, name, suggest.Hint(name, known))
		}
	}
	for _, name := range spider.Required {
		if _, ok := spec.Args[name]; !ok {
			return InputErrorf("spider '%s' needs the argument '%s'", spec.Spider, name)
		}
	}
	return nil
}

var notInVersion = regexp.MustCompile(`[^A-Za-z0-9_-]`)

// VersionName is the name under which a version is kept and listed.
func VersionName(given string) string { return notInVersion.ReplaceAllString(given, "_") }
