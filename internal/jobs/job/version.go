package job

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode"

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

// Pin identifies a version's content. The store keeps that content while a job is pinned to it, even
// if the version is replaced or deleted.
type Pin struct {
	Name   string `json:"name"`
	Kind   Kind   `json:"kind"`
	Digest string `json:"digest"` // SHA-256
	// Upload is the key under which the store keeps the content.
	Upload string `json:"upload"`
	// File is the job's spider file within the project. Only YAML projects have one.
	File string `json:"file,omitempty"`
}

// Version is an upload that has passed its checks.
type Version struct {
	Pin
	Project string            `json:"project"`
	Added   time.Time         `json:"added"`
	Spiders map[string]Spider `json:"spiders"`
}

// Spider is what the queue knows about a spider without running it. For a Scrapy egg's spiders, it is empty.
type Spider struct {
	File     string   `json:"file,omitempty"`
	Args     []string `json:"args,omitempty"`
	Required []string `json:"required,omitempty"`
}

// SpiderNames returns the names of the version's spiders, sorted.
func (v *Version) SpiderNames() []string { return slices.Sorted(maps.Keys(v.Spiders)) }

// Check returns an [InputError] if this version could not run the spec.
func (v *Version) Check(spec *Spec) error {
	spider, ok := v.Spiders[spec.Spider]
	switch {
	case !ok:
		return FieldErrorf(SpiderField, "spider '%s' not found", spec.Spider)
	case v.Kind == Egg:
		for _, name := range []string{"name", "settings", "_job", "spider_name"} {
			if _, given := spec.Args[name]; given {
				return FieldErrorf(ArgsField, "'%s' cannot be the name of a Scrapy spider's argument", name)
			}
		}
		return nil
	}
	known := slices.Concat(spider.Args, spider.Required)
	for _, name := range slices.Sorted(maps.Keys(spec.Args)) {
		if !slices.Contains(known, name) {
			return FieldErrorf(ArgsField, "spider '%s' has no argument '%s'; %s", spec.Spider, name, suggest.Hint(name, known))
		}
	}
	for _, name := range spider.Required {
		if _, ok := spec.Args[name]; !ok {
			return FieldErrorf(ArgsField, "spider '%s' needs the argument '%s'", spec.Spider, name)
		}
	}
	return nil
}

// FromConfig is the name of the version that stands for a project in a config file's [settings]. Any upload is later.
const FromConfig = ""

// CheckProject returns an error unless name is valid for a project.
func CheckProject(name string) error {
	switch {
	case name == "." || name == ".." || strings.ContainsAny(name, `/\`):
		return InputErrorf("DirectoryTraversalError: %s", name) // Scrapyd's words
	case strings.TrimSpace(name) == "" || len(name) > 200 || strings.ContainsFunc(name, unicode.IsControl):
		return InputErrorf("project is invalid: give 1 to 200 bytes, with no control character")
	}
	return nil
}

var notInVersion = regexp.MustCompile(`[^A-Za-z0-9_-]`)

// VersionName returns the name under which a version is stored and listed: 1.0 becomes 1_0.
func VersionName(given string) string { return notInVersion.ReplaceAllString(given, "_") }
