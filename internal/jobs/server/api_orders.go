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

// mostOrder bounds a job's arguments and settings, well within what a command line takes.
const mostOrder = 64 << 10

// order reads what is to be run. Every parameter that is not the order's or one of own becomes an argument of the spider.
func (c *call) order(own ...string) job.Order {
	o := job.Order{
		Project: c.need("project"), Spider: c.need("spider"), Version: c.params.Get("_version"),
		Priority: optional(c, "priority", job.ParsePriority), MaxTime: optional(c, "_max_time", units.ParseDuration),
		Crawl:  optional(c, "_crawl", func(name string) (string, error) { return name, crawl.CheckName(name) }),
		Window: optional(c, "_window", func(label string) (string, error) { return label, crawl.CheckWindow(label) }),
		Args:   map[string]string{}, Settings: map[string]string{},
	}
	size := 0
	for _, setting := range c.params["setting"] {
		key, value, ok := strings.Cut(setting, "=")
		o.Settings[key], size = value, size+len(setting)
		if !ok || key == "" || key[0] == '-' {
			c.fail("setting is invalid: write it as KEY=VALUE")
		}
	}
	own = append(own, "project", "spider", "_version", "priority", "_max_time", "_crawl", "_window", "setting")
	for _, name := range slices.Sorted(maps.Keys(c.params)) {
		switch {
		case slices.Contains(own, name):
		case name == "" || name[0] == '-' || strings.Contains(name, "="):
			c.fail("'%s' cannot be the name of an argument", name)
		default:
			o.Args[name], size = c.params.Get(name), size+len(name)+len(c.params.Get(name))
		}
	}
	if size > mostOrder {
		c.fail("the arguments and settings take more than %d bytes; pass the name of a file or a URL", mostOrder)
	}
	return o
}

// fits returns what refuses an order that a version could not take.
func fits(o *job.Order) func(*job.Version) error {
	return func(v *job.Version) error {
		for _, name := range []string{"name", "settings", "_job", "spider_name"} {
			if _, given := o.Args[name]; given && v.Kind == job.Egg {
				return job.Refusef("'%s' cannot be the name of a Scrapy spider's argument", name)
			}
		}
		return project.CheckSettings(v.Kind, o.Settings)
	}
}

func (s *server) addJob(c *call) (*job.Job, error) {
	const longestID = 1000
	o, id := c.order("jobid"), c.params.Get("jobid")
	if len(id) > longestID {
		c.fail("jobid is invalid: it is longer than %d bytes", longestID)
	}
	if c.err != nil {
		return nil, c.err
	}
	defer s.launcher.Wake()
	return s.queue.Schedule(o, id, fits(&o))
}

func (s *server) schedule(c *call) (reply, error) {
	j, err := s.addJob(c)
	if err != nil {
		return nil, err
	}
	return reply{member("jobid", j.ID), member("seq", j.Seq)}, nil
}
