package server

import (
	"maps"
	"slices"
	"strings"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/jobs/job"
	"github.com/dogged-crawler/dogged/internal/jobs/project"
	"github.com/dogged-crawler/dogged/internal/text/units"
)

// maxSpecBytes limits the size of a job's arguments and settings, so that they easily fit on a command line.
const maxSpecBytes = 64 << 10

// spec reads a job's spec from the parameters. Any parameter that is neither a field of the spec nor
// in reserved becomes an argument of the spider.
func (c *call) spec(reserved ...string) job.Spec {
	spec := job.Spec{
		Project: c.required("project"), Spider: c.required("spider"), Version: c.params.Get("_version"),
		Priority: optional(c, "priority", job.ParsePriority), MaxTime: optional(c, "_max_time", units.ParseDuration),
		Crawl:  optional(c, "_crawl", func(name string) (string, error) { return name, crawl.CheckName(name) }),
		Window: optional(c, "_window", func(label string) (string, error) { return label, crawl.CheckWindow(label) }),
		Args:   map[string]string{}, Settings: map[string]string{},
	}
	size := 0
	for _, setting := range c.params["setting"] {
		key, value, ok := strings.Cut(setting, "=")
		spec.Settings[key], size = value, size+len(setting)
		if !ok || key == "" || key[0] == '-' {
			c.fail("setting is invalid: write it as KEY=VALUE")
		}
	}
	reserved = append(reserved, "project", "spider", "_version", "priority", "_max_time", "_crawl", "_window", "setting")
	for _, name := range slices.Sorted(maps.Keys(c.params)) {
		switch {
		case slices.Contains(reserved, name):
		case name == "" || name[0] == '-' || strings.Contains(name, "="):
			c.fail("'%s' cannot be the name of an argument", name)
		default:
			spec.Args[name], size = c.params.Get(name), size+len(name)+len(c.params.Get(name))
		}
	}
	if size > maxSpecBytes {
		c.fail("the arguments and settings take more than %d bytes; pass the name of a file or a URL", maxSpecBytes)
	}
	return spec
}

// versionCheckFor returns a function that checks a spec's arguments and settings against the kind of project that would run it.
func versionCheckFor(spec *job.Spec) func(*job.Version) error {
	return func(v *job.Version) error {
		for _, name := range []string{"name", "settings", "_job", "spider_name"} {
			if _, given := spec.Args[name]; given && v.Kind == job.Egg {
				return job.InputErrorf("'%s' cannot be the name of a Scrapy spider's argument", name)
			}
		}
		return project.CheckSettings(v.Kind, spec.Settings)
	}
}

func (s *server) addJob(c *call) (*job.Job, error) {
	const maxIDLength = 1000
	spec, id := c.spec("jobid"), c.params.Get("jobid")
	if len(id) > maxIDLength {
		c.fail("jobid is invalid: it is longer than %d bytes", maxIDLength)
	}
	if c.err != nil {
		return nil, c.err
	}
	defer s.launcher.Wake()
	return s.queue.Schedule(spec, id, versionCheckFor(&spec))
}

func (s *server) schedule(c *call) (response, error) {
	j, err := s.addJob(c)
	if err != nil {
		return nil, err
	}
	return response{member("jobid", j.ID), member("seq", j.Seq)}, nil
}
