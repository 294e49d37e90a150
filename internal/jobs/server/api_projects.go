package server

import (
	"cmp"
	"strings"

	"github.com/dogged-crawler/dogged/internal/jobs/job"
	"github.com/dogged-crawler/dogged/internal/jobs/params"
)

func (s *api) addVersion(c *params.Call) (response, error) {
	project, version := c.Required("project"), c.Required("version")
	if c.Upload == nil {
		c.Fail("'egg' parameter is required")
	}
	if c.Err != nil {
		return nil, c.Err
	}
	v, err := s.projects.Add(c.Context(), project, version, c.Upload)
	if err != nil {
		return nil, err
	}
	s.Log.Info("a version was deployed", "project", project, "version", v.Name, "kind", v.Kind)
	members := response{
		member("project", project), member("version", version),
		member("spiders", len(v.Spiders)), member("spider_names", v.SpiderNames()),
	}
	if warning := s.projects.NotLatestWarning(v); warning != "" {
		s.Log.Warn(warning)
		members = append(members, member("warning", warning))
	}
	return members, nil
}

func (s *api) listProjects(*params.Call) (response, error) {
	latest, err := s.queue.Projects.Latest()
	names := []string{}
	for _, v := range latest {
		names = append(names, v.Project)
	}
	return response{member("projects", names)}, err
}

func (s *api) listVersions(c *params.Call) (response, error) {
	names, err := s.queue.Projects.VersionNames(requiredProject(c))
	return response{member("versions", names)}, cmp.Or(c.Err, err)
}

func (s *api) listSpiders(c *params.Call) (response, error) {
	v, err := s.queue.Projects.Version(c.Required("project"), c.Params.Get("_version"))
	if err = cmp.Or(c.Err, err); err != nil {
		return nil, err
	}
	return response{member("spiders", v.SpiderNames())}, nil
}

func (s *api) delVersion(c *params.Call) (response, error) {
	project, version := requiredProject(c), c.Required("version")
	if version == "" { // the queue would take this to mean all versions
		c.Fail("version '' not found")
	}
	return nil, s.deleteVersion(c, project, version)
}

func (s *api) delProject(c *params.Call) (response, error) {
	return nil, s.deleteVersion(c, requiredProject(c), "")
}

func (s *api) deleteVersion(c *params.Call, project, version string) error {
	if c.Err != nil {
		return c.Err
	}
	defer s.projects.Prune()
	return s.queue.Projects.DeleteVersion(project, version)
}

// requiredProject refuses a path as Scrapyd does. Any other name that is not valid is simply not found.
func requiredProject(c *params.Call) string {
	name := c.Required("project")
	if strings.Contains(name, "..") {
		c.Err = cmp.Or(c.Err, job.CheckProject(name))
	}
	return name
}
