package job

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/dogged-crawler/dogged/internal/suggest"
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
func (v *Version) Check(o *Order) error {
	spider, ok := v.Spiders[o.Spider]
	switch {
	case !ok:
		return Refusef("spider '%s' not found", o.Spider)
	case v.Kind == Egg && o.Crawl+o.Window != "":
		return Refusef("a Scrapy egg has no crawl in the store; leave the crawl's name and window out")
	case v.Kind == Egg:
		return nil
	}
	known := slices.Concat(spider.Args, spider.Required)
	for _, name := range slices.Sorted(maps.Keys(o.Args)) {
		if !slices.Contains(known, name) {
			return Refusef("spider '%s' has no argument '%s'; %s", o.Spider, name, suggest.Hint(name, known))
		}
	}
	for _, name := range spider.Required {
		if _, ok := o.Args[name]; !ok {
			return Refusef("spider '%s' needs the argument '%s'", o.Spider, name)
		}
	}
	return nil
}

var notInVersion = regexp.MustCompile(`[^A-Za-z0-9_-]`)

// VersionName is the name under which a version is kept and listed.
func VersionName(given string) string { return notInVersion.ReplaceAllString(given, "_") }

var versionPart = regexp.MustCompile(`\d+|[a-z]+`)

// beforeRelease ranks the words that make a version earlier than the same one without them.
var beforeRelease = map[string]int{"dev": -4, "a": -3, "alpha": -3, "b": -2, "beta": -2, "c": -1, "rc": -1, "pre": -1, "preview": -1}

// CompareVersions orders names as people mean them: numbers by value, and 1_0rc1 before 1_0.
func CompareVersions(a, b string) int {
	parts := func(name string) []string {
		all := versionPart.FindAllString(strings.ToLower(name), -1)
		if len(all) > 1 && all[0] == "v" {
			all = all[1:]
		}
		return append(all, "")
	}
	class := func(part string) int {
		switch {
		case part == "":
			return 0
		case part[0] <= '9':
			return 2
		}
		return cmp.Or(beforeRelease[part], 1)
	}
	return cmp.Or(slices.CompareFunc(parts(a), parts(b), func(x, y string) int {
		if class(x) == 2 && class(y) == 2 {
			x, y = strings.TrimLeft(x, "0"), strings.TrimLeft(y, "0")
			return cmp.Or(len(x)-len(y), strings.Compare(x, y))
		}
		return cmp.Or(class(x)-class(y), strings.Compare(x, y))
	}), strings.Compare(a, b))
}
