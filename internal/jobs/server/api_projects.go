package server

import "cmp"

func (s *server) addVersion(c *call) (response, error) {
	project, version := c.required("project"), c.required("version")
	if c.upload == nil {
		c.fail("'egg' parameter is required")
	}
	if c.err != nil {
		return nil, c.err
	}
	v, err := s.projects.Add(c.Context(), project, version, c.upload)
	if err != nil {
		return nil, err
	}
	s.Log.Info("a version was deployed", "project", project, "version", v.Name, "kind", v.Kind)
	return response{
		member("project", project), member("version", version),
		member("spiders", len(v.Spiders)), member("spider_names", v.SpiderNames()),
	}, nil
}

func (s *server) listProjects(*call) (response, error) {
	latest, err := s.queue.Projects()
	names := []string{}
	for _, v := range latest {
		names = append(names, v.Project)
	}
	return response{member("projects", names)}, err
}

func (s *server) listVersions(c *call) (response, error) {
	names, err := s.queue.Versions(c.required("project"))
	return response{member("versions", names)}, cmp.Or(c.err, err)
}

func (s *server) listSpiders(c *call) (response, error) {
	v, err := s.queue.Version(c.required("project"), c.params.Get("_version"))
	if err = cmp.Or(c.err, err); err != nil {
		return nil, err
	}
	return response{member("spiders", v.SpiderNames())}, nil
}

func (s *server) delVersion(c *call) (response, error) {
	project, version := c.required("project"), c.required("version")
	if version == "" { // the queue would take this to mean all versions
		c.fail("version '' not found")
	}
	return nil, s.deleteVersion(c, project, version)
}

func (s *server) delProject(c *call) (response, error) {
	return nil, s.deleteVersion(c, c.required("project"), "")
}

func (s *server) deleteVersion(c *call, project, version string) error {
	if c.err != nil {
		return c.err
	}
	defer s.projects.Prune()
	return s.queue.DeleteVersion(project, version)
}
