package server

import (
	"slices"
	"strings"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/jobs/job"
	"github.com/dogged-crawler/dogged/internal/jobs/params"
)

// specOf reads a job's spec from the parameters. Any parameter that is neither a field of the spec nor
// in reserved becomes an argument of the spider.
func specOf(c *params.Call, reserved ...string) job.Spec {
	project, spider := c.Required("project"), c.Required("spider")
	spec := c.SpecOptions()
	spec.Project, spec.Spider, spec.Version = project, spider, c.Params.Get("_version")
	spec.Window = params.Optional(c, "_window", func(label string) (string, error) { return label, crawl.CheckWindow(label) })
	for _, setting := range c.Params["setting"] {
		key, value, ok := strings.Cut(setting, "=")
		spec.Settings[key] = value
		if !ok || key == "" || key[0] == '-' {
			c.Fail("setting is invalid: write it as KEY=VALUE")
		}
	}
	reserved = append(reserved, "project", "spider", "_version", "priority", "_max_time", "_crawl", "_window", "setting")
	for name := range c.Params {
		if !slices.Contains(reserved, name) {
			spec.Args[name] = c.Params.Get(name)
		}
	}
	return spec
}

func (s *api) schedule(c *params.Call) (response, error) {
	const maxIDLength = 1000
	spec, id := specOf(c, "jobid"), c.Params.Get("jobid")
	if len(id) > maxIDLength {
		c.Fail("jobid is invalid: it is longer than %d bytes", maxIDLength)
	}
	if c.Err != nil {
		return nil, c.Err
	}
	j, err := s.queue.Schedule(spec, id)
	if err != nil {
		return nil, err
	}
	s.launcher.Wake()
	return response{member("jobid", j.ID), member("seq", j.Seq)}, nil
}
